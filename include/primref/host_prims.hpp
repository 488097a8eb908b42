// The host prims: special functions that primref evaluates itself, so no backend has to write them.
// No Core ATen op uses one. docs/prims.md gives the exact meaning of each.
#pragma once

#include "primref/prims.hpp"

#pragma GCC visibility push(default)
namespace primref::prims {

inline constexpr UnaryOp erfc{"prims::erfc"};
inline constexpr UnaryOp erfcx{"prims::erfcx"};
inline constexpr UnaryOp erfinv{"prims::erfinv"};
inline constexpr UnaryOp ndtri{"prims::ndtri"};
inline constexpr UnaryOp lgamma{"prims::lgamma"};
inline constexpr UnaryOp digamma{"prims::digamma"};
inline constexpr UnaryOp airy_ai{"prims::airy_ai"};
inline constexpr UnaryOp bessel_j0{"prims::bessel_j0"};
inline constexpr UnaryOp bessel_j1{"prims::bessel_j1"};
inline constexpr UnaryOp bessel_y0{"prims::bessel_y0"};
inline constexpr UnaryOp bessel_y1{"prims::bessel_y1"};
inline constexpr UnaryOp bessel_i0{"prims::bessel_i0"};
inline constexpr UnaryOp bessel_i1{"prims::bessel_i1"};
inline constexpr UnaryOp bessel_k0{"prims::bessel_k0"};
inline constexpr UnaryOp bessel_k1{"prims::bessel_k1"};
inline constexpr UnaryOp scaled_bessel_i0{"prims::scaled_bessel_i0"};
inline constexpr UnaryOp scaled_bessel_i1{"prims::scaled_bessel_i1"};
inline constexpr UnaryOp scaled_bessel_k0{"prims::scaled_bessel_k0"};
inline constexpr UnaryOp scaled_bessel_k1{"prims::scaled_bessel_k1"};
inline constexpr BinaryOp polygamma{"prims::polygamma"};
inline constexpr BinaryOp hurwitz_zeta{"prims::hurwitz_zeta"};
inline constexpr BinaryOp igamma{"prims::igamma"};
inline constexpr BinaryOp igammac{"prims::igammac"};
inline constexpr BinaryOp chebyshev_t{"prims::chebyshev_t"};
inline constexpr BinaryOp chebyshev_u{"prims::chebyshev_u"};
inline constexpr BinaryOp chebyshev_v{"prims::chebyshev_v"};
inline constexpr BinaryOp chebyshev_w{"prims::chebyshev_w"};
inline constexpr BinaryOp hermite_h{"prims::hermite_h"};
inline constexpr BinaryOp hermite_he{"prims::hermite_he"};
inline constexpr BinaryOp laguerre{"prims::laguerre"};
inline constexpr BinaryOp legendre{"prims::legendre"};
inline constexpr BinaryOp gamma_quantile{"prims::gamma_quantile"};
inline constexpr BinaryOp poisson_quantile{"prims::poisson_quantile"};
inline constexpr Op<Tensor(Tensor count, Tensor chance, Tensor p)> binomial_quantile{
    "prims::binomial_quantile"};

/// A polynomial takes time in proportion to its degree, so that is bounded.
inline constexpr int kHighestDegree = 1 << 24;

}  // namespace primref::prims
#pragma GCC visibility pop
