// Values in float64, each with a bound on how far an honest kernel may be from it.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "primref/core/dtype.hpp"

namespace primref::validate {

using Numbers = std::vector<double>;

/// The error of a value that may be anything, such as a random or an uninitialised one.
inline constexpr double kUnknown = std::numeric_limits<double>::infinity();
/// The error of a zero that may have either sign.
inline constexpr double kEitherSign = -std::numeric_limits<double>::denorm_min();

/// A row-major array. A complex element takes two entries, and an integer is kept as its bits.
///
/// An error's magnitude is the bound. Its sign says whether the value is *certain* (not positive):
/// the ref, run in its own dtypes, gives just this value. Another formula may still be off by the
/// bound, but comparing or rounding a certain value has only one right answer.
struct Bounded {
  DType dtype = DType::Float64;
  Numbers values;
  Numbers errors;

  Bounded() = default;
  Bounded(DType of, std::size_t elements)
      : dtype(of), values(elements * parts(of)), errors(values.size()) {}

  static constexpr std::size_t parts(DType of) { return is_complex(of) ? 2 : 1; }
  std::size_t elements() const { return values.size() / parts(dtype); }
  std::int64_t integer(std::size_t i) const { return std::bit_cast<std::int64_t>(values[i]); }
  void set_integer(std::size_t i, std::int64_t value) { values[i] = std::bit_cast<double>(value); }
};

/// One entry of a `Bounded` of a floating or complex dtype.
struct Estimate {
  double value = 0;
  double error = 0;

  bool is_certain() const { return error <= 0; }
  double bound() const { return std::abs(error); }
};

inline Estimate entry(const Bounded& array, std::size_t i) {
  return {array.values[i], array.errors[i]};
}

inline void set_entry(Bounded& array, std::size_t i, Estimate estimate) {
  array.values[i] = estimate.value;
  array.errors[i] = estimate.error;
}

/// The dtypes that a kernel may round to where the ref states a wider one.
struct Precision {
  DTypeSet of_steps = {};
  DTypeSet of_sums = {};
  /// Whether a sort may put equal elements in any order.
  bool unstable_sorts = false;
  /// Whether a contraction may take subnormal factors for 0, as bfloat16 instructions do.
  bool flushes_factors = false;
};

/// The worst that arithmetic in a stated dtype, or in any of the `lower` ones, does to a value.
struct Format {
  Format(DType stated_dtype, DTypeSet lower);

  /// Whether the stated dtype has this value.
  bool holds(double value) const;
  /// Whether a kernel may have an infinity instead. Whatever follows from that is unknown.
  bool may_overflow(Estimate x) const {
    return x.is_certain() ? std::abs(x.value) > highest && std::isfinite(x.value)
                          : std::abs(x.value) + x.error > highest || x.error == kUnknown;
  }

  DType stated;
  /// The relative error of one rounding.
  double unit = 0;
  /// The gap between subnormal values.
  double tiny = 0;
  double smallest_normal = 0;
  double highest = kUnknown;
};

/// The most that rounding to `dtype` moves a value of this magnitude.
double half_ulp(DType dtype, double magnitude);

/// Brings the values into the range of the array's integer or bool dtype, as storing them does.
void wrap_integers(Bounded& array);

}  // namespace primref::validate
