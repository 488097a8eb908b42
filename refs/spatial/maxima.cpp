#include "refs/spatial/maxima.hpp"

#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

/// Larger than any index, and small enough that one for each dimension can be added up.
constexpr int64_t kNowhere = int64_t{1} << 60;

/// The row-major index of each tap. Padding before the image is nowhere. Padding after it needs no
/// mark: where it ties with the maximum, so does an earlier tap.
Tensor tap_indices(const Tensor& self, const Tensors& positions) {
  const int64_t dims = std::ssize(positions);
  const Shape sizes = spatial_sizes(self, dims);
  const Tensors spread = spread_windows(positions, self.rank());
  Tensor indices;
  for (int64_t d = 0; d < dims; ++d) {
    const Tensor part =
        aten::where(spread[d] < 0, kNowhere, spread[d] * product(subshape(sizes, d + 1)));
    indices = d == 0 ? part : indices + part;
  }
  return indices;
}

}  // namespace

tuple<Tensor, Tensor> window_maxima(const Tensor& self, const Tensor& windows,
                                    const Tensors& positions, bool channels_last) {
  const int64_t dims = std::ssize(positions);
  const Tensor maxima = reduce_taps(prims::amax, windows, dims);
  const Tensor repeated =
      prims::broadcast_in_dim(maxima, windows.sizes(), dim_range(0, self.rank()));
  const Tensor taps = tap_indices(self, positions);
  // The least rank wins. A NaN's rank is negative, and falls as its index grows.
  const Tensor ranks =
      aten::where(windows == repeated, taps, aten::where(windows != windows, ~taps, kNowhere));
  const Tensor best = reduce_taps(prims::amin, ranks, dims);
  return {finish_image(maxima, self.dtype(), channels_last),
          finish_image(aten::where(best < 0, ~best, best), DType::Int64, channels_last)};
}

Tensor scatter_to_indices(const Tensor& values, const Tensor& indices, const Shape& sizes,
                          string_view combine) {
  check_shape("indices", indices, values.sizes());
  check_dtype("indices", indices, {DType::Int64});
  const int64_t dims = std::ssize(sizes);
  const Shape channels = subshape(values.sizes(), 0, -dims);
  const Tensor flat = prims::full(concat(channels, {product(sizes)}), 0, values.dtype());
  scatter_along(flat, -1, aten::flatten(indices, -dims, -1), aten::flatten(values, -dims, -1),
                combine);
  return prims::reshape(flat, concat(channels, sizes));
}

Tensor maxima_gradient(const Tensor& grad_output, const Tensor& self, const Tensor& indices,
                       const Shape& pooled, bool channels_last) {
  const int64_t dims = std::ssize(pooled);
  check_image("self", self, dims);
  check_gradient(grad_output, with_spatial_sizes(self, pooled), self.dtype());
  const Tensor sums =
      scatter_to_indices(widen(grad_output), indices, spatial_sizes(self, dims), "sum");
  return finish_image(sums, self.dtype(), channels_last);
}

std::pair<Tensor, Tensor> draw_maxima_gradient(Draw& draw, const Tensor& self,
                                               const Shape& pooled) {
  const Shape sizes = with_spatial_sizes(self, pooled);
  return {draw.tensor(sizes),
          draw.indices(sizes, product(spatial_sizes(self, std::ssize(pooled))))};
}

}  // namespace primref::refs
