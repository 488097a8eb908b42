#include <algorithm>

#include "executor/interpreter/scalar_ops.hpp"
#include "validate/bounds/rules.hpp"

namespace primref::validate {
namespace {

using interpreter::apply;

// What each step may cost, in roundings. One ULP is at most two roundings. Basic arithmetic gets
// more than the one that IEEE 754 takes, for formulas that divide by multiplying, fold constants or
// distribute a factor.
constexpr double kArithmeticRoundings = 2;
constexpr double kDivisionRoundings = 4;
constexpr double kMathRoundings = 8;
constexpr double kSpecialFunctionRoundings = 64;

Estimate with_sign(double value, double bound, bool certain) {
  return {value, std::isnan(bound) ? kUnknown : certain ? -std::min(bound, 0x1p1023) : bound};
}

/// An infinity or NaN is the one right answer, unless it is float64 itself that overflowed.
Estimate not_finite(double result, bool overflowed) { return {result, overflowed ? 1.0 : 0.0}; }

Estimate add(Estimate a, Estimate b, const Format& format) {
  const double sum = a.value + b.value;
  if (!std::isfinite(sum)) {
    return not_finite(sum, std::isfinite(a.value) && std::isfinite(b.value));
  }
  const bool exact = a.is_certain() && b.is_certain() && sum - a.value == b.value &&
                     sum - b.value == a.value && format.holds(sum);
  const double scale = kArithmeticRoundings * format.unit;
  return with_sign(sum,
                   a.bound() + b.bound() + scale * std::abs(a.value) + scale * std::abs(b.value) +
                       (exact ? 0 : format.tiny),
                   exact);
}

Estimate multiply(Estimate a, Estimate b, const Format& format) {
  const double product = a.value * b.value;
  if (!std::isfinite(product)) {
    const auto may_be_zero = [](Estimate x) { return std::abs(x.value) <= x.error && x.error > 0; };
    return may_be_zero(a) || may_be_zero(b)
               ? Estimate{product, kUnknown}
               : not_finite(product, std::isfinite(a.value) && std::isfinite(b.value));
  }
  const auto is_zero = [](Estimate x) { return x.value == 0 && x.is_certain(); };
  const bool zero = is_zero(a) || is_zero(b);
  const bool exact = zero || (a.is_certain() && b.is_certain() && format.holds(product) &&
                              product != 0 && std::fma(a.value, b.value, -product) == 0);
  return with_sign(product,
                   a.bound() * (std::abs(b.value) + b.bound()) + b.bound() * std::abs(a.value) +
                       kArithmeticRoundings * format.unit * std::abs(product) +
                       (zero ? 0 : format.tiny),
                   exact);
}

Estimate divide(Estimate a, Estimate b, const Format& format) {
  const double quotient = a.value / b.value;
  const double least_divisor = std::abs(b.value) - b.bound();
  if (b.value == 0 && b.is_certain()) {
    return {quotient, !a.is_certain() && std::abs(a.value) <= a.error ? kUnknown : 0};
  }
  if (least_divisor <= 0) {
    return {quotient, kUnknown};
  }
  if (!std::isfinite(quotient)) {
    return not_finite(quotient, std::isfinite(a.value) && std::isfinite(b.value));
  }
  const bool zero = (a.value == 0 && a.is_certain()) || std::isinf(b.value);
  const bool exact = zero || (a.is_certain() && b.is_certain() && format.holds(quotient) &&
                              std::fma(quotient, b.value, -a.value) == 0);
  // The reciprocal of a huge divisor is subnormal, and has lost bits.
  const double underflow =
      format.tiny *
      (std::abs(b.value) * format.smallest_normal > 1 ? std::max(std::abs(a.value), 1.0) : 1);
  return with_sign(quotient,
                   (a.bound() + std::abs(quotient) * b.bound()) / least_divisor +
                       kDivisionRoundings * format.unit * std::abs(quotient) +
                       (zero ? 0 : underflow),
                   exact);
}

/// How far `function` moves from `result` when `x` moves by its bound. This is the condition number
/// at work, and it also sees a pole or the edge of the domain.
template <class Function>
double spread(const Function& function, Estimate x, double result) {
  double widest = 0;
  if (x.error == 0 || !std::isfinite(x.value)) {
    return widest;
  }
  for (const double moved : {function(x.value - x.bound()), function(x.value + x.bound())}) {
    if (std::isfinite(moved) && std::isfinite(result)) {
      widest = std::max(widest, std::abs(moved - result));
    } else if (!x.is_certain() && moved != result && !(std::isnan(moved) && std::isnan(result))) {
      return kUnknown;
    }
  }
  return widest;
}

Estimate math_function(Prim prim, Estimate a, Estimate b, const Format& format) {
  const double result = apply(prim, a.value, b.value);
  const auto of_first = [&](double x) {
    // A sum of squares near zero does not turn negative.
    return apply(prim, prim == Prim::Sqrt && a.value >= 0 ? std::max(x, 0.0) : x, b.value);
  };
  double bound = spread(of_first, a, result) +
                 spread([&](double y) { return apply(prim, a.value, y); }, b, result);
  if ((prim == Prim::Sin || prim == Prim::Cos) && a.bound() > 0.5) {
    bound = 2;
  }
  const bool grows = prim == Prim::Exp || prim == Prim::Expm1 || prim == Prim::Pow;
  if (prim == Prim::Pow && a.error > std::abs(a.value) && b.value < 0) {
    bound = kUnknown;
  }
  if (!std::isfinite(result)) {
    const bool overflowed = grows && std::isinf(result) && std::isfinite(a.value) &&
                            std::isfinite(b.value) && a.value != 0;
    return bound == kUnknown ? Estimate{result, kUnknown} : not_finite(result, overflowed);
  }
  const bool certain = a.is_certain() && b.is_certain();
  // The values that C's Annex F fixes, such as exp(0), log(1) and sin(-0).
  const bool at_landmark = a.value == 0 || a.value == 1 || std::isinf(a.value);
  if (certain && at_landmark && (result == 0 || std::abs(result) == 1)) {
    return with_sign(result, bound + kMathRoundings * format.unit * std::abs(result), true);
  }
  const bool exact_root = prim == Prim::Sqrt && certain && format.holds(result) &&
                          std::fma(result, result, -a.value) == 0;
  // Vector libraries give up on an exponential once it is subnormal.
  const bool flushes =
      grows && prim != Prim::Expm1 && std::abs(result) < 2 * format.smallest_normal;
  return with_sign(result,
                   bound + kMathRoundings * format.unit * std::abs(result) +
                       (flushes ? 2 * format.smallest_normal : 2 * format.tiny),
                   exact_root);
}

Estimate round_to_integer(Prim prim, Estimate x) {
  const double result = apply(prim, x.value, 0.0);
  return {result,
          x.is_certain() ? 0 : spread([&](double y) { return apply(prim, y, 0.0); }, x, result)};
}

Estimate remainder(Estimate a, Estimate b) {
  const double result = std::fmod(a.value, b.value);
  if ((a.is_certain() && b.is_certain()) || std::isnan(a.value) || std::isnan(b.value)) {
    return {result, 0};
  }
  const double bound = a.bound() + std::abs(a.value / b.value) * b.bound();
  const bool may_wrap = !(std::abs(result) > bound && std::abs(b.value) - std::abs(result) > bound);
  return with_sign(result, may_wrap ? 2 * (std::abs(b.value) + b.bound()) : bound, false);
}

bool may_swap(Estimate a, Estimate b) {
  return a.error == kUnknown || b.error == kUnknown ||
         (!(a.is_certain() && b.is_certain()) &&
          std::abs(a.value - b.value) <= a.bound() + b.bound());
}

Estimate extreme(Prim prim, Estimate a, Estimate b) {
  const double result = apply(prim, a.value, b.value);
  if (may_swap(a, b)) {
    return {result, std::max(a.bound(), b.bound())};
  }
  if (a.value == b.value) {
    return {result, std::min({a.error, b.error, result == 0 ? kEitherSign : 0})};
  }
  return result == a.value || std::isnan(a.value) ? a : b;
}

Estimate copy_sign(Estimate a, Estimate b) {
  const double result = std::copysign(a.value, b.value);
  return may_swap(b, {}) ? with_sign(result, 2 * std::abs(result) + a.bound(), false)
                         : Estimate{result, a.error};
}

Estimate real_step(Prim prim, Estimate a, Estimate b, const Format& format) {
  switch (prim) {
    case Prim::Neg:
    case Prim::Abs:
      return {apply(prim, a.value, 0.0), a.error};
    case Prim::Copysign:
      return copy_sign(a, b);
    case Prim::Maximum:
    case Prim::Minimum:
      return extreme(prim, a, b);
    default:
      break;
  }
  if (format.may_overflow(a) || format.may_overflow(b)) {
    return {apply(prim, a.value, b.value), kUnknown};
  }
  switch (prim) {
    case Prim::Add:
      return add(a, b, format);
    case Prim::Sub:
      return add(a, {-b.value, b.error}, format);
    case Prim::Mul:
      return multiply(a, b, format);
    case Prim::Div:
      return divide(a, b, format);
    case Prim::Floor:
    case Prim::Trunc:
    case Prim::Round:
      return round_to_integer(prim, a);
    case Prim::Fmod:
      return remainder(a, b);
    default:
      return math_function(prim, a, b, format);
  }
}

Bounded special_function(const Node& node, Operands operands, const Format& format) {
  Bounded result(node.dtype, node.numel());
  Numbers point(operands.size());
  for (std::size_t i = 0; i < result.values.size(); ++i) {
    std::ranges::transform(operands, point.begin(), [&](const Bounded& x) { return x.values[i]; });
    const double value = node.info->host(point);
    double bound = 0;
    for (std::size_t k = 0; k < point.size(); ++k) {
      Estimate x = entry(operands[k], i);
      if (format.may_overflow(x)) {
        bound = kUnknown;
        break;
      }
      // Near a root no library is accurate to a few ULP, but each is right for a nearby argument.
      x = with_sign(x.value, x.bound() + kMathRoundings * format.unit * std::abs(x.value),
                    x.is_certain());
      const auto of_operand = [&](double moved) {
        point[k] = moved;
        return node.info->host(point);
      };
      bound += spread(of_operand, x, value);
      const double nearest = std::nearbyint(x.value);  // The gamma functions have poles there.
      if (std::abs(nearest - x.value) <= x.error && !std::isfinite(of_operand(nearest))) {
        bound = kUnknown;
      }
      point[k] = x.value;
    }
    if (std::isfinite(value)) {
      bound += kSpecialFunctionRoundings * format.unit * std::abs(value) + format.smallest_normal;
    }
    set_entry(result, i, {value, bound});
  }
  return result;
}

Bounded compare(const Node& node, const Bounded& a, const Bounded& b, const Format& format) {
  Bounded result(DType::Bool, node.numel());
  // `x == x` asks for NaN, which no rounding changes.
  const bool with_itself = node.operands[0] == node.operands[1];
  const std::size_t parts = Bounded::parts(a.dtype);
  for (std::size_t i = 0; i < result.values.size(); ++i) {
    bool holds = true;
    bool open = false;
    for (std::size_t k = i * parts; k < (i + 1) * parts; ++k) {
      const Estimate x = entry(a, k);
      const Estimate y = entry(b, k);
      holds = holds && apply(node.prim, x.value, y.value) != 0;
      open = open || format.may_overflow(x) || format.may_overflow(y) ||
             (!with_itself && may_swap(x, y));
    }
    result.set_integer(i, holds ? 1 : 0);
    result.errors[i] = open ? 1 : 0;
  }
  return result;
}

/// Integers are only in doubt where they come from a comparison or a rounding that is.
Bounded on_integers(const Node& node, Bounded a, const Bounded& b) {
  const Prim prim = node.prim;
  const bool adds = prim == Prim::Add || prim == Prim::Sub;
  for (std::size_t i = 0; i < a.values.size(); ++i) {
    const bool binary = !b.values.empty();
    const std::int64_t x = a.integer(i);
    const std::int64_t y = binary ? b.integer(i) : 0;
    const double other_error = binary ? b.errors[i] : 0;
    if (a.errors[i] > 0 || other_error > 0) {
      const auto settles = [&](std::int64_t value, double error) {
        return error <= 0 &&
               (prim == Prim::BitwiseAnd || prim == Prim::Mul
                    ? value == 0
                    : prim == Prim::BitwiseOr && a.dtype == DType::Bool && value == 1);
      };
      const double open = node.dtype == DType::Bool ? 1
                          : adds                    ? a.errors[i] + other_error
                                                    : kUnknown;
      a.errors[i] = settles(x, a.errors[i]) || settles(y, other_error) ? 0 : open;
    }
    a.set_integer(i, apply(prim, x, y));
  }
  a.dtype = node.dtype;
  wrap_integers(a);
  return a;
}

/// Where the condition is in doubt, the bound reaches the other branch.
Bounded select(const Bounded& condition, Bounded a, const Bounded& b) {
  const std::size_t parts = Bounded::parts(a.dtype);
  for (std::size_t i = 0; i < a.values.size(); ++i) {
    const Estimate first = entry(a, i);
    const Estimate second = entry(b, i);
    Estimate chosen = condition.integer(i / parts) != 0 ? first : second;
    if (condition.errors[i / parts] > 0) {
      const double gap = is_exact(a.dtype)
                             ? static_cast<double>(a.integer(i)) - static_cast<double>(b.integer(i))
                             : first.value - second.value;
      const double bound = std::abs(gap) + std::max(first.bound(), second.bound());
      chosen = with_sign(chosen.value, bound, false);
    }
    set_entry(a, i, chosen);
  }
  return a;
}

}  // namespace

Bounded bound_elementwise(const Node& node, Operands operands, const Precision& precision) {
  const Prim prim = node.prim;
  if (prim == Prim::Where) {
    return select(operands[0], std::move(operands[1]), operands[2]);
  }
  static const Bounded kAbsent;
  Bounded& a = operands[0];
  const Bounded& b = operands.size() > 1 ? operands[1] : kAbsent;
  if (is_exact(a.dtype)) {
    return on_integers(node, std::move(a), b);
  }
  if (node.dtype == DType::Bool) {
    return compare(node, a, b, Format(a.dtype, {}));
  }
  const Format format(a.dtype, precision.of_steps);
  if (prim == Prim::Host) {
    return special_function(node, operands, format);
  }
  if (is_complex(a.dtype) && prim != Prim::Neg && prim != Prim::Add && prim != Prim::Sub) {
    return bound_complex(node, operands, format);
  }
  for (std::size_t i = 0; i < a.values.size(); ++i) {
    set_entry(a, i,
              real_step(prim, entry(a, i), b.values.empty() ? Estimate{} : entry(b, i), format));
  }
  return std::move(a);
}

}  // namespace primref::validate
