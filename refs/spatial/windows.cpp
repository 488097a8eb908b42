#include "refs/spatial/windows.hpp"

namespace primref::refs {

Window Window::checked(int64_t dims, const Window& given) {
  return {per_dimension("kernel_size", given.kernel, dims, 1),
          per_dimension("stride", given.stride, dims, 1),
          per_dimension("padding", given.padding, dims, 0),
          per_dimension("dilation", given.dilation, dims, 1), given.ceil_mode};
}

Window Window::for_pooling(int64_t dims, Window given) {
  if (given.stride.empty()) {
    given.stride = given.kernel;
  }
  Window window = checked(dims, given);
  for (int64_t d = 0; d < dims; ++d) {
    check(window.padding[d] <= window.kernel[d] / 2,
          "padding {} must be at most half of kernel_size {}", window.padding, window.kernel);
  }
  return window;
}

Window Window::draw(Draw& draw, int64_t dims, bool dilated) {
  Window window = {draw_list(draw, dims, 1, 3),
                   draw_list(draw, dims, 1, 3),
                   {},
                   draw_list(draw, dims, 1, dilated ? 2 : 1),
                   draw.flag()};
  for (const int64_t size : window.kernel) {
    window.padding.push_back(draw.integer(0, size / 2));
  }
  return window;
}

Shape Window::draw_sizes(Draw& draw) const {
  Shape sizes;
  for (int64_t d = 0; d < dims(); ++d) {
    sizes.push_back(reach(d) + draw.size(0));
  }
  return sizes;
}

Shape Window::counts(const Shape& sizes) const {
  Shape counts;
  for (int64_t d = 0; d < dims(); ++d) {
    const Dim room = sizes[d] + Dim(padding[d]) * 2 - reach(d);
    // Even in ceil mode, no window starts after the image.
    const Dim steps = ceil_mode
                          ? min(ceil_div(room, stride[d]), (sizes[d] + padding[d] - 1) / stride[d])
                          : room / stride[d];
    check(steps >= 0, "kernel_size {} with dilation {} does not fit in sizes {} with padding {}",
          kernel, dilation, sizes, padding);
    counts.push_back(steps + 1);
  }
  return counts;
}

Tensors Window::positions(const Shape& sizes) const {
  const Shape windows = counts(sizes);
  Tensors positions;
  for (int64_t d = 0; d < dims(); ++d) {
    const Tensor start = prims::iota(windows[d]) * stride[d] - padding[d];
    positions.push_back(along(start, 0, 2) + prims::iota(kernel[d]) * dilation[d]);
  }
  return positions;
}

Tensor Window::view(const Tensor& x, const Scalar& fill) const {
  const Shape sizes = spatial_sizes(x, dims());
  const Shape windows = counts(sizes);
  Shape amounts;
  for (int64_t d = dims(); d-- > 0;) {
    const Dim end = (windows[d] - 1) * stride[d] + reach(d) - padding[d];
    amounts.emplace_back(padding[d]);
    amounts.push_back(ceil_mode || padding[d] > 0 ? max(end - sizes[d], 0) : 0);
  }
  const bool fits = known_equal(amounts, Shape(amounts.size(), 0));
  Tensor view = fits ? x : aten::constant_pad_nd(x, amounts, fill);
  for (int64_t d = 0; d < dims(); ++d) {
    const int64_t dim = x.rank() - dims() + d;
    view = prims::slice(prims::window(view, dim, reach(d), stride[d]), dim, 0, windows[d], 1);
    view = prims::slice(view, view.rank() - 1, 0, kernel[d], dilation[d]);
  }
  return view;
}

Tensors spread_windows(const Tensors& positions, int64_t rank) {
  const int64_t dims = std::ssize(positions);
  Tensors spread;
  for (int64_t d = 0; d < dims; ++d) {
    Ints places = dim_range(0, positions[d].rank() - 2);
    places.insert(places.end(), {rank - dims + d, rank + d});
    Shape sizes(rank + dims, 1);
    for (std::size_t i = 0; i < places.size(); ++i) {
      sizes[places[i]] = positions[d].sizes()[i];
    }
    spread.push_back(prims::broadcast_in_dim(positions[d], sizes, places));
  }
  return spread;
}

Tensor reduce_taps(const prims::Reduction& reduction, const Tensor& windows, int64_t dims) {
  const Ints taps = dim_range(windows.rank() - dims, windows.rank());
  return prims::squeeze(reduction(windows, taps), taps);
}

}  // namespace primref::refs
