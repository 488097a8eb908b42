// Ordinary arguments of a chosen size for any op, from its input rule.
#pragma once

#include <cstdint>

#include "primref/core/operator.hpp"

namespace primref::bench {

struct CaseRequest {
  DType dtype = DType::Float32;
  /// About how many elements the largest argument or result has.
  std::int64_t elements = 0;
  /// Whether tensors have their dimensions in reverse order, and vectors have gaps.
  bool strided = false;
  /// Picks the ranks, dimensions and options.
  std::uint64_t seed = 0;
  /// Set for a function that is not real elsewhere. Eager is many times slower where it gives NaN.
  bool within_unit_interval = false;
};

/// One value for each argument of the schema. Raises `NotImplemented` if the op does not take the
/// dtype, or has no argument or result that can grow.
Values sized_case(const Operator& op, const CaseRequest& request);

}  // namespace primref::bench
