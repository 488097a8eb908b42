// What reductions share: which dimensions go, and in what dtype they are accumulated.
#pragma once

#include <optional>

#include "primref/core/draw.hpp"
#include "primref/core/tensor.hpp"

namespace primref::refs {

/// The wrapped dimensions to reduce. None or an empty list means all, and a 0-d tensor has none.
Ints reduced_dims(const Tensor& x, const std::optional<Ints>& dims);
/// The number of elements that meet in one result.
Dim reduced_count(const Tensor& x, const Ints& dims);
/// The `dtype` argument if there is one. Otherwise that of `x`, with bools and integers as int64.
DType accumulation_dtype(const Tensor& x, std::optional<DType> dtype);
/// The end of a reduction: `kept`, which still has `dims` with size 1, as a contiguous `dtype`.
Tensor finish_reduction(const Tensor& kept, const Ints& dims, bool keepdim, DType dtype);

/// Input rule: `self`, a list of dimensions and `keepdim`.
Values tensor_and_dims(Draw& draw);
/// The same, for reductions that have no result for an empty dimension.
Values nonempty_tensor_and_dims(Draw& draw);
/// Input rule: `self` and one dimension.
Values tensor_and_dim(Draw& draw);
/// Input rule: `self`, one dimension that is not empty, and `keepdim`.
Values nonempty_tensor_and_dim(Draw& draw);

}  // namespace primref::refs
