// Inverse circular and hyperbolic functions. The complex ones are written on the square roots of
// 1 - z and 1 + z, after Kahan, so that the sign of a zero chooses the side of a branch cut.

#include <numbers>
#include <string>

#include "primref/ops/elementwise.hpp"
#include "refs/elementwise/rotation.hpp"
#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

using aten::imag;
using aten::real;

/// `moderate`, or `log(2 a)` where 1 is negligible beside the square of `a`, which may overflow.
Tensor or_log_of_twice(const Tensor& moderate, const Tensor& a) {
  return aten::where(a > 0x1p28, prims::log(a) + std::numbers::ln2, moderate);
}

Tensor real_asinh(const Tensor& x) {
  const Tensor a = prims::abs(x);
  const Tensor moderate = prims::log1p(a + a * a / (1 + prims::sqrt(1 + a * a)));
  return prims::copysign(or_log_of_twice(moderate, a), x);
}

/// The other leg of a right triangle with hypotenuse 1.
Tensor other_leg(const Tensor& x) { return prims::sqrt((1 - x) * (1 + x)); }

/// What the complex `asin`, `acos` and `acosh` are made of.
struct ComplexArc {
  Tensor asin_real;
  Tensor acos_real;
  /// That of `acos` is its negative.
  Tensor asin_imag;

  explicit ComplexArc(const Tensor& z) {
    const Tensor x = real(z);
    const Tensor y = imag(z);
    const Tensor below = prims::sqrt(aten::complex(1 - x, -y));
    const Tensor above = prims::sqrt(aten::complex(1 + x, y));
    const Tensor far = aten::isinf(z);
    const Tensor leg = real(below) * real(above) - imag(below) * imag(above);
    asin_real = aten::atan2(x, aten::where(far, prims::abs(y), leg));
    acos_real =
        aten::where(far, aten::atan2(prims::abs(y), x), 2 * aten::atan2(real(below), real(above)));
    const Tensor height = real_asinh(real(below) * imag(above) - imag(below) * real(above));
    asin_imag = aten::copysign(aten::where(far, kInfinity, height), y);
  }
};

Tensor asin(const Tensor& x) {
  if (!is_complex(x.dtype())) {
    return prims::atan2(x, other_leg(x));
  }
  const ComplexArc arc(x);
  return aten::complex(arc.asin_real, arc.asin_imag);
}

Tensor acos(const Tensor& x) {
  if (!is_complex(x.dtype())) {
    return prims::atan2(other_leg(x), x);
  }
  const ComplexArc arc(x);
  return aten::complex(arc.acos_real, -arc.asin_imag);
}

Tensor asinh(const Tensor& x) { return is_complex(x.dtype()) ? rotated(asin, x) : real_asinh(x); }

Tensor acosh(const Tensor& x) {
  if (!is_complex(x.dtype())) {
    return or_log_of_twice(prims::log1p((x - 1) + prims::sqrt(x - 1) * prims::sqrt(x + 1)), x);
  }
  const ComplexArc arc(x);
  return aten::complex(prims::abs(arc.asin_imag), aten::copysign(arc.acos_real, imag(x)));
}

Tensor complex_atanh(const Tensor& z) {
  const Tensor a = prims::abs(real(z));
  const Tensor y = imag(z);
  // Half the logarithm of the ratio of the distances to -1 and to 1.
  const Tensor to_one = aten::hypot(1 - a, y);
  const Tensor stretch =
      aten::where(to_one < 0.5, (prims::log(aten::hypot(1 + a, y)) - prims::log(to_one)) / 2,
                  prims::log1p(a / to_one / to_one * 4) / 4);
  const Tensor turn = aten::atan2(y, ((1 - a) * (1 + a) - y * y) / 2) / 2;
  const Tensor far = aten::isinf(z);
  const Tensor right_angle = aten::where(aten::isnan(y), y, std::numbers::pi / 2);
  return aten::complex(aten::copysign(aten::where(far, 0, stretch), real(z)),
                       aten::copysign(aten::where(far, right_angle, turn), y));
}

Tensor atanh(const Tensor& x) {
  if (is_complex(x.dtype())) {
    return complex_atanh(x);
  }
  const Tensor a = prims::abs(x);
  return prims::copysign(prims::log1p(2 * a / (1 - a)) / 2, x);
}

Tensor atan(const Tensor& x) {
  return is_complex(x.dtype()) ? rotated(complex_atanh, x) : aten::atan2(x, 1);
}

}  // namespace

void register_inverse_trigonometry(Library& library) {
  for (const std::string inverse : {"a", "arc"}) {
    def_unary(library, inverse + "sin", unary<IntToFloat, asin>);
    def_unary(library, inverse + "cos", unary<IntToFloat, acos>);
    def_unary(library, inverse + "tan", unary<IntToFloat, atan>);
    def_unary(library, inverse + "sinh", unary<IntToFloat, asinh>);
    def_unary(library, inverse + "cosh", unary<IntToFloat, acosh>);
    def_unary(library, inverse + "tanh", unary<IntToFloat, atanh>);
    def_tensor_binary(library,
                      {inverse + "tan2", binary<IntToFloat, prims::atan2>, {.dtypes = kReal}})
        .in_place()
        .out();
  }
}

}  // namespace primref::refs
