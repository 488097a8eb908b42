// Signs, rounding and remainders.

#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

Tensor abs(const Tensor& x) {
  if (!is_complex(x.dtype())) {
    return prims::abs(x);
  }
  // Scaled by the larger part, so that no square overflows or vanishes.
  const Tensor a = prims::abs(aten::real(x));
  const Tensor b = prims::abs(aten::imag(x));
  const Tensor larger = aten::maximum(a, b);
  const Tensor ratio = aten::where(larger == 0, 0, aten::minimum(a, b) / larger);
  return aten::where(aten::isinf(x), kInfinity, larger * aten::sqrt(1 + ratio * ratio));
}

Tensor ceil(const Tensor& x) { return -prims::floor(-x); }

/// Integers are round already.
template <const auto& rounding>
Tensor rounded(const Tensor& x) {
  return is_floating(x.dtype()) ? rounding(x) : x;
}

/// The remainder with the sign of the divisor.
Tensor remainder(const Tensor& a, const Tensor& b) {
  check_divisor(b);
  const Tensor rest = prims::fmod(a, b);
  return aten::where((rest != 0) & ((rest < 0) ^ (b < 0)), rest + b, rest);
}

}  // namespace

void register_rounding(Library& library) {
  constexpr DTypeSet kOrdered = kInteger | kFloating;
  def_unary(library, "neg", unary<Default, prims::neg>, kNumeric);
  def_unary(library, "abs", unary<ComplexToReal, abs>, kNumeric);
  def_unary(library, "floor", unary<Default, rounded<prims::floor>>, kOrdered);
  def_unary(library, "ceil", unary<Default, rounded<ceil>>, kOrdered);
  def_unary(library, "trunc", unary<Default, rounded<prims::trunc>>, kOrdered);
  def_unary(library, "round", unary<Default, rounded<prims::round>>, kOrdered);
  def_binary(library,
             {"remainder", binary<Default, remainder>, {.dtypes = kOrdered, .right = kNonZero}},
             "Tensor_out");
}

}  // namespace primref::refs
