// Powers, roots and exponentials.

#include <numbers>

#include "primref/ops/elementwise.hpp"
#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

Tensor reciprocal(const Tensor& x) { return 1 / x; }

Tensor rsqrt(const Tensor& x) { return 1 / prims::sqrt(x); }

Tensor exp2(const Tensor& x) {
  return is_complex(x.dtype()) ? prims::exp(x * std::numbers::ln2) : aten::pow(2, x);
}

/// Common exponents need no `pow`. As in eager, 0.5 means `sqrt`, which differs at -0 and -inf.
Tensor to_the_power(const Tensor& x, const Tensor& exponent, const Scalar& number) {
  if (number.equals(0)) {
    return convert(1, x.dtype());
  }
  if (number.equals(1)) {
    return x;
  }
  if (number.equals(2) || number.equals(3)) {
    return number.equals(2) ? x * x : x * x * x;
  }
  if (number.equals(0.5) || number.equals(-0.5)) {
    return number.equals(0.5) ? prims::sqrt(x) : rsqrt(x);
  }
  if (number.equals(-1) || number.equals(-2)) {
    return reciprocal(number.equals(-1) ? x : x * x);
  }
  return prims::pow(x, exponent);
}

Tensor pow_scalar(const Tensor& self, const Scalar& exponent) {
  const DType dtype = result_type(self, exponent);
  if (is_exact(dtype)) {
    check(exponent.to_dim() >= 0, "integers cannot be raised to the negative power {}", exponent);
  }
  check_fits("exponent", exponent, dtype);
  const auto formula = [&](const Tensor& x, const Tensor& y) {
    return to_the_power(x, y, exponent);
  };
  return elementwise(Default, formula, self, exponent);
}

Tensor scalar_pow(const Scalar& self, const Tensor& exponent) {
  const DType dtype = result_type(self, exponent);
  return self.equals(1) ? prims::full(exponent.sizes(), 1, dtype)
                        : finish(aten::pow(self, exponent), dtype);
}

Tensor square(const Tensor& self) { return aten::pow_scalar(self, 2); }

Tensor float_power(const Tensor& self, const Tensor& exponent) {
  const DType dtype = is_complex(result_type(self, exponent)) ? DType::Complex128 : DType::Float64;
  if (exponent.is_number()) {
    return aten::pow_scalar(convert(self, dtype), exponent.number());
  }
  const auto widened = [&](const Tensor& x) { return aten::to(x, dtype); };
  return self.is_number() ? scalar_pow(self.number(), widened(exponent))
                          : aten::pow(widened(self), widened(exponent));
}

Tensor float_power_of_scalar(const Tensor& self, const Scalar& exponent) {
  return float_power(aten::to(self, promote_types(self.dtype(), DType::Float64)), exponent);
}

Tensor float_power_in_place(const Tensor& self, const Tensor& exponent) {
  return write_in_place(self, float_power(self, exponent));
}

constexpr BinaryOperands kPower = {.dtypes = kNumeric};

Values two_operands(Draw& draw) { return kPower.tensors(draw); }
Values number_as_base(Draw& draw) { return kPower.number_and_tensor(draw); }

Values number_as_exponent(Draw& draw) {
  if (is_exact(draw.dtype())) {
    return {draw.any_tensor(), draw.integer(0, 5)};
  }
  return {draw.any_tensor(),
          draw.flag() ? draw.scalar() : 0.5 * static_cast<double>(draw.integer(-4, 6))};
}

}  // namespace

void register_powers(Library& library) {
  def_unary(library, "reciprocal", unary<IntToFloat, reciprocal>);
  def_unary(library, "sqrt", unary<IntToFloat, prims::sqrt>);
  def_unary(library, "rsqrt", unary<IntToFloat, rsqrt>);
  def_unary(library, "square", square, kAllDTypes);
  def_unary(library, "exp", unary<IntToFloat, prims::exp>);
  def_unary(library, "exp2", unary<IntToFloat, exp2>);
  def_unary(library, "expm1", unary<IntToFloat, prims::expm1>);
  def_unary_out(library, "special_exp2", unary<IntToFloat, exp2>);
  def_unary_out(library, "special_expm1", unary<IntToFloat, prims::expm1>);

  library
      .def("pow.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor", binary<Default, prims::pow>)
      .pointwise()
      .promoted_dtypes(kNumeric)
      .in_place("pow_.Tensor")
      .out("Tensor_Tensor_out")
      .inputs(two_operands);
  library.def("pow.Tensor_Scalar(Tensor self, Scalar exponent) -> Tensor", pow_scalar)
      .pointwise()
      .in_place("pow_.Scalar")
      .out("Tensor_Scalar_out")
      .inputs(number_as_exponent);
  library.def("pow.Scalar(Scalar self, Tensor exponent) -> Tensor", scalar_pow)
      .pointwise()
      .promoted_dtypes(kNumeric)
      .out("Scalar_out")
      .inputs(number_as_base);

  const auto def_float_power = [&](string_view schema, const Boxed& reference) -> Definition {
    return library.def(schema, reference).pointwise().out_dtype(OutDType::Exact);
  };
  def_float_power("float_power.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor", float_power)
      .out("Tensor_Tensor_out")
      .inputs(two_operands);
  def_float_power("float_power.Tensor_Scalar(Tensor self, Scalar exponent) -> Tensor",
                  float_power_of_scalar)
      .out("Tensor_Scalar_out")
      .inputs(number_as_exponent);
  def_float_power("float_power.Scalar(Scalar self, Tensor exponent) -> Tensor", float_power)
      .out("Scalar_out")
      .inputs(number_as_base);
  // In place, the result is never narrowed.
  constexpr DTypeSet kWidest = {DType::Float64, DType::Complex128};
  library
      .def("float_power_.Tensor(Tensor(a!) self, Tensor exponent) -> Tensor(a!)",
           float_power_in_place)
      .dtypes(kWidest)
      .inputs(two_tensors);
  library
      .def("float_power_.Scalar(Tensor(a!) self, Scalar exponent) -> Tensor(a!)",
           float_power_in_place)
      .dtypes(kWidest)
      .inputs(number_as_exponent);
}

}  // namespace primref::refs
