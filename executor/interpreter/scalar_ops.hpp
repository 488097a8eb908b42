// The elementwise prims on single values. A unary prim ignores `b`.
#pragma once

#include <cstdint>

#include "core/element.hpp"
#include "prims/arithmetic.hpp"
#include "prims/prim.hpp"

namespace primref::interpreter {

/// A comparison gives 0 or 1. Storing the result wraps or rounds it to its dtype.
std::int64_t apply(Prim prim, std::int64_t a, std::int64_t b);
double apply(Prim prim, double a, double b);
Complex apply(Prim prim, Complex a, Complex b);

/// One term of a sum.
inline void add(std::int64_t& sum, std::int64_t term) { sum = arithmetic::add(sum, term); }
inline void add(double& sum, double term) { sum += term; }
inline void add(Complex& sum, Complex term) { sum += term; }

/// One term of a contraction.
inline void multiply_add(std::int64_t& sum, std::int64_t a, std::int64_t b) {
  sum = arithmetic::add(sum, arithmetic::mul(a, b));
}
inline void multiply_add(double& sum, double a, double b) { sum += a * b; }
inline void multiply_add(Complex& sum, Complex a, Complex b) { sum += apply(Prim::Mul, a, b); }

}  // namespace primref::interpreter
