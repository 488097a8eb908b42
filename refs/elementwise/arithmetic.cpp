// The four operations, as one family of binary ufuncs.

#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

Tensor scaled(const Tensor& x, const Scalar& alpha) {
  check(!alpha.is_bool() || x.dtype() == DType::Bool, "alpha is a bool, but the result is {}",
        x.dtype());
  check(alpha.is_exact() || can_cast(alpha.dtype(), x.dtype()), "alpha is {}, but the result is {}",
        alpha, x.dtype());
  check_fits("alpha", alpha, x.dtype());
  // A complex product with 1 is no identity: an infinite part makes the other one NaN.
  return alpha.equals(1) && !is_complex(x.dtype()) ? x : x * convert(alpha, x.dtype());
}

Tensor add(const Tensor& self, const Tensor& other, const Scalar& alpha) {
  const auto formula = [&](const Tensor& a, const Tensor& b) {
    return prims::add(a, scaled(b, alpha));
  };
  return elementwise(Promotion::Default, formula, self, other);
}

Tensor sub(const Tensor& self, const Tensor& other, const Scalar& alpha) {
  check(self.dtype() != DType::Bool && other.dtype() != DType::Bool, ErrorKind::DType,
        "bools cannot be subtracted, but got {} and {}; use ^ or ~", self, other);
  const auto formula = [&](const Tensor& a, const Tensor& b) {
    return prims::sub(a, scaled(b, alpha));
  };
  return elementwise(Promotion::Default, formula, self, other);
}

Tensor rsub(const Tensor& self, const Tensor& other, const Scalar& alpha) {
  return aten::sub(other, self, alpha);
}

/// Like `binary`, but a single factor or divisor is not rounded to half precision first.
template <Promotion promotion, const auto& formula>
Tensor scaling(const Tensor& self, const Tensor& other) {
  const std::array operands = {self, other};
  const ElementwiseResult result(promotion, operands);
  const Tensor a = result.prepare(self);
  const Tensor b = other.rank() == 0 ? broadcast_to(convert(other, a.dtype()), result.sizes)
                                     : result.prepare(other);
  return result.finish(formula(a, b), operands);
}

Tensor truncated_quotient(const Tensor& a, const Tensor& b) {
  if (is_floating(a.dtype())) {
    return prims::trunc(prims::div(a, b));
  }
  check_divisor(b);
  return prims::div(a, b);
}

/// The floor of the exact quotient. Flooring the rounded one would give 10 for 1 // 0.1.
Tensor floored_quotient(const Tensor& a, const Tensor& b) {
  const Tensor rest = prims::fmod(a, b);
  const Tensor rounded_up = convert((rest != 0) & ((rest < 0) ^ (b < 0)), a.dtype());
  if (!is_floating(a.dtype())) {
    return truncated_quotient(a, b) - rounded_up;
  }
  // `a - rest` is a multiple of `b` but for rounding, so the nearest integer is the quotient.
  const Tensor near = (a - rest) / b - rounded_up;
  const Tensor whole = prims::floor(near);
  const Tensor quotient = aten::where(near - whole > 0.5, whole + 1, whole);
  return aten::where(b == 0, a / b, prims::copysign(quotient, a / b));
}

constexpr auto mul = scaling<Promotion::Default, prims::mul>;
constexpr auto true_divide = scaling<Promotion::IntToFloat, prims::div>;
constexpr auto floor_divide = scaling<Promotion::Default, floored_quotient>;

Tensor div(const Tensor& self, const Tensor& other, optional<string_view> rounding_mode) {
  if (!rounding_mode) {
    return true_divide(self, other);
  }
  check(rounding_mode == "floor" || rounding_mode == "trunc",
        "rounding_mode must be None, 'trunc' or 'floor', but is '{}'", *rounding_mode);
  const DType dtype = result_type(self, other);
  check(is_integer(dtype) || is_floating(dtype), ErrorKind::DType,
        "a {} quotient cannot be rounded", dtype);
  return rounding_mode == "floor" ? floor_divide(self, other)
                                  : scaling<Promotion::Default, truncated_quotient>(self, other);
}

constexpr BinaryOperands kRoundedDivision = {.dtypes = kInteger | kFloating, .right = kNonZero};

Values with_rounding_mode(Draw& draw, Values operands) {
  const bool can_round = kRoundedDivision.dtypes.contains(draw.dtype());
  operands.push_back(can_round ? draw.maybe(draw.choice({"floor", "trunc"})) : Value());
  return operands;
}

/// Defines both overloads with a rounding mode, and returns the one that takes a number.
Definition def_rounding_division(Library& library, const std::string& name) {
  library
      .def(name + ".Tensor_mode(Tensor self, Tensor other, *, str? rounding_mode) -> Tensor", div)
      .pointwise()
      .in_place()
      .out("out_mode")
      .inputs([](Draw& draw) { return with_rounding_mode(draw, kRoundedDivision.tensors(draw)); });
  return library
      .def(name + ".Scalar_mode(Tensor self, Scalar other, *, str? rounding_mode) -> Tensor", div)
      .pointwise()
      .in_place()
      .inputs([](Draw& draw) {
        return with_rounding_mode(draw, kRoundedDivision.tensor_and_number(draw));
      });
}

}  // namespace

void register_arithmetic(Library& library) {
  def_binary(library, {"add", add, {}, "Scalar alpha=1"});
  def_binary(library, {"sub", sub, {.dtypes = kNumeric}, "Scalar alpha=1"});
  def_binary(library, {"subtract", sub, {.dtypes = kNumeric}, "Scalar alpha=1"}, "out", "");
  def_tensor_binary(library, {"rsub.Tensor", rsub, {.dtypes = kNumeric}, "Scalar alpha=1"})
      .out("Tensor_out");
  def_number_binary(library, {"rsub.Scalar", rsub, {.dtypes = kNumeric}, "Scalar alpha=1"})
      .out("Scalar_out");
  def_binary(library, {"mul", mul});
  def_binary(library, {"multiply", mul}, "out", "");
  def_binary(library, {"div", true_divide});
  def_binary(library, {"divide", true_divide}, "out", "");
  def_binary(library, {"true_divide", true_divide}, "out", "");
  def_tensor_binary(library, {"floor_divide", floor_divide, kRoundedDivision})
      .in_place("floor_divide_.Tensor")
      .out();
  def_number_binary(library, {"floor_divide.Scalar", floor_divide, kRoundedDivision})
      .in_place()
      .out("Scalar_out");
  def_rounding_division(library, "div").out("Scalar_mode_out");
  def_rounding_division(library, "divide");
}

}  // namespace primref::refs
