// Special functions. Each is evaluated on the host in float64 and rounded once.

#include <cmath>

#include "prims/shape_rules.hpp"
#include "prims/special/functions.hpp"
#include "prims/table.hpp"

namespace primref {
namespace {

using Operands = std::span<const double>;

PrimInfo unary(std::string_view schema, std::string_view meaning, HostFunction function) {
  return {Prim::Host, PrimGroup::Host, schema, kFloating, rules::unary, meaning, false, function};
}

PrimInfo binary(std::string_view schema, std::string_view meaning, HostFunction function) {
  return {Prim::Host, PrimGroup::Host, schema, kFloating, rules::binary, meaning, false, function};
}

Tensor ternary_rule(const Tensor& a, const Tensor& b, const Tensor& c) {
  return rules::binary(rules::binary(a, b), c);
}

}  // namespace

std::vector<PrimInfo> host_prims() {
  return {
      unary("erfc(Tensor x) -> Tensor", "`1 - erf(x)`, accurate for large `x`.",
            [](Operands x) { return std::erfc(x[0]); }),
      unary("erfcx(Tensor x) -> Tensor", "`exp(x^2) * erfc(x)`, without overflow for large `x`.",
            [](Operands x) { return special::erfcx(x[0]); }),
      unary("erfinv(Tensor x) -> Tensor", "The inverse of `erf`.",
            [](Operands x) { return special::erfinv(x[0]); }),
      unary("ndtri(Tensor x) -> Tensor",
            "The quantile function of the standard normal distribution.",
            [](Operands x) { return special::ndtri(x[0]); }),
      unary("lgamma(Tensor x) -> Tensor", "`log(abs(gamma(x)))`.",
            [](Operands x) { return special::lgamma(x[0]); }),
      unary("digamma(Tensor x) -> Tensor",
            "The derivative of `lgamma`. NaN at negative integers, and `-1 / x` at a zero.",
            [](Operands x) { return special::digamma(x[0]); }),
      unary("airy_ai(Tensor x) -> Tensor", "Airy's function Ai.",
            [](Operands x) { return special::airy_ai(x[0]); }),
      unary("bessel_j0(Tensor x) -> Tensor", "Bessel's function J0.",
            [](Operands x) { return special::bessel_j(0, x[0]); }),
      unary("bessel_j1(Tensor x) -> Tensor", "Bessel's function J1.",
            [](Operands x) { return special::bessel_j(1, x[0]); }),
      unary("bessel_y0(Tensor x) -> Tensor", "Bessel's function Y0.",
            [](Operands x) { return special::bessel_y(0, x[0]); }),
      unary("bessel_y1(Tensor x) -> Tensor", "Bessel's function Y1.",
            [](Operands x) { return special::bessel_y(1, x[0]); }),
      unary("bessel_i0(Tensor x) -> Tensor", "The modified Bessel function I0.",
            [](Operands x) { return special::bessel_i(0, x[0]); }),
      unary("bessel_i1(Tensor x) -> Tensor", "The modified Bessel function I1.",
            [](Operands x) { return special::bessel_i(1, x[0]); }),
      unary("bessel_k0(Tensor x) -> Tensor", "The modified Bessel function K0.",
            [](Operands x) { return special::bessel_k(0, x[0]); }),
      unary("bessel_k1(Tensor x) -> Tensor", "The modified Bessel function K1.",
            [](Operands x) { return special::bessel_k(1, x[0]); }),
      unary("scaled_bessel_i0(Tensor x) -> Tensor", "`exp(-abs(x))` times I0.",
            [](Operands x) { return special::scaled_bessel_i(0, x[0]); }),
      unary("scaled_bessel_i1(Tensor x) -> Tensor", "`exp(-abs(x))` times I1.",
            [](Operands x) { return special::scaled_bessel_i(1, x[0]); }),
      unary("scaled_bessel_k0(Tensor x) -> Tensor", "`exp(x)` times K0.",
            [](Operands x) { return special::scaled_bessel_k(0, x[0]); }),
      unary("scaled_bessel_k1(Tensor x) -> Tensor", "`exp(x)` times K1.",
            [](Operands x) { return special::scaled_bessel_k(1, x[0]); }),
      binary("polygamma(Tensor n, Tensor x) -> Tensor",
             "Derivative number `n` of `digamma`, for a whole `n` that is not negative.",
             [](Operands x) { return special::polygamma(x[0], x[1]); }),
      binary("hurwitz_zeta(Tensor s, Tensor q) -> Tensor",
             "The sum of `(q + k)^-s` over `k = 0, 1, ...`. Infinite if `s` is 1 or a base is 0, "
             "and NaN if `s` is below 1.",
             [](Operands x) { return special::hurwitz_zeta(x[0], x[1]); }),
      binary("igamma(Tensor a, Tensor x) -> Tensor",
             "The regularised lower incomplete gamma function.",
             [](Operands x) { return special::igamma(x[0], x[1]); }),
      binary("igammac(Tensor a, Tensor x) -> Tensor",
             "`1 - igamma(a, x)`, accurate where it is small.",
             [](Operands x) { return special::igammac(x[0], x[1]); }),
      binary("chebyshev_t(Tensor x, Tensor n) -> Tensor",
             "Chebyshev's polynomial of the first kind, of degree `trunc(n)`. 0 if the degree is "
             "negative or NaN, and NaN if it is above 2^24.",
             [](Operands x) { return special::chebyshev(x[0], x[1], x[0]); }),
      binary("chebyshev_u(Tensor x, Tensor n) -> Tensor",
             "Like `chebyshev_t`, for the second kind.",
             [](Operands x) { return special::chebyshev(x[0], x[1], 2 * x[0]); }),
      binary("chebyshev_v(Tensor x, Tensor n) -> Tensor", "Like `chebyshev_t`, for the third kind.",
             [](Operands x) { return special::chebyshev(x[0], x[1], 2 * x[0] - 1); }),
      binary("chebyshev_w(Tensor x, Tensor n) -> Tensor",
             "Like `chebyshev_t`, for the fourth kind.",
             [](Operands x) { return special::chebyshev(x[0], x[1], 2 * x[0] + 1); }),
      binary("hermite_h(Tensor x, Tensor n) -> Tensor",
             "Like `chebyshev_t`, for the physicists' Hermite polynomial.",
             [](Operands x) { return special::hermite_h(x[0], x[1]); }),
      binary("hermite_he(Tensor x, Tensor n) -> Tensor",
             "Like `chebyshev_t`, for the probabilists' Hermite polynomial.",
             [](Operands x) { return special::hermite_he(x[0], x[1]); }),
      binary("laguerre(Tensor x, Tensor n) -> Tensor",
             "Like `chebyshev_t`, for Laguerre's polynomial.",
             [](Operands x) { return special::laguerre(x[0], x[1]); }),
      binary("legendre(Tensor x, Tensor n) -> Tensor",
             "Like `chebyshev_t`, for Legendre's polynomial.",
             [](Operands x) { return special::legendre(x[0], x[1]); }),
      binary("gamma_quantile(Tensor shape, Tensor p) -> Tensor",
             "The `x` for which `igamma(shape, x)` is `p`.",
             [](Operands x) { return special::gamma_quantile(x[0], x[1]); }),
      binary("poisson_quantile(Tensor rate, Tensor p) -> Tensor",
             "The lowest count at which the Poisson distribution function reaches `p`, for `p` "
             "between 2^-53 and 1 - 2^-53.",
             [](Operands x) { return special::poisson_quantile(x[0], x[1]); }),
      {Prim::Host, PrimGroup::Host,
       "binomial_quantile(Tensor count, Tensor chance, Tensor p) -> Tensor", kFloating,
       ternary_rule, "Like `poisson_quantile`, for the successes in `count` trials.", false,
       [](Operands x) { return special::binomial_quantile(x[0], x[1], x[2]); }},
  };
}

}  // namespace primref
