// Handles of the views, joins, paddings and factories that basic.hpp does not have.
#pragma once

#include "primref/ops/basic.hpp"

#pragma GCC visibility push(default)
namespace primref::aten {

// Views.
inline constexpr Op<Tensor(Tensor self, Shape size, Strides stride, optional<Dim> offset)>
    as_strided{"aten::as_strided"};
inline constexpr Op<Tensor(Tensor self, int64_t offset, int64_t dim1, int64_t dim2)> diagonal{
    "aten::diagonal"};
inline constexpr Op<Tensor(Tensor self, int64_t dim, Dim size, Dim step)> unfold{"aten::unfold"};
inline constexpr Op<Tensor(Tensor self, int64_t dim, Shape sizes)> unflatten{"aten::unflatten.int"};
inline constexpr UnaryOp mT{"aten::mT"};
inline constexpr UnaryOp atleast_2d{"aten::atleast_2d"};
inline constexpr UnaryOp atleast_3d{"aten::atleast_3d"};
inline constexpr Op<Tensors(Tensors tensors)> broadcast_tensors{"aten::broadcast_tensors"};
inline constexpr Op<Tensors(Tensor self, Dim split_size, int64_t dim)> split{"aten::split.Tensor"};
inline constexpr Op<Tensors(Tensor self, Shape sizes, int64_t dim)> split_with_sizes{
    "aten::split_with_sizes"};
inline constexpr Op<Tensors(Tensor self, int64_t chunks, int64_t dim)> chunk{"aten::chunk"};
inline constexpr Op<Tensors(Tensor self, int64_t dim)> unbind{"aten::unbind.int"};

// New tensors.
inline constexpr Op<Tensor(Scalar start, Scalar end, Scalar step, optional<DType> dtype)> arange{
    "aten::arange.start_step"};
inline constexpr Op<Tensor(Dim n, Dim m, optional<DType> dtype)> eye{"aten::eye.m"};
inline constexpr Op<Tensor(Tensor self, Dim diagonal)> tril{"aten::tril"};
inline constexpr Op<Tensor(Tensor self, Dim diagonal)> triu{"aten::triu"};
inline constexpr Op<Tensor(Tensor self, int64_t offset, int64_t dim1, int64_t dim2)> diag_embed{
    "aten::diag_embed"};
inline constexpr Op<Tensor(Tensor self, Shape repeats)> repeat{"aten::repeat"};
/// Each position of `repeats`, as many times as it says.
inline constexpr Op<Tensor(Tensor repeats, optional<Dim> output_size)> repeat_positions{
    "aten::repeat_interleave.Tensor"};
inline constexpr Op<Tensor(Tensor self, Dim repeats, optional<int64_t> dim)> repeat_interleave{
    "aten::repeat_interleave.self_int"};
inline constexpr Op<Tensor(Tensor self, Shape shifts, Ints dims)> roll{"aten::roll"};
inline constexpr Op<Tensor(Tensor self, Shape pad, std::string_view mode, optional<double> value)>
    pad{"aten::pad"};
inline constexpr Op<Tensor(Tensor grad, Shape input_sizes, int64_t dim, Dim size, Dim step)>
    unfold_backward{"aten::unfold_backward"};

// Writes.
inline constexpr Op<Tensor(Tensor self, Scalar value)> fill_{"aten::fill_.Scalar"};

}  // namespace primref::aten
#pragma GCC visibility pop
