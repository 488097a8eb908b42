// Which prims an op needs.
#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "primref/core/operator.hpp"

#pragma GCC visibility push(default)
namespace primref::validate {

/// The names of the prims that `op` calls on `cases` generated cases in each of its dtypes.
std::set<std::string> prims_used_by(const Operator& op, std::int64_t cases);

}  // namespace primref::validate
#pragma GCC visibility pop
