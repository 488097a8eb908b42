// Max pooling whose windows start at pseudo-random steps, which differ from channel to channel.

#include "refs/spatial/maxima.hpp"

namespace primref::refs {
namespace {

/// The `[..., count, kernel]` positions of the windows, for `sample` in [0, 1) of shape `[..., 1]`.
/// Each step rounds to the dtype of `sample`, as in eager, because that decides where windows fall.
Tensor fractional_positions(const Tensor& sample, Dim size, int64_t kernel, Dim count) {
  const DType dtype = sample.dtype();
  const Dim last = size - kernel;
  const Tensor step = convert(last, dtype) / convert(max(count - 1, 1), dtype);
  const Tensor index = prims::iota(count);
  const Tensor start = convert((convert(index, dtype) + sample) * step, DType::Int64) -
                       convert(sample * step, DType::Int64);
  const Tensor inside = aten::maximum(aten::minimum(start, last), 0);
  return aten::unsqueeze(aten::where(index == count - 1, last, inside), -1) + prims::iota(kernel);
}

template <int64_t kDims>
tuple<Tensor, Tensor> fractional_max_pool(const Tensor& self, const Shape& kernel_size,
                                          const Shape& output_size, const Tensor& random_samples) {
  check_image("self", self, kDims);
  check_sizes("kernel_size", kernel_size, kDims, 1);
  check_sizes("output_size", output_size, kDims, 0);
  check_dtype("random_samples", random_samples, {self.dtype()});
  check_rank("random_samples", random_samples, 3);
  const Shape channels = subshape(self.sizes(), 0, -kDims);
  const Dim batch = channels.size() == 2 ? channels.front() : 1;
  check(random_samples.size(0) >= batch, "random_samples {} must cover the batch of self {}",
        random_samples, self);
  check_shape("random_samples", random_samples, {random_samples.size(0), channels.back(), kDims});
  const Tensor samples =
      aten::reshape(aten::narrow(random_samples, 0, 0, batch), concat(channels, {kDims}));

  Tensors positions;
  for (int64_t d = 0; d < kDims; ++d) {
    // In two dimensions the width's sample comes first, and eager allows one window more.
    const Tensor sample = aten::narrow(samples, -1, kDims == 2 ? 1 - d : d, 1);
    const Dim size = self.size(d - kDims);
    check(output_size[d] + kernel_size[d] <= size + (kDims == 2 ? 1 : 0),
          "output_size {} and kernel_size {} are too large for self {}", output_size, kernel_size,
          self);
    positions.push_back(fractional_positions(sample, size, kernel_size[d].value(), output_size[d]));
  }
  return window_maxima(self, gather_at(self, spread_windows(positions, self.rank())), positions,
                       false);
}

template <int64_t kDims>
Tensor fractional_max_pool_backward(const Tensor& grad_output, const Tensor& self,
                                    const Shape& /*kernel_size*/, const Shape& output_size,
                                    const Tensor& indices) {
  check_sizes("output_size", output_size, kDims, 0);
  return maxima_gradient(grad_output, self, indices, output_size, false);
}

template <bool kBackward>
Values fractional_inputs(Draw& draw, int64_t dims) {
  const Shape channels = draw_channels(draw);
  const Ints kernel = draw_list(draw, dims, 1, 3);
  const Shape output_size = to_shape(draw_list(draw, dims, 1, 4));
  Shape sizes = channels;
  for (int64_t d = 0; d < dims; ++d) {
    sizes.push_back(output_size[d] + kernel[d] + draw.size(0));
  }
  const Tensor self = draw.tensor(sizes);
  if (kBackward) {
    const auto [grad, indices] = draw_maxima_gradient(draw, self, output_size);
    return {grad, self, kernel, output_size, indices};
  }
  const Dim batch = channels.size() == 2 ? channels.front() : 1;
  return {self, kernel, output_size, draw.tensor({batch, channels.back(), dims}, kUnitInterval)};
}

template <int64_t kDims>
void def_fractional_pool(Library& library) {
  library
      .def(schema_in_dimensions(
               kDims,
               "fractional_max_pool#d(Tensor self, int[#] kernel_size, int[#] output_size, "
               "Tensor random_samples) -> (Tensor, Tensor)"),
           fractional_max_pool<kDims>)
      .dtypes(kFloating)
      .out("output", {"output", "indices"})
      .inputs(in_dimensions(kDims, fractional_inputs<false>));
  library
      .def(
          schema_in_dimensions(kDims,
                               "fractional_max_pool#d_backward(Tensor grad_output, Tensor self, "
                               "int[#] kernel_size, int[#] output_size, Tensor indices) -> Tensor"),
          fractional_max_pool_backward<kDims>)
      .dtypes(kFloating)
      .out("grad_input", {"grad_input"})
      .inputs(in_dimensions(kDims, fractional_inputs<true>));
}

}  // namespace

void register_fractional_pooling(Library& library) {
  def_fractional_pool<2>(library);
  def_fractional_pool<3>(library);
}

}  // namespace primref::refs
