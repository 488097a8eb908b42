// Bessel's and Airy's functions.

#include <boost/math/special_functions/airy.hpp>
#include <boost/math/special_functions/bessel.hpp>

#include <cmath>
#include <numbers>

#include "prims/special/functions.hpp"
#include "prims/special/policy.hpp"

namespace primref::special {
namespace {

/// Beyond this the unscaled modified functions near the ends of the float64 range, and Hankel's
/// expansion is exact to rounding.
constexpr double kFar = 500;

/// The series in Hankel's expansion of K at `x`, which for `-x` is that of I.
double hankel_series(int order, double x) {
  double series = 1;
  for (int k = 8; k >= 1; --k) {
    series = 1 + series * (4 * order * order - (2 * k - 1) * (2 * k - 1)) / (8 * k * x);
  }
  return series;
}

/// A function of `|x|`, continued to `x` as an even or odd one.
double with_parity(int order, double x, double value) {
  return order % 2 == 1 && std::signbit(x) ? -value : value;
}

/// For functions that tend to 0 at an infinite `x`.
double limit_at(double x) { return std::isnan(x) ? x : 0; }

}  // namespace

double airy_ai(double x) {
  if (std::abs(x) < 1e-20) {  // Boost's power of such an `x` may underflow.
    return boost::math::airy_ai(0.0, kQuiet);
  }
  // Above 110 it underflows.
  return std::isfinite(x) && x < 110 ? boost::math::airy_ai(x, kQuiet) : limit_at(x);
}

double bessel_j(int order, double x) {
  if (!std::isfinite(x)) {
    return limit_at(x);
  }
  return with_parity(order, x, boost::math::cyl_bessel_j(order, std::abs(x), kQuiet));
}

double bessel_y(int order, double x) {
  if (!(x > 0)) {
    return x == 0 ? -kInfinity : kNaN;
  }
  return std::isinf(x) ? 0 : boost::math::cyl_neumann(order, x, kQuiet);
}

double bessel_i(int order, double x) {
  const double a = std::abs(x);
  if (a < kFar) {
    return with_parity(order, x, boost::math::cyl_bessel_i(order, a, kQuiet));
  }
  const double root = std::exp(a / 2);
  return std::isinf(a) ? with_parity(order, x, a) : scaled_bessel_i(order, x) * root * root;
}

double bessel_k(int order, double x) {
  if (!(x > 0)) {
    return x == 0 ? kInfinity : kNaN;
  }
  return x < kFar ? boost::math::cyl_bessel_k(order, x, kQuiet)
                  : scaled_bessel_k(order, x) * std::exp(-x);
}

double scaled_bessel_i(int order, double x) {
  const double a = std::abs(x);
  if (a < kFar) {
    return bessel_i(order, x) * std::exp(-a);
  }
  const double root_of_two_pi = std::sqrt(2 * std::numbers::pi);
  return with_parity(order, x, hankel_series(order, -a) / root_of_two_pi / std::sqrt(a));
}

double scaled_bessel_k(int order, double x) {
  return x < kFar ? bessel_k(order, x) * std::exp(x)
                  : hankel_series(order, x) * std::sqrt(std::numbers::pi / 2 / x);
}

}  // namespace primref::special
