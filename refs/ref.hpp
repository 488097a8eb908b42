// All that most refs need. docs/adding-an-op.md shows how to write one.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <tuple>

#include "primref/core/context.hpp"
#include "primref/library.hpp"
#include "primref/ops/basic.hpp"
#include "primref/prims.hpp"
#include "refs/support/checks.hpp"
#include "refs/support/elementwise.hpp"
#include "refs/support/tensors.hpp"

namespace primref::refs {

using std::int64_t;
using std::nullopt;
using std::optional;
using std::string_view;
using std::tuple;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

}  // namespace primref::refs
