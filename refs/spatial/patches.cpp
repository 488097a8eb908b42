// `im2col`, which lays each window of an image out as a column, and its transpose `col2im`.

#include <algorithm>

#include "refs/spatial/windows.hpp"

namespace primref::refs {
namespace {

constexpr int64_t kDims = 2;
constexpr DTypeSet kPatchDTypes = kInexact | kBool;

/// `channels` is `[N, C]` or `[C]`. The result is `[N, C * taps, windows]`, or that without `N`.
Shape column_sizes(Shape channels, const Window& window, const Shape& sizes) {
  channels.back() *= product(to_shape(window.kernel));
  return concat(channels, {product(window.counts(sizes))});
}

/// Turns `[..., windows..., taps...]` into `[..., taps..., windows...]`, and back.
Tensor swap_windows_and_taps(const Tensor& x) {
  return aten::transpose(aten::transpose(x, -4, -2), -3, -1);
}

Tensor im2col(const Tensor& self, const Ints& kernel_size, const Ints& dilation,
              const Ints& padding, const Ints& stride) {
  const Window window = Window::checked(kDims, {kernel_size, stride, padding, dilation});
  check_image("self", self, kDims);
  const Tensor patches = swap_windows_and_taps(window.view(self, 0));
  return prims::reshape(
      aten::clone(patches, MemoryFormat::Contiguous),
      column_sizes(subshape(self.sizes(), 0, -kDims), window, spatial_sizes(self, kDims)));
}

Tensor col2im(const Tensor& self, const Shape& output_size, const Ints& kernel_size,
              const Ints& dilation, const Ints& padding, const Ints& stride) {
  const Window window = Window::checked(kDims, {kernel_size, stride, padding, dilation});
  check_image("self", self, 1);
  check_sizes("output_size", output_size, kDims, 0);
  const Shape kernel = to_shape(window.kernel);
  check(self.size(-2) % product(kernel) == 0,
        "the columns of self {} must hold a whole number of kernels of size {}", self, kernel);
  const Shape channels = concat(subshape(self.sizes(), 0, -2), {self.size(-2) / product(kernel)});
  check_shape("self", self, column_sizes(channels, window, output_size));

  const Tensor patches =
      aten::reshape(widen(self), concat(concat(channels, kernel), window.counts(output_size)));
  const Tensor image = prims::full(concat(channels, output_size), 0, patches.dtype());
  Tensors positions = spread_windows(window.positions(output_size), image.rank());
  std::ranges::transform(positions, positions.begin(), swap_windows_and_taps);
  add_at(image, positions, patches);
  return finish(image, self.dtype());
}

template <bool kFromColumns>
Values patch_inputs(Draw& draw) {
  Window window = Window::draw(draw, kDims, true);
  window.ceil_mode = false;
  const Shape channels = draw_channels(draw);
  const Shape sizes = window.draw_sizes(draw);
  Values arguments = kFromColumns
                         ? Values{draw.tensor(column_sizes(channels, window, sizes)), sizes}
                         : Values{draw.tensor(concat(channels, sizes))};
  arguments.insert(arguments.end(),
                   {window.kernel, window.dilation, window.padding, window.stride});
  return arguments;
}

}  // namespace

void register_patches(Library& library) {
  library
      .def(
          "im2col(Tensor self, int[2] kernel_size, int[2] dilation, int[2] padding, "
          "int[2] stride) -> Tensor",
          im2col)
      .dtypes(kPatchDTypes)
      .out()
      .inputs(patch_inputs<false>);
  library
      .def(
          "col2im(Tensor self, SymInt[2] output_size, int[2] kernel_size, int[2] dilation, "
          "int[2] padding, int[2] stride) -> Tensor",
          col2im)
      .dtypes(kPatchDTypes)
      .out()
      .inputs(patch_inputs<true>);
}

}  // namespace primref::refs
