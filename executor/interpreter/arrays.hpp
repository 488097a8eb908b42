// Moves operands between their buffers and row-major arrays of a wide type.
#pragma once

#include <cstdint>
#include <vector>

#include "core/element.hpp"
#include "executor/backend.hpp"

namespace primref::interpreter {

/// Calls `function` with the type that holds every value of `dtype`.
template <class Function>
void with_wide_type(DType dtype, Function&& function) {
  if (is_exact(dtype)) {
    function(std::int64_t{});
  } else if (is_floating(dtype)) {
    function(double{});
  } else {
    function(Complex{});
  }
}

template <class Wide>
std::vector<Wide> load(const Buffers& buffers, const Access& source);

/// Converts each value to the target's dtype.
template <class Wide>
void store(const Buffers& buffers, const Access& target, const std::vector<Wide>& values);

/// The offset of each of the access's elements from its first, in row-major order.
Ints element_offsets(const Ints& sizes, const Ints& strides);

}  // namespace primref::interpreter
