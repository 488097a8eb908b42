// Average pooling with a sliding window.

#include "refs/spatial/taps.hpp"
#include "refs/spatial/windows.hpp"

namespace primref::refs {
namespace {

constexpr DTypeSet kAveraged = kFloating | DTypeSet{DType::Int64};

struct Averaging {
  Window window;
  bool count_include_pad;
  optional<int64_t> divisor_override;

  /// `sums`, which has an element for each window of `self`, over the windows' divisors.
  Tensor divide(const Tensor& sums, const Tensor& self) const {
    return aten::div(sums, divisors(spatial_sizes(self, window.dims())),
                     is_exact(sums.dtype()) ? optional<string_view>("trunc") : nullopt);
  }

  /// Padding may count, but what hangs over its end in ceil mode never does.
  Tensor divisors(const Shape& sizes) const {
    if (divisor_override) {
      check(*divisor_override != 0, "divisor_override must not be 0");
      return *divisor_override;
    }
    const int64_t dims = window.dims();
    if (!window.ceil_mode && (count_include_pad || window.padding == Ints(dims, 0))) {
      return product(to_shape(window.kernel));
    }
    const Shape counts = window.counts(sizes);
    Tensor area = 1;
    for (int64_t d = 0; d < dims; ++d) {
      const int64_t margin = count_include_pad ? window.padding[d] : 0;
      const Tensor start = prims::iota(counts[d]) * window.stride[d] - window.padding[d];
      const Tensor length = aten::minimum(start + window.kernel[d], sizes[d] + margin) -
                            aten::maximum(start, -margin);
      area = area * along(length, d, dims);
    }
    return area;
  }
};

Window averaging_window(int64_t dims, const Tensor& self, const Window& given) {
  Window window = Window::for_pooling(dims, given);
  check_image("self", self, dims);
  for (int64_t d = 0; dims == 3 && d < dims; ++d) {
    // Only in three dimensions does eager refuse a kernel that fits thanks to the padding.
    check(self.size(d - dims) >= window.kernel[d], "self {} is smaller than kernel_size {}", self,
          window.kernel);
  }
  return window;
}

template <int64_t kDims>
Tensor avg_pool(const Tensor& self, const Ints& kernel_size, const Ints& stride,
                const Ints& padding, bool ceil_mode, bool count_include_pad,
                optional<int64_t> divisor_override) {
  const Averaging averaging = {
      averaging_window(kDims, self, {kernel_size, stride, padding, {1}, ceil_mode}),
      count_include_pad, divisor_override};
  const Tensor sums = reduce_taps(prims::sum, averaging.window.view(widen(self), 0), kDims);
  return finish_image(averaging.divide(sums, self), self.dtype(),
                      kDims < 3 && has_channels_last(self, kDims));
}

Tensor avg_pool1d(const Tensor& self, const Ints& kernel_size, const Ints& stride,
                  const Ints& padding, bool ceil_mode, bool count_include_pad) {
  return avg_pool<1>(self, kernel_size, stride, padding, ceil_mode, count_include_pad, nullopt);
}

template <int64_t kDims>
Tensor avg_pool_backward(const Tensor& grad_output, const Tensor& self, const Ints& kernel_size,
                         const Ints& stride, const Ints& padding, bool ceil_mode,
                         bool count_include_pad, optional<int64_t> divisor_override) {
  const Window window =
      averaging_window(kDims, self, {kernel_size, stride, padding, {1}, ceil_mode});
  const Shape sizes = spatial_sizes(self, kDims);
  check_gradient(grad_output, with_spatial_sizes(self, window.counts(sizes)), self.dtype());
  std::vector<Taps> taps;
  for (const Tensor& positions : window.positions(sizes)) {
    taps.push_back({.positions = positions});
  }
  const Tensor shares =
      Averaging{window, count_include_pad, divisor_override}.divide(widen(grad_output), self);
  return finish_image(apply_transposed_taps(shares, taps, sizes), self.dtype(),
                      kDims < 3 && has_channels_last(self, kDims));
}

template <bool kBackward>
Values avg_pool_inputs(Draw& draw, int64_t dims) {
  const Window window = Window::draw(draw, dims, false);
  const Shape channels = draw_channels(draw);
  const Shape sizes = window.draw_sizes(draw);
  Values arguments = {draw.tensor(concat(channels, sizes)),
                      window.kernel,
                      window.stride,
                      window.padding,
                      window.ceil_mode,
                      draw.flag()};
  if (dims > 1) {
    arguments.push_back(draw.maybe(draw.integer(1, 5)));
  }
  if (kBackward) {
    arguments.insert(arguments.begin(), draw.tensor(concat(channels, window.counts(sizes))));
  }
  return arguments;
}

template <int64_t kDims>
void def_avg_pool(Library& library) {
  library
      .def(schema_in_dimensions(
               kDims,
               "avg_pool#d(Tensor self, int[#] kernel_size, int[#] stride=[], int[#] padding=0, "
               "bool ceil_mode=False, bool count_include_pad=True, int? divisor_override=None) "
               "-> Tensor"),
           avg_pool<kDims>)
      .dtypes(kAveraged)
      .out()
      .inputs(in_dimensions(kDims, avg_pool_inputs<false>));
  library
      .def(schema_in_dimensions(
               kDims,
               "avg_pool#d_backward(Tensor grad_output, Tensor self, int[#] kernel_size, "
               "int[#] stride, int[#] padding, bool ceil_mode, bool count_include_pad, "
               "int? divisor_override) -> Tensor"),
           avg_pool_backward<kDims>)
      .dtypes(kAveraged)
      .out("grad_input", {"grad_input"})
      .inputs(in_dimensions(kDims, avg_pool_inputs<true>));
}

}  // namespace

void register_average_pooling(Library& library) {
  library
      .def(
          "avg_pool1d(Tensor self, int[1] kernel_size, int[1] stride=[], int[1] padding=[0], "
          "bool ceil_mode=False, bool count_include_pad=True) -> Tensor",
          avg_pool1d)
      .dtypes(kAveraged)
      .out()
      .inputs(in_dimensions(1, avg_pool_inputs<false>));
  def_avg_pool<2>(library);
  def_avg_pool<3>(library);
}

}  // namespace primref::refs
