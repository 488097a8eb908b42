// Circular and hyperbolic functions are each other, turned by a right angle in the complex plane.
#pragma once

#include "primref/ops/basic.hpp"

namespace primref::refs {

/// Exact, where a product with `i` would lose signed zeros and turn infinities into NaN.
inline Tensor times_i(const Tensor& z) { return aten::complex(-aten::imag(z), aten::real(z)); }

/// `function(i z) / i`, which makes `sinh` of `sin`, and `tan` of `tanh`.
template <class Function>
Tensor rotated(const Function& function, const Tensor& z) {
  const Tensor w = function(times_i(z));
  return aten::complex(aten::imag(w), -aten::real(w));
}

}  // namespace primref::refs
