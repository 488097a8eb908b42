// The complex-to-complex, real-to-complex and complex-to-real transforms.

#include <algorithm>

#include "primref/ops/fft.hpp"
#include "refs/fft/fast_transform.hpp"
#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

/// `dims` from the largest of `strides` to the smallest.
Ints outermost_first(Ints dims, const Strides& strides) {
  if (is_concrete(strides)) {
    std::ranges::stable_sort(dims, std::greater{},
                             [&](int64_t dim) { return strides[dim].value(); });
  }
  return dims;
}

/// Eager's result has the transformed dimensions innermost, as listed, and the others in the order
/// that they have in the input.
Strides result_strides(const Shape& sizes, const Strides& input_strides, const Ints& dims) {
  Ints order = dim_range(0, std::ssize(sizes));
  std::erase_if(order, [&](int64_t dim) { return std::ranges::contains(dims, dim); });
  order = outermost_first(order, input_strides);
  order.insert(order.end(), dims.begin(), dims.end());
  return strides_in_order(sizes, order);
}

Ints checked_dims(const Tensor& self, const Ints& dim) {
  check(!dim.empty(), "at least one dimension must be transformed");
  for (const int64_t d : dim) {
    check(self.size(d) > 0, "dimension {} of {} has no points to transform", d, self);
  }
  return wrap_dims(dim, self.rank());
}

/// `x` divided as `normalization` says, for a transform over `dims` of a signal of shape `sizes`.
Tensor normalised(const Tensor& x, int64_t normalization, const Shape& sizes, const Ints& dims) {
  check(normalization >= aten::kFftUnscaled && normalization <= aten::kFftByN,
        "normalization must be 0, 1 or 2, but is {}", normalization);
  if (normalization == aten::kFftUnscaled) {
    return x;
  }
  Dim count = 1;
  for (const int64_t dim : dims) {
    count *= sizes[dim];
  }
  const Tensor n = convert(count, DType::Float64);
  return x / (normalization == aten::kFftByN ? n : aten::sqrt(n));
}

SplitComplex transform(SplitComplex x, const Ints& dims, bool forward) {
  for (const int64_t dim : dims) {
    x = forward ? fourier_transform(x, dim) : inverse_fourier_transform(x, dim);
  }
  return x;
}

/// `x`, the transform of `self`, normalised and in eager's layout. `dims` go from outer to inner.
Tensor complex_result(const SplitComplex& x, const Tensor& self, const Ints& dims,
                      int64_t normalization) {
  const Shape& sizes = x.real.sizes();
  const Tensor result = prims::empty_strided(sizes, result_strides(sizes, self.strides(), dims),
                                             complex_dtype(self.dtype()));
  prims::copy_to(aten::real(result), normalised(x.real, normalization, self.sizes(), dims));
  prims::copy_to(aten::imag(result), normalised(x.imag, normalization, self.sizes(), dims));
  return result;
}

Tensor fft_c2c(const Tensor& self, const Ints& dim, int64_t normalization, bool forward) {
  if (dim.empty()) {
    return aten::clone(self);
  }
  const Ints dims = outermost_first(checked_dims(self, dim), self.strides());
  return complex_result(transform({aten::real(self), aten::imag(self)}, dims, forward), self, dims,
                        normalization);
}

/// The second half of the last of `dim` mirrors the first, and `onesided` leaves it out.
Tensor fft_r2c(const Tensor& self, const Ints& dim, int64_t normalization, bool onesided) {
  Ints dims = checked_dims(self, dim);
  const int64_t last = dims.back();
  dims.pop_back();
  const SplitComplex whole =
      fourier_transform({self, aten::zeros(self.sizes(), self.dtype())}, last);
  const Dim kept = onesided ? self.size(last) / 2 + 1 : self.size(last);
  const SplitComplex x =
      transform({aten::narrow(whole.real, last, 0, kept), aten::narrow(whole.imag, last, 0, kept)},
                dims, true);
  dims = outermost_first(dims, self.strides());
  dims.push_back(last);
  return complex_result(x, self, dims, normalization);
}

/// The whole spectrum of a real signal of `n` points, from its first half. A frequency that is its
/// own mirror image is real.
SplitComplex mirrored(const SplitComplex& half, int64_t dim, Dim n) {
  const Tensor k = along(prims::iota(n), dim, half.real.rank());
  const Tensor source = broadcast_to(aten::minimum(k, n - k), with_size(half.real.sizes(), dim, n));
  const Tensor imag = gather_along(half.imag, dim, source);
  return {gather_along(half.real, dim, source),
          aten::where(2 * k > n, -imag, aten::where((k == 0) | (2 * k == n), 0, imag))};
}

Tensor fft_c2r(const Tensor& self, const Ints& dim, int64_t normalization, Dim last_dim_size) {
  const Ints dims = checked_dims(self, dim);
  const int64_t last = dims.back();
  check(assume(last_dim_size > 0) && assume(last_dim_size / 2 < self.size(last)),
        "dimension {} of {} is not the half spectrum of {} points", last, self, last_dim_size);
  if (dims.size() > 1) {
    const Tensor lines = aten::fft_c2c(self, {dims.begin(), dims.end() - 1}, normalization, false);
    return aten::fft_c2r(lines, {last}, normalization, last_dim_size);
  }
  const SplitComplex spectrum = mirrored({aten::real(self), aten::imag(self)}, last, last_dim_size);
  const Tensor signal = inverse_fourier_transform(spectrum, last).real;
  return with_strides(normalised(signal, normalization, signal.sizes(), dims),
                      result_strides(signal.sizes(), self.strides(), dims));
}

Values transform_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1, 3, 1), {.lowest = -100, .highest = 100});
  Ints dims = draw.permutation(x.rank());
  dims.resize(draw.integer(1, x.rank()));
  return {x, dims, draw.integer(0, 2), draw.flag()};
}

Values c2r_inputs(Draw& draw) {
  Values arguments = transform_inputs(draw);
  const Dim half = arguments[0].tensor().size(arguments[1].to<Ints>().back());
  arguments.back() = max(2 * half - draw.integer(1, 2), 1);
  return arguments;
}

}  // namespace

void register_fourier_transforms(Library& library) {
  library
      .def("_fft_c2c(Tensor self, SymInt[] dim, int normalization, bool forward) -> Tensor",
           fft_c2c)
      .dtypes(kComplex)
      .out()
      .out_dtype(OutDType::SafeCast)
      .inputs(transform_inputs);
  library
      .def("_fft_r2c(Tensor self, int[] dim, int normalization, bool onesided) -> Tensor", fft_r2c)
      .dtypes(kFourierReals)
      .out()
      .out_dtype(OutDType::SafeCast)
      .inputs(transform_inputs);
  library
      .def("_fft_c2r(Tensor self, int[] dim, int normalization, SymInt last_dim_size) -> Tensor",
           fft_c2r)
      .dtypes(kComplex)
      .out()
      .out_dtype(OutDType::SafeCast)
      .inputs(c2r_inputs);
}

}  // namespace primref::refs
