// Makes invalid calls out of valid ones.
#pragma once

#include <cstdint>

#include "primref/core/operator.hpp"

namespace primref::validate {

/// Puts a dimension or an index out of range, or makes one size disagree with the other tensors.
/// The call may still be valid, which only the op's ref can tell.
void spoil(const Operator& op, Values& arguments, std::uint64_t seed);

}  // namespace primref::validate
