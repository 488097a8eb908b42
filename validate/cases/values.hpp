// The values of generated tensors and scalars.
#pragma once

#include "primref/core/draw.hpp"
#include "validate/cases/choices.hpp"

#pragma GCC visibility push(default)
namespace primref::validate {

/// Gives each element of `tensor` a value of the chosen style, as far as `domain` has such values.
void fill_values(const Tensor& tensor, const Domain& domain, const ValueChoice& choice);

Scalar chosen_scalar(DType dtype, const Domain& domain, const ValueChoice& choice);

}  // namespace primref::validate
#pragma GCC visibility pop
