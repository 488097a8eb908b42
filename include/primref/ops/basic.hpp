// The ATen ops that most refs and programs use. Other headers in this folder have the rest of the
// typed handles, and `call("aten::name.overload", ...)` reaches every op.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "primref/prims.hpp"

#pragma GCC visibility push(default)
namespace primref {
namespace aten {

using std::int64_t;
using std::optional;

// Creation and copies.
inline constexpr Op<Tensor(Shape size, optional<DType> dtype, optional<MemoryFormat> format)> empty{
    "aten::empty.memory_format"};
inline constexpr Op<Tensor(Tensor self, optional<DType> dtype, optional<MemoryFormat> format)>
    empty_like{"aten::empty_like"};
inline constexpr Op<Tensor(Shape size, optional<DType> dtype)> zeros{"aten::zeros"};
inline constexpr Op<Tensor(Shape size, optional<DType> dtype)> ones{"aten::ones"};
inline constexpr Op<Tensor(Shape size, Scalar value, optional<DType> dtype)> full{"aten::full"};
inline constexpr Op<Tensor(Tensor self, optional<DType> dtype, optional<MemoryFormat> format)>
    zeros_like{"aten::zeros_like"};
inline constexpr Op<Tensor(Tensor self, optional<DType> dtype, optional<MemoryFormat> format)>
    ones_like{"aten::ones_like"};
inline constexpr Op<Tensor(Tensor self, Scalar value, optional<DType> dtype,
                           optional<MemoryFormat> format)>
    full_like{"aten::full_like"};
inline constexpr Op<Tensor(Tensor self, optional<MemoryFormat> format)> clone{"aten::clone"};
inline constexpr Op<Tensor(Tensor self, MemoryFormat format)> contiguous{"aten::contiguous"};
inline constexpr Op<Tensor(Tensor self, DType dtype, bool copy, optional<MemoryFormat> format)> to{
    "aten::to.dtype"};
inline constexpr Op<Tensor(Tensor self, Tensor source)> copy_{"aten::copy_"};

// Views and shapes.
inline constexpr UnaryOp alias{"aten::alias"};
inline constexpr Op<Tensor(Tensor self, Shape size)> expand{"aten::expand"};
inline constexpr Op<Tensor(Tensor self, Shape size)> view{"aten::view"};
inline constexpr Op<Tensor(Tensor self, Shape size)> reshape{"aten::reshape"};
inline constexpr Op<Tensor(Tensor self, int64_t first, int64_t last)> flatten{
    "aten::flatten.using_ints"};
inline constexpr Op<Tensor(Tensor self, Ints dims)> permute{"aten::permute"};
inline constexpr Op<Tensor(Tensor self, int64_t dim0, int64_t dim1)> transpose{
    "aten::transpose.int"};
inline constexpr UnaryOp t{"aten::t"};
inline constexpr Op<Tensor(Tensor self, int64_t source, int64_t destination)> movedim{
    "aten::movedim.int"};
inline constexpr Op<Tensor(Tensor self, int64_t dim)> unsqueeze{"aten::unsqueeze"};
inline constexpr Op<Tensor(Tensor self, Ints dims)> squeeze{"aten::squeeze.dims"};
inline constexpr Op<Tensor(Tensor self, int64_t dim, Dim index)> select{"aten::select.int"};
inline constexpr Op<Tensor(Tensor self, int64_t dim, optional<Dim> start, optional<Dim> end,
                           Dim step)>
    slice{"aten::slice.Tensor"};
inline constexpr Op<Tensor(Tensor self, int64_t dim, Dim start, Dim length)> narrow{"aten::narrow"};
inline constexpr Op<Tensor(Tensors tensors, int64_t dim)> cat{"aten::cat"};
inline constexpr Op<Tensor(Tensors tensors, int64_t dim)> stack{"aten::stack"};
inline constexpr Op<Tensor(Tensor self, Ints dims)> flip{"aten::flip"};
inline constexpr Op<Tensor(Tensor self, Shape pad, Scalar value)> constant_pad_nd{
    "aten::constant_pad_nd"};

// Arithmetic.
inline constexpr Op<Tensor(Tensor self, Tensor other, Scalar alpha)> add{"aten::add.Tensor"};
inline constexpr Op<Tensor(Tensor self, Tensor other, Scalar alpha)> sub{"aten::sub.Tensor"};
inline constexpr BinaryOp mul{"aten::mul.Tensor"};
inline constexpr BinaryOp true_divide{"aten::div.Tensor"};
inline constexpr Op<Tensor(Tensor self, Tensor other, optional<std::string_view> rounding_mode)>
    div{"aten::div.Tensor_mode"};
inline constexpr BinaryOp floor_divide{"aten::floor_divide"};
inline constexpr BinaryOp remainder{"aten::remainder.Tensor"};
inline constexpr BinaryOp pow{"aten::pow.Tensor_Tensor"};
inline constexpr BinaryOp maximum{"aten::maximum"};
inline constexpr BinaryOp minimum{"aten::minimum"};
inline constexpr UnaryOp neg{"aten::neg"};
inline constexpr UnaryOp abs{"aten::abs"};
inline constexpr UnaryOp floor{"aten::floor"};
inline constexpr UnaryOp ceil{"aten::ceil"};
inline constexpr UnaryOp trunc{"aten::trunc"};
inline constexpr UnaryOp round{"aten::round"};
inline constexpr UnaryOp reciprocal{"aten::reciprocal"};
inline constexpr UnaryOp sqrt{"aten::sqrt"};
inline constexpr UnaryOp rsqrt{"aten::rsqrt"};
inline constexpr UnaryOp exp{"aten::exp"};
inline constexpr UnaryOp expm1{"aten::expm1"};
inline constexpr UnaryOp log{"aten::log"};
inline constexpr UnaryOp log1p{"aten::log1p"};
inline constexpr UnaryOp log2{"aten::log2"};
inline constexpr UnaryOp sin{"aten::sin"};
inline constexpr UnaryOp cos{"aten::cos"};
inline constexpr UnaryOp tanh{"aten::tanh"};
inline constexpr UnaryOp erf{"aten::erf"};
inline constexpr UnaryOp sigmoid{"aten::sigmoid"};

// Complex numbers.
inline constexpr UnaryOp real{"aten::real"};
inline constexpr UnaryOp imag{"aten::imag"};
inline constexpr UnaryOp conj{"aten::conj_physical"};
inline constexpr BinaryOp complex{"aten::complex"};

// Comparison and logic.
inline constexpr BinaryOp eq{"aten::eq.Tensor"};
inline constexpr BinaryOp ne{"aten::ne.Tensor"};
inline constexpr BinaryOp lt{"aten::lt.Tensor"};
inline constexpr BinaryOp le{"aten::le.Tensor"};
inline constexpr BinaryOp gt{"aten::gt.Tensor"};
inline constexpr BinaryOp ge{"aten::ge.Tensor"};
inline constexpr UnaryOp isnan{"aten::isnan"};
inline constexpr UnaryOp isinf{"aten::isinf"};
inline constexpr BinaryOp bitwise_and{"aten::bitwise_and.Tensor"};
inline constexpr BinaryOp bitwise_or{"aten::bitwise_or.Tensor"};
inline constexpr BinaryOp bitwise_xor{"aten::bitwise_xor.Tensor"};
inline constexpr UnaryOp bitwise_not{"aten::bitwise_not"};
inline constexpr Op<Tensor(Tensor condition, Tensor self, Tensor other)> where{"aten::where.self"};

// Reductions. No dims means all of them.
using Accumulation = Op<Tensor(Tensor self, Ints dims, bool keepdim, optional<DType> dtype)>;
inline constexpr Accumulation sum{"aten::sum.dim_IntList"};
inline constexpr Accumulation mean{"aten::mean.dim"};
inline constexpr Op<Tensor(Tensor self, Ints dims, bool keepdim)> amax{"aten::amax"};
inline constexpr Op<Tensor(Tensor self, Ints dims, bool keepdim)> amin{"aten::amin"};

// Indexing.
inline constexpr Op<Tensor(Tensor self, int64_t dim, Tensor index)> gather{"aten::gather"};
inline constexpr Op<Tensor(Tensor self, int64_t dim, Tensor index)> index_select{
    "aten::index_select"};
inline constexpr Op<Tensor(Tensor self, std::vector<optional<Tensor>> indices)> index{
    "aten::index.Tensor"};
inline constexpr UnaryOp nonzero{"aten::nonzero"};
inline constexpr Op<Tensor(Tensor self, Dim size, int64_t fill_value)> nonzero_static{
    "aten::nonzero_static"};

// Products and networks.
inline constexpr BinaryOp matmul{"aten::matmul"};
inline constexpr Op<Tensor(Tensor input, Tensor weight, optional<Tensor> bias)> linear{
    "aten::linear"};
inline constexpr Op<Tensor(Tensor self, int64_t dim, optional<DType> dtype)> softmax{
    "aten::softmax.int"};
inline constexpr Op<Tensor(Tensor self, int64_t dim, optional<DType> dtype)> log_softmax{
    "aten::log_softmax.int"};

}  // namespace aten

Tensor operator+(const Tensor& a, const Tensor& b);
Tensor operator-(const Tensor& a, const Tensor& b);
Tensor operator*(const Tensor& a, const Tensor& b);
/// True division, as in Python.
Tensor operator/(const Tensor& a, const Tensor& b);
Tensor operator-(const Tensor& x);
Tensor operator==(const Tensor& a, const Tensor& b);
Tensor operator!=(const Tensor& a, const Tensor& b);
Tensor operator<(const Tensor& a, const Tensor& b);
Tensor operator<=(const Tensor& a, const Tensor& b);
Tensor operator>(const Tensor& a, const Tensor& b);
Tensor operator>=(const Tensor& a, const Tensor& b);
Tensor operator&(const Tensor& a, const Tensor& b);
Tensor operator|(const Tensor& a, const Tensor& b);
Tensor operator^(const Tensor& a, const Tensor& b);
Tensor operator~(const Tensor& x);

}  // namespace primref
#pragma GCC visibility pop
