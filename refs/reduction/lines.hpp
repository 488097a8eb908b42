// Steps along one dimension that scans, sorting and grouping share. `dim` is never negative, and a
// tensor has at least one dimension.
#pragma once

#include <cstdint>

#include "primref/core/tensor.hpp"

namespace primref::refs {

/// Each element's predecessor along `dim`. The first element stands in for its own.
Tensor previous(const Tensor& x, std::int64_t dim);
/// Whether each element is the first of a run of equal ones. A NaN is a run by itself.
Tensor run_starts(const Tensor& x, std::int64_t dim);
/// The last position so far at which `marked` holds, or 0.
Tensor last_marked(const Tensor& marked, std::int64_t dim);
/// How often `marked` has held so far, as int64.
Tensor running_count(const Tensor& marked, std::int64_t dim);
/// The segment that each of `length` positions lies in, where the last dimension of `offsets` says
/// where each segment starts. Positions before the first segment get -1.
Tensor segment_of_positions(const Tensor& offsets, Dim length);

/// `result`, which was computed from `at_least_1d(self)`, without the dimension that this added.
Tensor with_rank_of(const Tensor& self, const Tensor& result);

}  // namespace primref::refs
