// The products that the refs of linear algebra are written on.
#pragma once

#include "primref/core/tensor.hpp"

namespace primref::refs {

/// NumPy's `matmul`, in the dtype that it is accumulated in.
Tensor product_of(const Tensor& a, const Tensor& b);

/// `sum(left * right, dims)` for operands of one rank, as one matrix product. `dims` stay, with
/// size 1.
Tensor contract(Tensor left, Tensor right, const Ints& dims);

/// Ones on the diagonal of the last two dimensions, and zeros elsewhere.
Tensor identity(const Shape& sizes, DType dtype);
/// The conjugate transpose of each matrix.
Tensor adjoint(const Tensor& x);
/// A real `x` itself.
Tensor conjugate(const Tensor& x);

}  // namespace primref::refs
