// Circular and hyperbolic functions.

#include <numbers>

#include "primref/ops/elementwise.hpp"
#include "refs/elementwise/rotation.hpp"
#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

using std::numbers::pi;

Tensor tan(const Tensor& x) {
  return is_complex(x.dtype()) ? rotated(prims::tanh, x) : prims::sin(x) / prims::cos(x);
}

/// `moderate`, or `exp(a) / 2` where `exp(-a)` is negligible. That is finite for longer than
/// `exp(a)`, so it is built from two factors.
Tensor or_half_exp(const Tensor& moderate, const Tensor& a) {
  const Tensor root = prims::exp(a / 2);
  return aten::where(a > 40, root / 2 * root, moderate);
}

Tensor sinh(const Tensor& x) {
  if (is_complex(x.dtype())) {
    return rotated(prims::sin, x);
  }
  const Tensor a = prims::abs(x);
  const Tensor rise = prims::expm1(a);
  return prims::copysign(or_half_exp((rise + rise / (rise + 1)) / 2, a), x);
}

Tensor cosh(const Tensor& x) {
  if (is_complex(x.dtype())) {
    return prims::cos(times_i(x));
  }
  const Tensor a = prims::abs(x);
  const Tensor growth = prims::exp(a);
  return or_half_exp((growth + 1 / growth) / 2, a);
}

Tensor sinc(const Tensor& x) { return aten::where(x == 0, 1, prims::sin(x * pi) / (x * pi)); }

Tensor deg2rad(const Tensor& x) { return x * (pi / 180); }
Tensor rad2deg(const Tensor& x) { return x * (180 / pi); }

}  // namespace

void register_trigonometry(Library& library) {
  def_unary(library, "sin", unary<IntToFloat, prims::sin>);
  def_unary(library, "cos", unary<IntToFloat, prims::cos>);
  def_unary(library, "tan", unary<IntToFloat, tan>);
  def_unary(library, "sinh", unary<IntToFloat, sinh>);
  def_unary(library, "cosh", unary<IntToFloat, cosh>);
  def_unary(library, "tanh", unary<IntToFloat, prims::tanh>);
  def_unary(library, "sinc", unary<IntToFloat, sinc>);
  def_unary_out(library, "special_sinc", unary<IntToFloat, sinc>);
  def_unary(library, "deg2rad", unary<IntToFloat, deg2rad>, kReal);
  def_unary(library, "rad2deg", unary<IntToFloat, rad2deg>, kReal);
}

}  // namespace primref::refs
