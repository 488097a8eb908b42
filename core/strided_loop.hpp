// Visits the elements of strided layouts in row-major order.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "primref/core/dim.hpp"

namespace primref {

/// Calls `visit` once for each index into `sizes`, with its distance from the first element.
template <class Visit>
void for_each_offset(const Ints& sizes, const Ints& strides, Visit&& visit) {
  if (std::ranges::contains(sizes, 0)) {
    return;
  }
  // The last dimensions are walked as one row, as far as their elements are evenly spaced.
  std::size_t outer = sizes.size();
  std::int64_t length = 1;
  std::int64_t step = 0;
  for (; outer > 0 && (length == 1 || sizes[outer - 1] == 1 || strides[outer - 1] == length * step);
       --outer) {
    step = length == 1 ? strides[outer - 1] : step;
    length *= sizes[outer - 1];
  }
  Ints index(outer, 0);
  for (std::int64_t first = 0;;) {
    for (std::int64_t i = 0; i < length; ++i) {
      visit(first + i * step);
    }
    std::size_t dim = outer;
    for (; dim > 0 && index[dim - 1] + 1 == sizes[dim - 1]; --dim) {
      first -= std::exchange(index[dim - 1], 0) * strides[dim - 1];
    }
    if (dim == 0) {
      return;
    }
    ++index[dim - 1];
    first += strides[dim - 1];
  }
}

}  // namespace primref
