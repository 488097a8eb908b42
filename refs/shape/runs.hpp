// Lists whose rows differ in length, laid end to end.
#pragma once

#include "primref/core/tensor.hpp"

namespace primref::refs {

/// For each place in runs of `lengths`, an int64 vector that sums to `total`, where it belongs.
struct RunPositions {
  RunPositions(const Tensor& lengths, Dim total);

  /// The number of its run.
  Tensor run;
  /// Its distance from the start of that run.
  Tensor within;
};

}  // namespace primref::refs
