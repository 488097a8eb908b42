// The draws that all random refs are made of. Each call takes a stream of its own from the
// runtime's generator, and gives a contiguous tensor.
#pragma once

#include "primref/core/tensor.hpp"

namespace primref::refs {

/// int64 values with every bit random.
Tensor random_bits(const Shape& sizes);
/// The number of binary digits of a floating dtype: it holds every integer up to `2^digits`.
int digits_of(DType dtype);
/// Multiples of `2^-digits` in [0, 1), which the floating `dtype` holds exactly.
Tensor unit_uniform(const Shape& sizes, DType dtype);
/// Uniform in the open interval (0, 1), as float64, so that every quantile function is finite.
Tensor open_unit_uniform(const Shape& sizes);
/// Mean 0 and variance 1. Half precision gives float32, and a complex dtype shares the variance
/// between its parts.
Tensor standard_normal(const Shape& sizes, DType dtype);
/// Bools that are true with probability `p`, which is checked.
Tensor coin_flips(const Shape& sizes, double p);
/// Refuses a `p` outside [0, 1].
void check_probability(double p);

/// `values` with the dtype and the strides of a copy of `self`.
Tensor like(const Tensor& self, const Tensor& values);

}  // namespace primref::refs
