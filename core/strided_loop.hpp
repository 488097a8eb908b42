// Visits the elements of strided layouts in row-major order.
#pragma once

#include <array>
#include <cstdint>

#include "primref/core/dim.hpp"

namespace primref {

/// Calls `visit(offsets)` once for each index into `sizes`, where `offsets[k]` is that index's
/// distance from the first element under `strides[k]`.
template <std::size_t N, class Visit>
void for_each_offsets(const Ints& sizes, const std::array<const Ints*, N>& strides, Visit&& visit) {
  std::array<std::int64_t, N> offsets{};
  std::int64_t count = 1;
  for (const std::int64_t size : sizes) {
    count *= size;
  }
  Ints index(sizes.size(), 0);
  for (; count > 0; --count) {
    visit(offsets);
    for (std::size_t dim = sizes.size(); dim-- > 0;) {
      const bool carry = ++index[dim] == sizes[dim];
      for (std::size_t k = 0; k < N; ++k) {
        offsets[k] += (*strides[k])[dim] * (carry ? 1 - sizes[dim] : 1);
      }
      if (!carry) {
        break;
      }
      index[dim] = 0;
    }
  }
}

template <class Visit>
void for_each_offset(const Ints& sizes, const Ints& strides, Visit&& visit) {
  for_each_offsets<1>(sizes, {&strides}, [&](const auto& offsets) { visit(offsets[0]); });
}

}  // namespace primref
