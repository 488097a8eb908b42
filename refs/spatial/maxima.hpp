// What the kinds of max pooling share: finding each window's maximum, and sending gradients there.
#pragma once

#include "refs/spatial/windows.hpp"

namespace primref::refs {

/// The maxima of `windows`, which shows `self` as `[..., windows..., taps...]`, and their row-major
/// indices within a channel. `positions` has `[..., windows, taps]` for each spatial dimension.
/// The first of equal maxima counts, but the last NaN.
tuple<Tensor, Tensor> window_maxima(const Tensor& self, const Tensor& windows,
                                    const Tensors& positions, bool channels_last);

/// Zeros of the spatial `sizes`, with `values` joined in at the row-major `indices` of each
/// channel. An index outside the channel is skipped.
Tensor scatter_to_indices(const Tensor& values, const Tensor& indices, const Shape& sizes,
                          string_view combine);

/// The gradient of `self`, for max pooling to the spatial sizes `pooled`.
Tensor maxima_gradient(const Tensor& grad_output, const Tensor& self, const Tensor& indices,
                       const Shape& pooled, bool channels_last);

/// For input rules: the `grad_output` and `indices` of pooling `self` to the sizes `pooled`.
std::pair<Tensor, Tensor> draw_maxima_gradient(Draw& draw, const Tensor& self, const Shape& pooled);

}  // namespace primref::refs
