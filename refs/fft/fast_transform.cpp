// Cooley and Tukey's method splits a length into factors, and the short transforms are matrix
// products. Bluestein's method turns a length without a small factor into one that has them.
// Signals are the columns of a matrix, so that every step works on long rows.

#include "refs/fft/fast_transform.hpp"

#include <bit>
#include <numbers>

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

constexpr int64_t kLargestRadix = 16;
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

SplitComplex operator*(const SplitComplex& a, const SplitComplex& b) {
  return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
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

/// The largest radix that divides `n` and is at most its square root. Failing that, the least
/// factor that one product can take, or else 1.
int64_t radix_of(int64_t n) {
  int64_t radix = kLargestRadix;
  while (n % radix != 0 || radix * radix > n) {
    --radix;
  }
  for (int64_t factor = kLargestRadix + 1;
       radix == 1 && factor * factor <= n && factor <= kLongestProduct; ++factor) {
    radix = n % factor == 0 ? factor : 1;
  }
  return radix;
}

/// The transform by its definition, as one real matrix product.
SplitComplex by_definition(const SplitComplex& x) {
  const Dim n = x.real.size(0);
  const auto [cosines, sines] = twiddles(n, n, n, x.real.dtype());
  const Tensor matrix =
      prims::cat({prims::cat({cosines, -sines}, 1), prims::cat({sines, cosines}, 1)}, 0);
  const Tensor parts = prims::matmul(matrix, prims::cat({x.real, x.imag}, 0));
  return {aten::narrow(parts, 0, 0, n), aten::narrow(parts, 0, n, n)};
}

SplitComplex transform_columns(const SplitComplex& x);

/// Sees each signal as a matrix of `radix` rows, and transforms its columns and then its rows.
/// Transposing it in between leaves the result in order.
SplitComplex cooley_tukey(const SplitComplex& x, int64_t radix) {
  const Dim n = x.real.size(0);
  const Dim batch = x.real.size(1);
  const Dim rest = n / radix;
  const SplitComplex half_done = by_definition(reshaped(x, {radix, rest * batch}));
  const SplitComplex turned = reshaped(half_done, {radix, rest, batch}) *
                              reshaped(twiddles(radix, rest, n, x.real.dtype()), {radix, rest, 1});
  return reshaped(transform_columns(reshaped(moved(turned, 0, 1), {rest, radix * batch})),
                  {n, batch});
}

/// Since `2jk = j^2 + k^2 - (k - j)^2`, the transform is a convolution with a chirp. That is a
/// product of transforms, of any length that keeps its two ends apart.
SplitComplex bluestein(const SplitComplex& x) {
  const int64_t n = x.real.size(0).value();
  const auto length = static_cast<int64_t>(std::bit_ceil<std::uint64_t>(2 * n - 1));
  const Tensor j = positions({length, 1}, 0);
  const Tensor lag = aten::minimum(j, length - j);
  const Tensor phase = aten::remainder(lag * lag, 2 * n);
  const DType dtype = x.real.dtype();
  const auto first_n = [&](const Tensor& part) { return aten::narrow(part, 0, 0, n); };
  const SplitComplex chirp = roots_of_unity(first_n(phase), 2 * n, dtype);
  const SplitComplex kernel =
      each_part(roots_of_unity(-phase, 2 * n, dtype),
                [&](const Tensor& part) { return aten::where(lag < n, part / length, 0); });
  const SplitComplex signal = each_part(x * chirp, [&](const Tensor& part) {
    return aten::constant_pad_nd(part, {0, 0, 0, length - n});
  });
  const SplitComplex spectrum = transform_columns(signal) * transform_columns(kernel);
  return each_part(inverse_fourier_transform(spectrum, 0), first_n) * chirp;
}

SplitComplex transform_columns(const SplitComplex& x) {
  const Dim n = x.real.size(0);
  if (known(n == 1)) {
    return x;
  }
  // A symbolic length has no factors. It is only analysed, since a run has concrete sizes.
  const int64_t radix = n.is_concrete() ? radix_of(n.value()) : 1;
  if (!n.is_concrete() || n <= (radix > 1 ? kLargestRadix : kLongestProduct)) {
    return by_definition(x);
  }
  return radix > 1 ? cooley_tukey(x, radix) : bluestein(x);
}

}  // namespace

SplitComplex fourier_transform(const SplitComplex& x, int64_t dim) {
  const SplitComplex columns = moved(x, dim, 0);
  const Shape& sizes = columns.real.sizes();
  const SplitComplex result =
      transform_columns(reshaped(columns, {sizes.front(), product(subshape(sizes, 1))}));
  return moved(reshaped(result, sizes), 0, dim);
}

SplitComplex inverse_fourier_transform(const SplitComplex& x, int64_t dim) {
  return swapped(fourier_transform(swapped(x), dim));
}

}  // namespace primref::refs
