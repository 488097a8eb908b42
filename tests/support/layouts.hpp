// Ways to state a layout in tests, and to go through many.
#pragma once

#include <algorithm>
#include <numeric>
#include <random>

#include "tests/support/expectations.hpp"

namespace primref::test {

inline testing::AssertionResult has_layout(const Tensor& x, const Ints& sizes, const Ints& strides,
                                           std::int64_t offset = 0) {
  if (to_ints(x.sizes()) == sizes && to_ints(x.strides()) == strides && x.offset() == offset) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << format_message("it is {} with strides {} at offset {}", {x, x.strides(), x.offset()});
}

/// A test draws the same cases in every run.
inline std::mt19937 seeded(unsigned seed) { return std::mt19937(seed); }

/// Up to four dimensions of size 1 to 4, in any order, with gaps and at an offset.
inline Layout random_layout(std::mt19937& random) {
  Ints order(random() % 5);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  Layout layout{Shape(order.size()), Strides(order.size()), random() % 3};
  Dim reach = 1;
  for (const std::int64_t dim : order) {
    layout.sizes[dim] = 1 + random() % 4;
    layout.strides[dim] = random() % 4 == 0 ? reach + 1 : reach;
    reach = layout.sizes[dim] * layout.strides[dim];
  }
  return layout;
}

/// An int64 tensor with this layout, in which each element is its own place in the storage.
inline Tensor places_of(const Layout& layout) {
  return {DType::Int64, layout, counting({layout.extent()}, DType::Int64).storage()};
}

}  // namespace primref::test
