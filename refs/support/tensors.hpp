// Small steps on dtypes, shapes and layouts that many refs take.
#pragma once

#include <cstdint>

#include "primref/core/tensor.hpp"

namespace primref::refs {

/// `x` itself if it has this dtype. A number becomes a 0-d tensor.
Tensor convert(const Tensor& x, DType dtype);
/// `x` in the dtype that arithmetic on it is done in: float32 for half precision.
Tensor widen(const Tensor& x);

/// Refuses shapes that do not broadcast.
Shape broadcast_shapes(const Shape& a, const Shape& b);
/// `x` itself if it has this shape. A number becomes a tensor of its widest dtype.
Tensor broadcast_to(const Tensor& x, const Shape& sizes);
/// A vector as a tensor of `rank` dimensions that runs along `dim`, ready to broadcast.
Tensor along(const Tensor& vector, std::int64_t dim, std::int64_t rank);
/// The int64 tensor of shape `sizes` in which each element is its own position along `dim`.
Tensor positions(const Shape& sizes, std::int64_t dim);
/// A 0-d tensor as a vector of one element, and any other itself.
Tensor at_least_1d(const Tensor& x);

/// `value` with these strides, at the start of a storage of its own size. It is copied unless it
/// is like that already, so pass a value that was just computed, and not an argument.
Tensor with_strides(const Tensor& value, const Strides& strides);
/// The usual end of a ref: `value` rounded to `dtype`, and `with_strides` of `format`.
Tensor finish(const Tensor& value, DType dtype, MemoryFormat format = MemoryFormat::Contiguous);

/// Gives `self` a new layout at its offset, and grows its storage if need be.
void resize(const Tensor& self, const Shape& sizes, const Strides& strides);

/// The integers from `first` up to, but without, `last`.
Ints dim_range(std::int64_t first, std::int64_t last);
/// `sizes[first:last]`, where negative bounds count from the end.
Shape subshape(const Shape& sizes, std::int64_t first, std::int64_t last = kMaxRank);
Shape concat(Shape a, const Shape& b);
Shape with_size(Shape sizes, std::int64_t dim, Dim size);

}  // namespace primref::refs
