// What a kernel may do because it need not follow the ref's formula. docs/error-bounds.md gives the
// reasons.
#pragma once

#include "validate/bounds/bounded.hpp"

namespace primref::validate {

struct Latitude {
  /// The op takes the root of a sum of squares, which a ref may have scaled to keep it in range.
  bool sums_squares = false;
  /// Its algorithms spread their errors over all elements, as those of a Fourier transform do.
  bool is_normwise = false;
};

/// Widens the bounds of a result that is more than one step of arithmetic.
void allow_other_formulas(Bounded& result, const Latitude& latitude);

}  // namespace primref::validate
