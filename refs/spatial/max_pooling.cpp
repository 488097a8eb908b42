// Max pooling with a sliding window, and unpooling.

#include "refs/spatial/maxima.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

constexpr DTypeSet kOrderedNumbers = kInteger | kFloating;

/// Eager mistakes such a volume for a channels-last batch of images, and refuses it.
void check_volume_layout(string_view name, const Tensor& x, int64_t dims) {
  check(dims != 3 || !has_channels_last(x, 2),
        "{} is {} with strides {}, which needs a batch dimension or a contiguous copy", name, x,
        x.strides());
}

Tensor padded_windows(const Tensor& self, const Window& window) {
  check_image("self", self, window.dims());
  check_volume_layout("self", self, window.dims());
  return window.view(self, is_floating(self.dtype()) ? Scalar(-kInfinity)
                                                     : Scalar(integer_limits(self.dtype()).lowest));
}

template <int64_t kDims>
Tensor max_pool(const Tensor& self, const Ints& kernel_size, const Ints& stride,
                const Ints& padding, const Ints& dilation, bool ceil_mode) {
  const Window window =
      Window::for_pooling(kDims, {kernel_size, stride, padding, dilation, ceil_mode});
  return finish_image(reduce_taps(prims::amax, padded_windows(self, window), kDims), self.dtype(),
                      kDims > 1 && has_channels_last(self, kDims));
}

template <int64_t kDims>
tuple<Tensor, Tensor> max_pool_with_indices(const Tensor& self, const Ints& kernel_size,
                                            const Ints& stride, const Ints& padding,
                                            const Ints& dilation, bool ceil_mode) {
  const Window window =
      Window::for_pooling(kDims, {kernel_size, stride, padding, dilation, ceil_mode});
  const Tensor windows = padded_windows(self, window);
  return window_maxima(self, windows, window.positions(spatial_sizes(self, kDims)),
                       has_channels_last(self, kDims));
}

template <int64_t kDims>
Tensor max_pool_with_indices_backward(const Tensor& grad_output, const Tensor& self,
                                      const Ints& kernel_size, const Ints& stride,
                                      const Ints& padding, const Ints& dilation, bool ceil_mode,
                                      const Tensor& indices) {
  const Window window =
      Window::for_pooling(kDims, {kernel_size, stride, padding, dilation, ceil_mode});
  check_image("self", self, kDims);
  check_volume_layout("grad_output", grad_output, kDims);
  return maxima_gradient(grad_output, self, indices, window.counts(spatial_sizes(self, kDims)),
                         has_channels_last(self, kDims));
}

Tensor max_pool2d_backward(const Tensor& grad_output, const Tensor& self, const Ints& kernel_size,
                           const Ints& stride, const Ints& padding, const Ints& dilation,
                           bool ceil_mode) {
  const auto [maxima, indices] =
      max_pool_with_indices<2>(self, kernel_size, stride, padding, dilation, ceil_mode);
  return maxima_gradient(grad_output, self, indices, spatial_sizes(maxima, 2),
                         has_channels_last(self, 2));
}

/// Of several values with one index, the last stays.
Tensor max_unpool(int64_t dims, const Tensor& self, const Tensor& indices,
                  const Shape& output_size) {
  check_image("self", self, dims);
  check_sizes("output_size", output_size, dims, 0);
  check_dtype("indices", indices, {DType::Int64});
  const Tensor places = checked_index(indices, product(output_size));
  return finish_image(scatter_to_indices(self, places, output_size, "replace"), self.dtype(),
                      dims == 2 && has_channels_last(self, dims));
}

Tensor max_unpool2d(const Tensor& self, const Tensor& indices, const Shape& output_size) {
  return max_unpool(2, self, indices, output_size);
}

Tensor max_unpool3d(const Tensor& self, const Tensor& indices, const Shape& output_size,
                    const Shape& stride, const Shape& padding) {
  check_sizes("stride", stride, 3, 1);
  check(padding.size() == 3, "padding must have 3 entries, but is {}", padding);
  return max_unpool(3, self, indices, output_size);
}

Values pooling_arguments(Draw& draw, const Window& window) {
  const Shape channels = draw_channels(draw, window.dims() < 3);
  return {draw.tensor(concat(channels, window.draw_sizes(draw))),
          window.kernel,
          window.stride,
          window.padding,
          window.dilation,
          window.ceil_mode};
}

Values max_pool_inputs(Draw& draw, int64_t dims) {
  return pooling_arguments(draw, Window::draw(draw, dims, true));
}

template <bool kWithIndices>
Values backward_inputs(Draw& draw, int64_t dims) {
  const Window window = Window::draw(draw, dims, true);
  Values arguments = pooling_arguments(draw, window);
  const Tensor self = arguments.front().tensor();
  const auto [grad, indices] =
      draw_maxima_gradient(draw, self, window.counts(spatial_sizes(self, dims)));
  arguments.insert(arguments.begin(), grad);
  if (kWithIndices) {
    arguments.emplace_back(indices);
  }
  return arguments;
}

Values unpool_inputs(Draw& draw, int64_t dims) {
  const Shape channels = draw_channels(draw);
  const Shape output_size = draw_sizes(draw, dims);
  const Shape sizes = concat(channels, to_shape(draw_list(draw, dims, 1, 3)));
  Values arguments = {draw.tensor(sizes), draw.indices(sizes, product(output_size)), output_size};
  if (dims == 3) {
    arguments.insert(arguments.end(), {Ints(3, 1), Ints(3, 0)});
  }
  return arguments;
}

template <int64_t kDims>
void def_max_pool(Library& library) {
  const std::string arguments = schema_in_dimensions(
      kDims, std::string("(Tensor self, int[#] kernel_size, int[#] stride=[], ") +
                 (kDims == 1 ? "int[1] padding=[0], int[1] dilation=[1]"
                             : "int[#] padding=0, int[#] dilation=1") +
                 ", bool ceil_mode=False)");
  const std::string name = schema_in_dimensions(kDims, "max_pool#d");
  library.def(name + arguments + " -> Tensor", max_pool<kDims>)
      .dtypes(kOrderedNumbers)
      .inputs(in_dimensions(kDims, max_pool_inputs));
  const Definition with_indices =
      library
          .def(name + "_with_indices" + arguments + " -> (Tensor, Tensor)",
               max_pool_with_indices<kDims>)
          .dtypes(kOrderedNumbers)
          .inputs(in_dimensions(kDims, max_pool_inputs));
  if constexpr (kDims > 1) {
    with_indices.out("out", {"out", "indices"});
    library
        .def(schema_in_dimensions(
                 kDims,
                 "max_pool#d_with_indices_backward(Tensor grad_output, Tensor self, "
                 "int[#] kernel_size, int[#] stride, int[#] padding, int[#] dilation, "
                 "bool ceil_mode, Tensor indices) -> Tensor"),
             max_pool_with_indices_backward<kDims>)
        .dtypes(kFloating)
        .out("grad_input", {"grad_input"})
        .inputs(in_dimensions(kDims, backward_inputs<true>));
  }
}

}  // namespace

void register_max_pooling(Library& library) {
  def_max_pool<1>(library);
  def_max_pool<2>(library);
  def_max_pool<3>(library);
  library
      .def(
          "max_pool2d_backward(Tensor grad_output, Tensor self, int[2] kernel_size, "
          "int[2] stride=[], int[2] padding=0, int[2] dilation=1, bool ceil_mode=False) -> Tensor",
          max_pool2d_backward)
      .dtypes(kFloating)
      .out()
      .inputs(in_dimensions(2, backward_inputs<false>));
  library
      .def("max_unpool2d(Tensor self, Tensor indices, SymInt[2] output_size) -> Tensor",
           max_unpool2d)
      .dtypes(kFloating)
      .out()
      .inputs(in_dimensions(2, unpool_inputs));
  library
      .def(
          "max_unpool3d(Tensor self, Tensor indices, SymInt[3] output_size, int[3] stride, "
          "int[3] padding) -> Tensor",
          max_unpool3d)
      .dtypes(kFloating)
      .out()
      .inputs(in_dimensions(3, unpool_inputs));
}

}  // namespace primref::refs
