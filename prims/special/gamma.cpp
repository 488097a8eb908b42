// The gamma and error functions, their relatives, and the quantiles built on them.

#include <boost/math/special_functions/bernoulli.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "prims/special/functions.hpp"
#include "prims/special/policy.hpp"

namespace primref::special {
namespace {

bool is_pole(double x) { return x <= 0 && x == std::floor(x); }

/// The sum of `(q + k)^-s` for a positive `q`: the first terms, then Euler and Maclaurin's tail.
double zeta_series(double s, double q) {
  constexpr double kNegligible = 1e-18;
  double sum = 0;
  double base = q;
  while (base < s + 15) {
    const double term = std::pow(base++, -s);
    sum += term;
    if (term <= kNegligible * sum) {
      return sum;
    }
  }
  double derivative = std::pow(base, -s);
  sum += std::pow(base, 1 - s) / (s - 1) + derivative / 2;
  derivative *= s / (2 * base);
  for (int k = 1; k <= 12 && derivative > 0; ++k) {
    sum += boost::math::unchecked_bernoulli_b2n<double>(k) * derivative;
    derivative *= (s + 2 * k - 1) / base * (s + 2 * k) / base / ((2 * k + 1) * (2 * k + 2));
  }
  return sum;
}

/// The lowest count up to `highest` at which `cdf` reaches `p`, by bisection.
template <class Cdf>
double discrete_quantile(const Cdf& cdf, double p, double mean, double highest) {
  // The variance is at most the mean, so less than 2^-53 of the mass lies beyond this.
  const double reach = 10 * std::sqrt(mean) + 20;
  double below = std::max(std::floor(mean - reach), -1.0);
  double above = std::min(std::ceil(mean + reach), highest);
  while (true) {
    const double middle = std::floor(below + (above - below) / 2);
    if (!(middle > below && middle < above)) {
      return above;
    }
    (cdf(middle) < p ? below : above) = middle;
  }
}

}  // namespace

double erfinv(double x) {
  if (!(std::abs(x) < 1)) {
    return std::abs(x) == 1 ? x * kInfinity : kNaN;
  }
  return std::copysign(boost::math::erf_inv(x, kQuiet), x);
}

double erfcx(double x) {
  if (x < 25) {
    // `exp` would magnify the rounding error of the square, so that error is put back.
    const double square = x * x;
    return x < -27 ? kInfinity : std::exp(square) * std::erfc(x) * (1 + std::fma(x, x, -square));
  }
  double series = 1;
  for (int k = 8; k >= 1; --k) {
    series = 1 - series * (k - 0.5) / (x * x);
  }
  return series * std::numbers::inv_sqrtpi / x;
}

double ndtri(double p) {
  if (!(p > 0 && p < 1)) {
    return p == 0 || p == 1 ? (p - 0.5) * kInfinity : kNaN;
  }
  return p == 0.5 ? 0 : -std::numbers::sqrt2 * boost::math::erfc_inv(2 * p, kQuiet);
}

// C's `lgamma` writes the sign to a global, which threads would race for.
double lgamma(double x) {
  if (!std::isfinite(x)) {
    return std::abs(x);
  }
  return is_pole(x) ? kInfinity : boost::math::lgamma(x, kQuiet);
}

double digamma(double x) {
  if (is_pole(x)) {
    return x == 0 ? -1 / x : kNaN;
  }
  return std::isfinite(x) ? boost::math::digamma(x, kQuiet) : x;
}

double polygamma(double n, double x) {
  if (n == 0) {
    return digamma(x);
  }
  const double sign = std::fmod(n, 2) == 0 ? -1 : 1;
  return sign * std::tgamma(n + 1) * hurwitz_zeta(n + 1, x);
}

double hurwitz_zeta(double s, double q) {
  if (s == 1 || (s > 1 && is_pole(q))) {
    return kInfinity;
  }
  if (!(s > 1) || std::isnan(q) || (q < 0 && s != std::floor(s))) {
    return kNaN;
  }
  if (q > 0) {
    return zeta_series(s, q);
  }
  // The terms with a negative base, counted from 0 outward, are a difference of two series.
  const double sign = std::fmod(s, 2) == 1 ? -1 : 1;
  return zeta_series(s, q - std::floor(q)) + sign * zeta_series(s, std::ceil(q) - q) -
         sign * zeta_series(s, 1 - q);
}

double igamma(double a, double x) {
  if (!(a >= 0 && x >= 0)) {
    return kNaN;
  }
  if (a == 0 || x == 0 || std::isinf(a) || std::isinf(x)) {
    return a == x ? kNaN : static_cast<double>(a < x);
  }
  return boost::math::gamma_p(a, x, kQuiet);
}

double igammac(double a, double x) {
  const bool ordinary = a > 0 && x > 0 && std::isfinite(a) && std::isfinite(x);
  return ordinary ? boost::math::gamma_q(a, x, kQuiet) : 1 - igamma(a, x);
}

double gamma_quantile(double shape, double p) {
  if (!(shape > 0 && std::isfinite(shape))) {
    return shape >= 0 ? shape : kNaN;
  }
  return p >= 0 && p <= 1 ? boost::math::gamma_p_inv(shape, p, kQuiet) : kNaN;
}

double poisson_quantile(double rate, double p) {
  return discrete_quantile([&](double k) { return igammac(k + 1, rate); }, p, rate, kInfinity);
}

double binomial_quantile(double count, double chance, double p) {
  if (!(count > 0 && chance > 0 && chance < 1 && std::isfinite(count))) {
    return std::max(count, 0.0) * std::clamp(chance, 0.0, 1.0);
  }
  const auto cdf = [&](double k) { return boost::math::ibetac(k + 1, count - k, chance, kQuiet); };
  return discrete_quantile(cdf, p, count * chance, std::floor(count));
}

}  // namespace primref::special
