// Orthogonal polynomials, by their three-term recurrences.

#include <cmath>
#include <limits>
#include <utility>

#include "primref/host_prims.hpp"
#include "prims/special/functions.hpp"

namespace primref::special {
namespace {

/// The member of degree `trunc(n)` of the family that starts with 1 and `first`, or 0 if there is
/// none. `next(k, current, previous)` gives degree `k + 1`.
template <class Next>
double recur(double n, double first, const Next& next) {
  if (!(n >= 1)) {
    return n > -1 ? 1 : 0;
  }
  if (n > prims::kHighestDegree) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  double previous = 1;
  double current = first;
  for (int k = 1; k + 1 <= n && !std::isnan(current); ++k) {
    previous = std::exchange(current, next(k, current, previous));
  }
  return current;
}

}  // namespace

double chebyshev(double x, double n, double first) {
  return recur(n, first, [&](double /*k*/, double p, double q) { return 2 * x * p - q; });
}

double hermite_h(double x, double n) {
  return recur(n, 2 * x, [&](double k, double p, double q) { return 2 * x * p - 2 * k * q; });
}

double hermite_he(double x, double n) {
  return recur(n, x, [&](double k, double p, double q) { return x * p - k * q; });
}

double laguerre(double x, double n) {
  return recur(n, 1 - x, [&](double k, double p, double q) {
    return ((2 * k + 1 - x) * p - k * q) / (k + 1);
  });
}

double legendre(double x, double n) {
  return recur(
      n, x, [&](double k, double p, double q) { return ((2 * k + 1) * x * p - k * q) / (k + 1); });
}

}  // namespace primref::special
