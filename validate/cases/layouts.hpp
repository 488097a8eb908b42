// The layouts of generated tensors.
#pragma once

#include "primref/core/tensor.hpp"
#include "validate/cases/choices.hpp"

#pragma GCC visibility push(default)
namespace primref::validate {

Layout chosen_layout(const Shape& sizes, const TensorChoice& choice);

/// The byte whose repetition spoils any result that it reaches: NaN, or for integers a large
/// number.
std::byte poison_of(DType dtype);

/// A new tensor whose whole storage holds that byte.
Tensor poisoned(DType dtype, const Layout& layout);

}  // namespace primref::validate
#pragma GCC visibility pop
