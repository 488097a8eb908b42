// Typed handles of the elementwise ops and activations that are not in basic.hpp.
#pragma once

#include "primref/ops/basic.hpp"

#pragma GCC visibility push(default)
namespace primref::aten {

// Arithmetic.
inline constexpr BinaryOp fmod{"aten::fmod.Tensor"};
inline constexpr BinaryOp hypot{"aten::hypot"};
inline constexpr BinaryOp copysign{"aten::copysign.Tensor"};
inline constexpr BinaryOp nextafter{"aten::nextafter"};
inline constexpr BinaryOp logaddexp{"aten::logaddexp"};
inline constexpr BinaryOp xlogy{"aten::xlogy.Tensor"};
inline constexpr UnaryOp sign{"aten::sign"};
inline constexpr UnaryOp sgn{"aten::sgn"};
inline constexpr UnaryOp square{"aten::square"};
inline constexpr UnaryOp exp2{"aten::exp2"};
inline constexpr UnaryOp log10{"aten::log10"};
/// `pow` with a number as the exponent. Small ones need no `pow` prim.
inline constexpr Op<Tensor(Tensor self, Scalar exponent)> pow_scalar{"aten::pow.Tensor_Scalar"};
inline constexpr Op<Tensor(Tensor self, Tensor end, Tensor weight)> lerp{"aten::lerp.Tensor"};

// Circular and hyperbolic functions.
inline constexpr UnaryOp tan{"aten::tan"};
inline constexpr UnaryOp sinh{"aten::sinh"};
inline constexpr UnaryOp cosh{"aten::cosh"};
inline constexpr UnaryOp asin{"aten::asin"};
inline constexpr UnaryOp acos{"aten::acos"};
inline constexpr UnaryOp atan{"aten::atan"};
inline constexpr BinaryOp atan2{"aten::atan2"};
inline constexpr BinaryOp polar{"aten::polar"};

// Logic and selection.
inline constexpr UnaryOp isfinite{"aten::isfinite"};
inline constexpr UnaryOp logical_not{"aten::logical_not"};
inline constexpr BinaryOp logical_and{"aten::logical_and"};
inline constexpr BinaryOp logical_or{"aten::logical_or"};
inline constexpr BinaryOp shift_left{"aten::bitwise_left_shift.Tensor"};
inline constexpr BinaryOp shift_right{"aten::bitwise_right_shift.Tensor"};
inline constexpr Op<Tensor(Tensor self, optional<Scalar> min, optional<Scalar> max)> clamp{
    "aten::clamp"};
inline constexpr Op<Tensor(Tensor self, Tensor mask, Scalar value)> masked_fill{
    "aten::masked_fill.Scalar"};

// Activations.
inline constexpr UnaryOp relu{"aten::relu"};
inline constexpr UnaryOp silu{"aten::silu"};
inline constexpr UnaryOp log_sigmoid{"aten::log_sigmoid"};
inline constexpr Op<Tensor(Tensor self, std::string_view approximate)> gelu{"aten::gelu"};
inline constexpr Op<Tensor(Tensor self, Scalar negative_slope)> leaky_relu{"aten::leaky_relu"};

}  // namespace primref::aten
#pragma GCC visibility pop
