// Complex functions are accurate as a whole, not in each part, so both parts get the same bound.

#include <algorithm>

#include "executor/interpreter/scalar_ops.hpp"
#include "validate/bounds/rules.hpp"

namespace primref::validate {
namespace {

constexpr double kProductRoundings = 4;
constexpr double kFunctionRoundings = 16;

struct ComplexEstimate {
  Estimate real;
  Estimate imag;

  Complex value() const { return {real.value, imag.value}; }
  double bound() const { return real.bound() + imag.bound(); }
  double size() const { return std::abs(real.value) + std::abs(imag.value); }

  bool is_small_integer() const {
    return real.is_certain() && imag.is_certain() && size() < 2048 &&
           real.value == std::trunc(real.value) && imag.value == std::trunc(imag.value);
  }
  /// Libraries disagree on infinities, and on values whose squares leave the range.
  bool is_tame(const Format& format) const {
    const double square = (size() + bound()) * (size() + bound());
    return square < format.highest && (size() == 0 || square > format.smallest_normal);
  }
};

template <class Function>
double spread(const Function& function, const ComplexEstimate& z, Complex result, double unit) {
  const auto distance = [&](Complex moved) { return std::abs(function(moved) - result); };
  // Scaling keeps to one side of a branch cut, and so does a certain part.
  double total = z.size() == 0 ? 0 : distance(z.value() * (1 + kProductRoundings * unit));
  if (z.bound() > 0) {
    const double across = z.imag.is_certain() ? 0 : z.imag.error;
    const auto widest = [&](double real, double imag) {
      return distance({z.real.value + real, z.imag.value + imag}) +
             distance({z.real.value - real, z.imag.value - imag});
    };
    total += distance({z.real.value + z.bound(), z.imag.value}) +
             (across > 0 ? widest(0, across) : 0) +
             (z.real.error > 0 ? widest(z.real.error, 0) : 0);
  }
  return total;
}

}  // namespace

Bounded bound_complex(const Node& node, Operands operands, const Format& format) {
  Bounded result(node.dtype, node.numel());
  const auto operand = [&](std::size_t k, std::size_t i) {
    return k < operands.size()
               ? ComplexEstimate{entry(operands[k], 2 * i), entry(operands[k], 2 * i + 1)}
               : ComplexEstimate{};
  };
  const auto function = [&](Complex x, Complex y) { return interpreter::apply(node.prim, x, y); };
  for (std::size_t i = 0; i < result.elements(); ++i) {
    const ComplexEstimate a = operand(0, i);
    const ComplexEstimate b = operand(1, i);
    const Complex value = function(a.value(), b.value());
    const double size = std::abs(value.real()) + std::abs(value.imag());
    double error = kUnknown;
    if (node.prim == Prim::Mul) {
      error = a.bound() * (b.size() + b.bound()) + b.bound() * a.size() +
              kProductRoundings * (format.unit * a.size() * b.size() + format.tiny);
      error = a.size() * b.size() < format.highest ? error : kUnknown;
    } else if (a.is_tame(format) && b.is_tame(format)) {
      error = kFunctionRoundings * (format.unit * size + format.smallest_normal) +
              spread([&](Complex x) { return function(x, b.value()); }, a, value, format.unit) +
              spread([&](Complex y) { return function(a.value(), y); }, b, value, format.unit);
    }
    if (!(size + error < format.highest)) {
      error = kUnknown;
    } else if (node.prim == Prim::Mul && a.is_small_integer() && b.is_small_integer()) {
      error = -error;
    }
    set_entry(result, 2 * i, {value.real(), error});
    set_entry(result, 2 * i + 1, {value.imag(), error});
  }
  return result;
}

}  // namespace primref::validate
