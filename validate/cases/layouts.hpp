// The layouts of generated tensors.
#pragma once

#include "primref/core/tensor.hpp"
#include "validate/cases/choices.hpp"

namespace primref::validate {

Layout chosen_layout(const Shape& sizes, const TensorChoice& choice);

/// A new tensor whose whole storage holds a value that spoils any result it reaches: NaN, or for
/// integers a large number.
Tensor poisoned(DType dtype, const Layout& layout);

}  // namespace primref::validate
