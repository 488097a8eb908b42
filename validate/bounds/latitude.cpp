#include "validate/bounds/latitude.hpp"

#include <algorithm>

namespace primref::validate {
namespace {

/// Another formula has other steps, also where the ref takes a short cut.
constexpr double kLeastRoundings = 16;
constexpr double kNormwiseRoundings = 32;

void widen(double& error, double bound) {
  bound = std::max(bound, std::abs(error));
  error = error <= 0 ? -std::min(bound, 0x1p1023) : bound;
}

/// Complex formulas mix the parts in different ways, so each takes on the other's doubt.
void join_parts(Bounded& result) {
  for (std::size_t i = 0; i < result.values.size(); i += 2) {
    const double bound = entry(result, i).bound() + entry(result, i + 1).bound();
    const bool is_finite = std::isfinite(result.values[i]) && std::isfinite(result.values[i + 1]);
    for (double* error : {&result.errors[i], &result.errors[i + 1]}) {
      if (is_finite && bound < kUnknown) {
        widen(*error, bound);
      } else {
        *error = kUnknown;
      }
    }
  }
}

double largest_finite(const Numbers& numbers) {
  double largest = 0;
  for (const double number : numbers) {
    largest = std::isfinite(number) ? std::max(largest, std::abs(number)) : largest;
  }
  return largest;
}

}  // namespace

void allow_other_formulas(Bounded& result, const Latitude& latitude) {
  if (is_exact(result.dtype)) {
    return;
  }
  const Format format(compute_dtype(result.dtype), {});
  double least = latitude.sums_squares ? std::sqrt(format.smallest_normal) : format.smallest_normal;
  if (latitude.is_normwise) {
    least = std::max({least, largest_finite(result.errors),
                      kNormwiseRoundings * format.unit * largest_finite(result.values)});
  }
  for (std::size_t i = 0; i < result.values.size(); ++i) {
    if (std::isfinite(result.values[i])) {
      widen(result.errors[i], least + kLeastRoundings * format.unit * std::abs(result.values[i]));
    }
  }
  if (is_complex(result.dtype)) {
    join_parts(result);
  }
}

}  // namespace primref::validate
