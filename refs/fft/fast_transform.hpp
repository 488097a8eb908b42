// The discrete Fourier transform in O(n log n), on real prims alone.
#pragma once

#include <cstdint>

#include "primref/core/dtype.hpp"
#include "primref/core/tensor.hpp"

namespace primref::refs {

inline constexpr DTypeSet kFourierReals = {DType::Float32, DType::Float64};

/// Complex numbers as two real tensors, so that a backend needs no complex arithmetic.
struct SplitComplex {
  Tensor real;
  Tensor imag;
};

/// `result[k]` sums `x[j] * exp(-2 pi i j k / n)` along `dim`.
SplitComplex fourier_transform(const SplitComplex& x, std::int64_t dim);
/// The same with `exp(+2 pi i j k / n)`, and not divided by `n`.
SplitComplex inverse_fourier_transform(const SplitComplex& x, std::int64_t dim);

}  // namespace primref::refs
