// Cooley and Tukey's method splits a length into factors, and the short transforms are matrix
// products. Bluestein's method turns a length without a small factor into one that has them.

#include "refs/fft/fast_transform.hpp"

#include <bit>
#include <numbers>

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

constexpr int64_t kLargestRadix = 32;
/// Up to this length, one matrix product takes less time than Bluestein's three transforms.
constexpr int64_t kLongestProduct = 256;

template <class Change>
SplitComplex each_part(const SplitComplex& x, const Change& change) {
  return {change(x.real), change(x.imag)};
}

SplitComplex reshaped(const SplitComplex& x, const Shape& sizes) {
  return each_part(x, [&](const Tensor& part) { return aten::reshape(part, sizes); });
}

SplitComplex moved(const SplitComplex& x, int64_t from, int64_t to) {
  return each_part(x, [&](const Tensor& part) { return aten::movedim(part, from, to); });
}

/// `i` times the conjugate.
SplitComplex swapped(const SplitComplex& x) { return {x.imag, x.real}; }

/// The complex form of `times`, which is the elementwise or the matrix product.
SplitComplex multiply(const BinaryOp& times, const SplitComplex& a, const SplitComplex& b) {
  return {times(a.real, b.real) - times(a.imag, b.imag),
          times(a.real, b.imag) + times(a.imag, b.real)};
}

/// `cos(2 pi k / n)` in float64. The angle is reduced in integers, so quarter turns are exact.
Tensor cosine_of_turns(const Tensor& k, Dim n) {
  const Tensor in_turn = aten::remainder(k, n);
  const Tensor to_quarter_turn = n - 4 * aten::minimum(in_turn, n - in_turn);
  return aten::sin(convert(to_quarter_turn, DType::Float64) / n * (std::numbers::pi / 2));
}

/// `exp(-2 pi i k / n)` for each int64 `k`.
SplitComplex roots_of_unity(const Tensor& k, Dim n, DType dtype) {
  return {convert(cosine_of_turns(k, n), dtype), convert(cosine_of_turns(4 * k + n, 4 * n), dtype)};
}

/// The matrix of `exp(-2 pi i row column / n)`.
SplitComplex twiddles(Dim rows, Dim columns, Dim n, DType dtype) {
  return roots_of_unity(positions({rows, columns}, 0) * prims::iota(columns), n, dtype);
}

/// The largest factor of `n` that is a radix and at most its square root, or else 1.
int64_t radix_of(int64_t n) {
  int64_t radix = kLargestRadix;
  while (n % radix != 0 || radix * radix > n) {
    --radix;
  }
  return radix;
}

SplitComplex transform_rows(const SplitComplex& x);

/// Sees each row as a matrix, transforms its columns and then its rows, and reads it transposed.
SplitComplex cooley_tukey(const SplitComplex& x, int64_t radix) {
  const DType dtype = x.real.dtype();
  const Dim batch = x.real.size(0);
  const Dim n = x.real.size(1);
  const Shape matrices = {batch, radix, n / radix};
  const SplitComplex short_transform =
      each_part(twiddles(radix, radix, radix, dtype),
                [&](const Tensor& part) { return broadcast_to(part, {batch, radix, radix}); });
  const SplitComplex columns_done = multiply(prims::matmul, short_transform, reshaped(x, matrices));
  const SplitComplex turned =
      multiply(aten::mul, columns_done, twiddles(radix, n / radix, n, dtype));
  const SplitComplex rows_done = transform_rows(reshaped(turned, {batch * radix, n / radix}));
  return reshaped(moved(reshaped(rows_done, matrices), 1, 2), {batch, n});
}

/// Since `2jk = j^2 + k^2 - (k - j)^2`, the transform is a convolution with a chirp. That is a
/// product of transforms, of any length that keeps its two ends apart.
SplitComplex bluestein(const SplitComplex& x) {
  const int64_t n = x.real.size(1).value();
  const auto length = static_cast<int64_t>(std::bit_ceil<std::uint64_t>(2 * n - 1));
  const Tensor j = positions({1, length}, 1);
  const Tensor lag = aten::minimum(j, length - j);
  const Tensor phase = aten::remainder(lag * lag, 2 * n);
  const DType dtype = x.real.dtype();
  const auto first_n = [&](const Tensor& part) { return aten::narrow(part, 1, 0, n); };
  const SplitComplex chirp = roots_of_unity(first_n(phase), 2 * n, dtype);
  const SplitComplex kernel =
      each_part(roots_of_unity(-phase, 2 * n, dtype),
                [&](const Tensor& part) { return aten::where(lag < n, part / length, 0); });
  const SplitComplex signal = each_part(multiply(aten::mul, x, chirp), [&](const Tensor& part) {
    return aten::constant_pad_nd(part, {0, length - n});
  });
  const SplitComplex spectrum = multiply(aten::mul, transform_rows(signal), transform_rows(kernel));
  return multiply(aten::mul, each_part(inverse_fourier_transform(spectrum, 1), first_n), chirp);
}

SplitComplex transform_rows(const SplitComplex& x) {
  const Dim n = x.real.size(1);
  if (known(n == 1)) {
    return x;
  }
  // A symbolic length has no factors. It is only analysed, since a run has concrete sizes.
  const int64_t radix = n.is_concrete() ? radix_of(n.value()) : 1;
  if (!n.is_concrete() || n <= (radix > 1 ? kLargestRadix : kLongestProduct)) {
    return multiply(prims::matmul, x, twiddles(n, n, n, x.real.dtype()));
  }
  return radix > 1 ? cooley_tukey(x, radix) : bluestein(x);
}

}  // namespace

SplitComplex fourier_transform(const SplitComplex& x, int64_t dim) {
  const SplitComplex rows = moved(x, dim, -1);
  const Shape& sizes = rows.real.sizes();
  const SplitComplex result =
      transform_rows(reshaped(rows, {product(subshape(sizes, 0, -1)), sizes.back()}));
  return moved(reshaped(result, sizes), -1, dim);
}

SplitComplex inverse_fourier_transform(const SplitComplex& x, int64_t dim) {
  return swapped(fourier_transform(swapped(x), dim));
}

}  // namespace primref::refs
