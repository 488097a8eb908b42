// The grid that samples an image under an affine map.

#include "refs/spatial/images.hpp"

namespace primref::refs {
namespace {

/// The spatial part of `size`, which is the shape of a batch of images.
Shape grid_sizes(const Shape& size) {
  check(size.size() == 4 || size.size() == 5, "size must have 4 or 5 entries, but is {}", size);
  return subshape(size, 2);
}

/// `[points, dims + 1]`: the centre of each pixel, with the last dimension first, and then 1.
Tensor homogeneous_points(const Shape& sizes, bool align_corners, DType dtype) {
  Tensors coordinates;
  for (int64_t d = std::ssize(sizes); d-- > 0;) {
    const Tensor doubled = convert(positions(sizes, d) * 2, dtype);
    const Dim span = align_corners ? max(sizes[d] - 1, 1) : sizes[d];
    coordinates.push_back(doubled / span - convert(sizes[d] - 1, dtype) / span);
  }
  coordinates.push_back(aten::ones(sizes, dtype));
  return aten::flatten(aten::stack(coordinates, -1), 0, -2);
}

Tensor affine_grid_generator(const Tensor& theta, const Shape& size, bool align_corners) {
  const Shape sizes = grid_sizes(size);
  const int64_t dims = std::ssize(sizes);
  check_shape("theta", theta, {size.front(), dims, dims + 1});
  const Tensor map = aten::transpose(widen(theta), 1, 2);
  const Tensor grid = aten::matmul(homogeneous_points(sizes, align_corners, map.dtype()), map);
  return prims::reshape(finish(grid, theta.dtype()), concat(concat({size.front()}, sizes), {dims}));
}

Tensor affine_grid_generator_backward(const Tensor& grad, const Shape& size, bool align_corners) {
  const Shape sizes = grid_sizes(size);
  check_shape("grad", grad, concat(concat({size.front()}, sizes), {std::ssize(sizes)}));
  const Tensor flat = aten::flatten(widen(grad), 1, -2);
  const Tensor points = homogeneous_points(sizes, align_corners, flat.dtype());
  return aten::transpose(finish(aten::matmul(aten::t(points), flat), grad.dtype()), 1, 2);
}

template <bool kBackward>
Values affine_inputs(Draw& draw) {
  const int64_t dims = draw.integer(2, 3);
  const Shape channels = draw_channels(draw, false);
  const Shape sizes = draw_sizes(draw, dims);
  const Shape rest = kBackward ? concat(sizes, {dims}) : Shape{dims, dims + 1};
  return {draw.tensor(concat({channels.front()}, rest)), concat(channels, sizes), draw.flag()};
}

}  // namespace

void register_affine_grid(Library& library) {
  library
      .def("affine_grid_generator(Tensor theta, SymInt[] size, bool align_corners) -> Tensor",
           affine_grid_generator)
      .dtypes(kFloating)
      .out()
      .inputs(affine_inputs<false>);
  library
      .def(
          "affine_grid_generator_backward(Tensor grad, SymInt[] size, bool align_corners) "
          "-> Tensor",
          affine_grid_generator_backward)
      .dtypes(kFloating)
      .inputs(affine_inputs<true>);
}

}  // namespace primref::refs
