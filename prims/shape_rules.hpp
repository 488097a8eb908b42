// Each prim's checks, and the dtype and layout of its result. No rule touches data.
#pragma once

#include <cstdint>
#include <string_view>

#include "primref/core/tensor.hpp"

namespace primref::rules {

/// Refuses a dimension that is negative, out of range or repeated.
void check_dims(const Ints& dims, std::int64_t rank);

Tensor as_strided(const Tensor& x, const Shape& sizes, const Strides& strides, Dim offset);
Tensor broadcast_in_dim(const Tensor& x, const Shape& sizes, const Ints& dims);
Tensor squeeze(const Tensor& x, const Ints& dims);
Tensor transpose(const Tensor& x, const Ints& order);
Tensor slice(const Tensor& x, std::int64_t dim, Dim start, Dim length, Dim step);
Tensor reshape(const Tensor& x, const Shape& sizes);
Tensor window(const Tensor& x, std::int64_t dim, Dim size, Dim step);
Tensor diagonal(const Tensor& x, std::int64_t dim1, std::int64_t dim2);
Tensor bitcast(const Tensor& x, DType dtype);

Tensor empty_strided(const Shape& sizes, const Strides& strides, DType dtype);
Tensor copy_to(const Tensor& target, const Tensor& source);
Tensor convert(const Tensor& x, DType dtype);
Tensor full(const Shape& sizes, const Scalar& value, DType dtype);
Tensor iota(Dim length);
Tensor cat(const Tensors& parts, std::int64_t dim);

Tensor unary(const Tensor& x);
Tensor binary(const Tensor& a, const Tensor& b);
Tensor comparison(const Tensor& a, const Tensor& b);
Tensor where(const Tensor& condition, const Tensor& a, const Tensor& b);

Tensor reduction(const Tensor& x, const Ints& dims);
Tensor extremum(const Tensor& x, const Ints& dims);
Tensor scan(const Tensor& x, std::int64_t dim, std::string_view combine);
Tensor argsort(const Tensor& x, std::int64_t dim, bool descending);
Tensor gather(const Tensor& source, const Tensors& indices);
Tensor scatter(const Tensor& target, const Tensors& indices, const Tensor& values,
               std::string_view combine);
Tensor matmul(const Tensor& a, const Tensor& b);
Tensor convolution(const Tensor& x, const Tensor& weight, const Ints& stride, const Ints& padding,
                   const Ints& dilation, bool transposed, const Ints& output_padding,
                   std::int64_t groups);
Tensor random_key();
Tensor philox(const Tensor& key, const Shape& sizes);
void assert_all(const Tensor& condition, const Tensor& witness, std::string_view message,
                bool is_index_error);

}  // namespace primref::rules
