#include "executor/interpreter/scalar_ops.hpp"

#include <cmath>
#include <numbers>

#include "prims/arithmetic.hpp"

namespace primref::interpreter {
namespace {

[[noreturn]] void fail_undefined(Prim prim) {
  fail(ErrorKind::DType, "prims::{} is not defined for this dtype", prim_name(prim_info(prim)));
}

/// The schoolbook formula, as in eager. C's operator would turn some of its NaNs into infinities.
Complex multiply(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// Smith's method, which avoids squaring the divisor.
Complex divide(Complex a, Complex b) {
  if (b == 0.0) {
    return {a.real() / 0.0, a.imag() / 0.0};
  }
  if (std::abs(b.real()) < std::abs(b.imag())) {
    return divide({a.imag(), -a.real()}, {b.imag(), -b.real()});
  }
  const double slope = b.imag() / b.real();
  const double scale = b.real() + b.imag() * slope;
  return {(a.real() + a.imag() * slope) / scale, (a.imag() - a.real() * slope) / scale};
}

Complex expm1(Complex z) {
  const double half_sine = std::sin(z.imag() / 2);
  return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * half_sine * half_sine,
          std::exp(z.real()) * std::sin(z.imag())};
}

Complex log1p(Complex z) {
  if (!(std::abs(z) < 0.5)) {
    return std::log(1.0 + z);
  }
  return {std::log1p(z.real() * (2 + z.real()) + z.imag() * z.imag()) / 2,
          std::atan2(z.imag(), 1 + z.real())};
}

}  // namespace

std::int64_t apply(Prim prim, std::int64_t a, std::int64_t b) {
  // Narrow integers arrive sign-extended, so a count between their width and 64 needs no care.
  const bool shifts_all_out = b < 0 || b >= 64;
  switch (prim) {
    case Prim::Neg:
      return arithmetic::mul(a, -1);
    case Prim::Abs:
      return a < 0 ? arithmetic::mul(a, -1) : a;
    case Prim::Add:
      return arithmetic::add(a, b);
    case Prim::Sub:
      return arithmetic::add(a, arithmetic::mul(b, -1));
    case Prim::Mul:
      return arithmetic::mul(a, b);
    case Prim::Div:
      return arithmetic::div(a, b);
    case Prim::Fmod:
      return arithmetic::mod(a, b);
    case Prim::Pow:
      return arithmetic::pow(a, b);
    case Prim::Maximum:
      return std::max(a, b);
    case Prim::Minimum:
      return std::min(a, b);
    case Prim::BitwiseAnd:
      return a & b;
    case Prim::BitwiseOr:
      return a | b;
    case Prim::BitwiseXor:
      return a ^ b;
    case Prim::ShiftLeft:
      return shifts_all_out ? 0 : a << b;
    case Prim::ShiftRight:
      return a >> (shifts_all_out ? 63 : b);
    case Prim::Eq:
      return a == b ? 1 : 0;
    case Prim::Lt:
      return a < b ? 1 : 0;
    case Prim::Le:
      return a <= b ? 1 : 0;
    default:
      fail_undefined(prim);
  }
}

double apply(Prim prim, double a, double b) {
  switch (prim) {
    case Prim::Neg:
      return -a;
    case Prim::Abs:
      return std::abs(a);
    case Prim::Floor:
      return std::floor(a);
    case Prim::Trunc:
      return std::trunc(a);
    case Prim::Round:
      return std::nearbyint(a);
    case Prim::Sqrt:
      return std::sqrt(a);
    case Prim::Exp:
      return std::exp(a);
    case Prim::Expm1:
      return std::expm1(a);
    case Prim::Log:
      return std::log(a);
    case Prim::Log1p:
      return std::log1p(a);
    case Prim::Log2:
      return std::log2(a);
    case Prim::Sin:
      return std::sin(a);
    case Prim::Cos:
      return std::cos(a);
    case Prim::Tanh:
      return std::tanh(a);
    case Prim::Erf:
      return std::erf(a);
    case Prim::Add:
      return a + b;
    case Prim::Sub:
      return a - b;
    case Prim::Mul:
      return a * b;
    case Prim::Div:
      return a / b;
    case Prim::Fmod:
      return std::fmod(a, b);
    case Prim::Pow:
      return std::pow(a, b);
    case Prim::Atan2:
      return std::atan2(a, b);
    case Prim::Maximum:
      return a < b || std::isnan(b) ? b : a;
    case Prim::Minimum:
      return b < a || std::isnan(b) ? b : a;
    case Prim::Copysign:
      return std::copysign(a, b);
    case Prim::Eq:
      return a == b ? 1 : 0;
    case Prim::Lt:
      return a < b ? 1 : 0;
    case Prim::Le:
      return a <= b ? 1 : 0;
    default:
      fail_undefined(prim);
  }
}

Complex apply(Prim prim, Complex a, Complex b) {
  switch (prim) {
    case Prim::Neg:
      return -a;
    case Prim::Sqrt:
      return std::sqrt(a);
    case Prim::Exp:
      return std::exp(a);
    case Prim::Expm1:
      return expm1(a);
    case Prim::Log:
      return std::log(a);
    case Prim::Log1p:
      return log1p(a);
    case Prim::Log2:
      return std::log(a) / std::numbers::ln2;
    case Prim::Sin:
      return std::sin(a);
    case Prim::Cos:
      return std::cos(a);
    case Prim::Tanh:
      return std::tanh(a);
    case Prim::Add:
      return a + b;
    case Prim::Sub:
      return a - b;
    case Prim::Mul:
      return multiply(a, b);
    case Prim::Div:
      return divide(a, b);
    case Prim::Pow:
      return b == 0.0 ? 1.0 : std::pow(a, b);
    case Prim::Eq:
      return a == b ? 1 : 0;
    default:
      fail_undefined(prim);
  }
}

}  // namespace primref::interpreter
