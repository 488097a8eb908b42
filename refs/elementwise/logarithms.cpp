// Logarithms, and functions built on one.

#include <numbers>
#include <string>

#include "primref/ops/elementwise.hpp"
#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

Tensor log10(const Tensor& x) {
  using std::numbers::log10e;
  if (x.dtype() == DType::Float32) {  // Rounding a precise result gives exact powers of ten.
    return convert(prims::log(convert(x, DType::Float64)) * log10e, x.dtype());
  }
  const Tensor natural = prims::log(x);
  if (is_complex(x.dtype())) {
    return aten::complex(aten::real(natural) * log10e, aten::imag(natural) * log10e);
  }
  const Tensor estimate = natural * log10e;
  // Exact at powers of ten, so that counting digits works. A subnormal may be far from the power
  // that rounds to it.
  const Tensor whole = prims::round(estimate);
  // Where there is no doubt, the exponent 0 spares a slow power.
  const Tensor candidate = aten::where(prims::abs(estimate - whole) < 0x1p-30, whole, 0);
  const Tensor is_power =
      (aten::pow(10, candidate) == x) & (x >= float_limits(x.dtype()).smallest_normal);
  return aten::where(is_power, whole, estimate);
}

/// `larger + log(1 + base^(smaller - larger))`, in the base whose natural logarithm is `unit`.
Tensor log_of_sum(const Tensor& a, const Tensor& b, double unit) {
  const Tensor b_leads = (aten::real(a) < aten::real(b)) | aten::isnan(b);
  const Tensor larger = aten::where(b_leads, b, a);
  const Tensor smaller = aten::where(b_leads, a, b);
  const Tensor sum = unit == 1
                         ? larger + prims::log1p(prims::exp(smaller - larger))
                         : larger + prims::log1p(prims::exp((smaller - larger) * unit)) / unit;
  // The difference of equal infinities is NaN.
  return aten::where(aten::isinf(aten::real(a)) & (aten::real(a) == aten::real(b)), a, sum);
}

Tensor logaddexp(const Tensor& a, const Tensor& b) { return log_of_sum(a, b, 1); }
Tensor logaddexp2(const Tensor& a, const Tensor& b) { return log_of_sum(a, b, std::numbers::ln2); }

/// `x * logarithm(y)`, which is 0 for a zero `x` unless `y` is NaN.
template <const auto& logarithm>
Tensor times_log(const Tensor& x, const Tensor& y) {
  return aten::where((x == 0) & ~aten::isnan(y), 0, x * logarithm(y));
}

Tensor entr(const Tensor& x) {
  return aten::where(x < 0, -kInfinity, times_log<prims::log>(-x, x));
}

Tensor logit(const Tensor& self, optional<double> eps) {
  const auto formula = [&](Tensor p) {
    if (eps >= 0.0) {
      const Tensor lowest = convert(*eps, p.dtype());
      p = aten::where(p < lowest, lowest, aten::minimum(p, 1 - lowest));
    }
    return prims::log(p / (1 - p));
  };
  return elementwise(IntToFloat, formula, self);
}

Tensor logit_backward(const Tensor& grad_output, const Tensor& self, optional<double> eps) {
  const auto formula = [&](const Tensor& grad, const Tensor& p) {
    const bool clamps = eps >= 0.0;
    const Tensor lowest = convert(clamps ? *eps : 0, p.dtype());
    return aten::where((p < lowest) | (p > 1 - lowest), clamps ? 0 : kNaN,
                       grad / aten::abs(p * (1 - p)));
  };
  return elementwise(Default, formula, grad_output, self);
}

Values logit_options(Draw& draw) { return {draw.maybe(number_between(draw, 0, 0.4))}; }

}  // namespace

void register_logarithms(Library& library) {
  def_unary(library, "log", unary<IntToFloat, prims::log>);
  def_unary(library, "log1p", unary<IntToFloat, prims::log1p>);
  def_unary(library, "log2", unary<IntToFloat, prims::log2>);
  def_unary(library, "log10", unary<IntToFloat, log10>);
  def_unary_out(library, "special_log1p", unary<IntToFloat, prims::log1p>);
  def_unary_out(library, "special_entr", unary<IntToFloat, entr>, kReal);
  def_tensor_binary(library, {"logaddexp", binary<Default, logaddexp>, {.dtypes = kInexact}}).out();
  def_tensor_binary(library, {"logaddexp2", binary<Default, logaddexp2>, {.dtypes = kFloating}})
      .out();

  const Boxed xlogy = binary<IntToFloat, times_log<prims::log>>;
  constexpr BinaryOperands kOperands = {.dtypes = kReal};
  def_tensor_binary(library, {"xlogy.Tensor", xlogy, kOperands}).in_place().out("OutTensor");
  def_number_binary(library, {"xlogy.Scalar_Other", xlogy, kOperands})
      .in_place()
      .out("OutScalar_Other");
  def_number_first(library, {"xlogy.Scalar_Self", xlogy, kOperands}).out("OutScalar_Self");
  def_special_overloads(library, {"special_xlogy", xlogy, kOperands});
  def_special_overloads(
      library, {"special_xlog1py", binary<IntToFloat, times_log<prims::log1p>>, kOperands});

  const auto def_logit = [&](const std::string& name) -> Definition {
    return library.def(name + "(Tensor self, float? eps=None) -> Tensor", logit)
        .dtypes(kReal)
        .pointwise()
        .out()
        .inputs([](Draw& draw) { return followed_by(one_tensor(draw), logit_options(draw)); });
  };
  def_logit("logit").in_place();
  def_logit("special_logit");
  def_backward(library,
               "logit_backward(Tensor grad_output, Tensor self, float? eps=None) -> Tensor",
               logit_backward)
      .inputs([](Draw& draw) { return followed_by(two_tensors(draw), logit_options(draw)); });
}

}  // namespace primref::refs
