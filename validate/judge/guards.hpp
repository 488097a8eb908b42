// The guard bands around `guarded_memory`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "primref/core/storage.hpp"

namespace primref::validate {

/// Fills new memory. In every floating dtype it reads as NaN.
inline constexpr std::byte kPoison{0xff};

/// Where a guard band was overwritten, in bytes from the start of `memory`. Nothing if the bands
/// are whole, or if it has none.
std::optional<std::int64_t> broken_guard(const Memory& memory);

}  // namespace primref::validate
