// A kernel that slides over an image, as in pooling and `im2col`.
#pragma once

#include "refs/spatial/images.hpp"

namespace primref::refs {

/// Tap `k` of window `i` lies at `i * stride + k * dilation - padding`.
struct Window {
  Ints kernel;
  Ints stride;
  Ints padding;
  Ints dilation;
  /// Whether a last window may hang over the padding's end.
  bool ceil_mode = false;

  /// Checks the lists, and gives each an entry for every dimension.
  static Window checked(int64_t dims, const Window& given);
  /// The same with pooling's rules: the stride defaults to the kernel, and padding is limited.
  static Window for_pooling(int64_t dims, Window given);
  /// For input rules: a window that is valid for pooling.
  static Window draw(Draw& draw, int64_t dims, bool dilated);

  int64_t dims() const { return std::ssize(kernel); }
  /// The distance that a window spans in spatial dimension `d`.
  Dim reach(int64_t d) const { return Dim(kernel[d] - 1) * dilation[d] + 1; }
  /// The number of windows along each of the spatial `sizes`. Refuses sizes that hold none.
  Shape counts(const Shape& sizes) const;
  /// For each spatial dimension, the `[windows, taps]` positions. Padding lies outside the image.
  Tensors positions(const Shape& sizes) const;
  /// `x` padded with `fill`, viewed as `[..., windows..., taps...]`.
  Tensor view(const Tensor& x, const Scalar& fill) const;
  /// For input rules: spatial sizes that hold at least one window.
  Shape draw_sizes(Draw& draw) const;
};

/// Each `[..., windows, taps]` of `positions`, placed to broadcast against the
/// `[..., windows..., taps...]` of an image that has `rank` dimensions.
Tensors spread_windows(const Tensors& positions, int64_t rank);

/// `reduction` over the taps of `[..., windows..., taps...]`.
Tensor reduce_taps(const prims::Reduction& reduction, const Tensor& windows, int64_t dims);

}  // namespace primref::refs
