// The primitives that every ref is written on. docs/prims.md gives the exact meaning of each.
//
// Prims neither broadcast nor promote, take no numbers in place of tensors, and count dimensions
// from 0 only. A prim that is not a view gives a new contiguous tensor.
#pragma once

#include <cstdint>
#include <string_view>

#include "primref/core/op.hpp"

#pragma GCC visibility push(default)
namespace primref {

using UnaryOp = Op<Tensor(Tensor x)>;
using BinaryOp = Op<Tensor(Tensor a, Tensor b)>;

namespace prims {

// Views.
inline constexpr Op<Tensor(Tensor x, Shape sizes, Strides strides, Dim offset)> as_strided{
    "prims::as_strided"};
inline constexpr Op<Tensor(Tensor x, Shape sizes, Ints dims)> broadcast_in_dim{
    "prims::broadcast_in_dim"};
inline constexpr Op<Tensor(Tensor x, Ints dims)> squeeze{"prims::squeeze"};
inline constexpr Op<Tensor(Tensor x, Ints order)> transpose{"prims::transpose"};
inline constexpr Op<Tensor(Tensor x, std::int64_t dim, Dim start, Dim length, Dim step)> slice{
    "prims::slice"};
inline constexpr Op<Tensor(Tensor x, Shape sizes)> reshape{"prims::reshape"};
inline constexpr Op<Tensor(Tensor x, std::int64_t dim, Dim size, Dim step)> window{"prims::window"};
inline constexpr Op<Tensor(Tensor x, std::int64_t dim1, std::int64_t dim2)> diagonal{
    "prims::diagonal"};
inline constexpr Op<Tensor(Tensor x, DType dtype)> bitcast{"prims::bitcast"};

// Memory.
inline constexpr Op<Tensor(Shape sizes, Strides strides, DType dtype)> empty_strided{
    "prims::empty_strided"};
inline constexpr Op<Tensor(Tensor target, Tensor source)> copy_to{"prims::copy_to"};
inline constexpr Op<Tensor(Tensor x, DType dtype)> convert{"prims::convert"};
inline constexpr Op<Tensor(Shape sizes, Scalar value, DType dtype)> full{"prims::full"};
inline constexpr Op<Tensor(Dim length)> iota{"prims::iota"};
inline constexpr Op<Tensor(Tensors parts, std::int64_t dim)> cat{"prims::cat"};

// Elementwise.
inline constexpr UnaryOp neg{"prims::neg"};
inline constexpr UnaryOp abs{"prims::abs"};
inline constexpr UnaryOp floor{"prims::floor"};
inline constexpr UnaryOp trunc{"prims::trunc"};
inline constexpr UnaryOp round{"prims::round"};
inline constexpr UnaryOp sqrt{"prims::sqrt"};
inline constexpr UnaryOp exp{"prims::exp"};
inline constexpr UnaryOp expm1{"prims::expm1"};
inline constexpr UnaryOp log{"prims::log"};
inline constexpr UnaryOp log1p{"prims::log1p"};
inline constexpr UnaryOp log2{"prims::log2"};
inline constexpr UnaryOp sin{"prims::sin"};
inline constexpr UnaryOp cos{"prims::cos"};
inline constexpr UnaryOp tanh{"prims::tanh"};
inline constexpr UnaryOp erf{"prims::erf"};
inline constexpr BinaryOp add{"prims::add"};
inline constexpr BinaryOp sub{"prims::sub"};
inline constexpr BinaryOp mul{"prims::mul"};
inline constexpr BinaryOp div{"prims::div"};
inline constexpr BinaryOp fmod{"prims::fmod"};
inline constexpr BinaryOp pow{"prims::pow"};
inline constexpr BinaryOp atan2{"prims::atan2"};
inline constexpr BinaryOp maximum{"prims::maximum"};
inline constexpr BinaryOp minimum{"prims::minimum"};
inline constexpr BinaryOp copysign{"prims::copysign"};
inline constexpr BinaryOp bitwise_and{"prims::bitwise_and"};
inline constexpr BinaryOp bitwise_or{"prims::bitwise_or"};
inline constexpr BinaryOp bitwise_xor{"prims::bitwise_xor"};
inline constexpr BinaryOp shift_left{"prims::shift_left"};
inline constexpr BinaryOp shift_right{"prims::shift_right"};
inline constexpr BinaryOp eq{"prims::eq"};
inline constexpr BinaryOp lt{"prims::lt"};
inline constexpr BinaryOp le{"prims::le"};
inline constexpr Op<Tensor(Tensor condition, Tensor a, Tensor b)> where{"prims::where"};

// Along dimensions. Reduced dimensions stay, with size 1.
using Reduction = Op<Tensor(Tensor x, Ints dims)>;
inline constexpr Reduction sum{"prims::sum"};
inline constexpr Reduction prod{"prims::prod"};
inline constexpr Reduction amax{"prims::amax"};
inline constexpr Reduction amin{"prims::amin"};
inline constexpr Op<Tensor(Tensor x, std::int64_t dim, std::string_view combine)> scan{
    "prims::scan"};
inline constexpr Op<Tensor(Tensor x, std::int64_t dim, bool descending)> argsort{"prims::argsort"};

// Indexing.
inline constexpr Op<Tensor(Tensor source, Tensors indices)> gather{"prims::gather"};
inline constexpr Op<Tensor(Tensor target, Tensors indices, Tensor values, std::string_view combine)>
    scatter{"prims::scatter"};

// Contractions.
inline constexpr BinaryOp matmul{"prims::matmul"};
inline constexpr Op<Tensor(Tensor x, Tensor weight, Ints stride, Ints padding, Ints dilation,
                           bool transposed, Ints output_padding, std::int64_t groups)>
    convolution{"prims::convolution"};

// Randomness and checks.
inline constexpr Op<Tensor()> random_key{"prims::random_key"};
inline constexpr Op<Tensor(Tensor key, Shape sizes)> philox{"prims::philox"};
inline constexpr Op<void(Tensor condition, Tensor witness, std::string_view message,
                         bool is_index_error)>
    assert_all{"prims::assert_all"};

}  // namespace prims
}  // namespace primref
#pragma GCC visibility pop
