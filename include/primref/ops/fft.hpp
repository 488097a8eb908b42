// Handles of the three Fourier transforms that all others are written on.
#pragma once

#include "primref/ops/basic.hpp"

#pragma GCC visibility push(default)
namespace primref::aten {

/// Values of `normalization`: what the result is divided by, for a transform of `n` points.
inline constexpr int64_t kFftUnscaled = 0;
inline constexpr int64_t kFftByRootN = 1;
inline constexpr int64_t kFftByN = 2;

inline constexpr Op<Tensor(Tensor self, Ints dims, int64_t normalization, bool forward)> fft_c2c{
    "aten::_fft_c2c"};
inline constexpr Op<Tensor(Tensor self, Ints dims, int64_t normalization, bool onesided)> fft_r2c{
    "aten::_fft_r2c"};
inline constexpr Op<Tensor(Tensor self, Ints dims, int64_t normalization, Dim last_dim_size)>
    fft_c2r{"aten::_fft_c2r"};

}  // namespace primref::aten
#pragma GCC visibility pop
