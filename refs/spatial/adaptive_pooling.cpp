// Pooling to given sizes, with windows that may differ in length.

#include <numeric>

#include "refs/spatial/maxima.hpp"
#include "refs/spatial/taps.hpp"

namespace primref::refs {
namespace {

/// Adaptive pooling of `size` elements to `count`: window `i` is the least that covers the interval
/// from `i * size / count` to `(i + 1) * size / count`.
struct AdaptiveWindows {
  AdaptiveWindows(Dim size, Dim count);

  /// `[windows, taps]`, with enough taps for the longest window.
  Tensor positions;
  /// `[windows, 1]`: the first position of each window, and the one after its last.
  Tensor start;
  Tensor end;
};

AdaptiveWindows::AdaptiveWindows(Dim size, Dim count) {
  const Dim parts = max(count, 1);
  const Tensor index = along(prims::iota(count), 0, 2);
  start = aten::floor_divide(index * size, parts);
  end = aten::floor_divide(index * size + (size + parts - 1), parts);
  Dim longest = known(size % parts == 0) ? size / parts : min(size / parts + 2, size);
  if (size.is_concrete() && parts.is_concrete()) {
    // An interval starts at a multiple of `gcd / parts` within its first element.
    longest = ceil_div(size + parts - std::gcd(size.value(), parts.value()), parts);
  }
  positions = start + prims::iota(longest);
}

void check_adaptive(const Tensor& self, const Shape& output_size, int64_t dims) {
  check_rank("self", self, dims + 1, dims + 2);
  check_sizes("the spatial sizes of self", spatial_sizes(self, dims), dims, 1);
  check_sizes("output_size", output_size, dims, 0);
}

/// The plain window that does the same, if the sizes divide evenly.
optional<Window> even_window(const Shape& sizes, const Shape& output_size) {
  Ints kernel;
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    if (!sizes[d].is_concrete() || !output_size[d].is_concrete() || output_size[d] == 0 ||
        sizes[d] % output_size[d] != 0) {
      return nullopt;
    }
    kernel.push_back((sizes[d] / output_size[d]).value());
  }
  return Window::checked(std::ssize(kernel), {kernel, kernel, {0}, {1}});
}

/// The sums over the windows, one dimension at a time, and the number of elements in each.
struct AdaptiveSums {
  std::vector<Taps> taps;
  Tensor areas = 1;

  AdaptiveSums(const Shape& sizes, const Shape& output_size) {
    const int64_t dims = std::ssize(sizes);
    for (int64_t d = 0; d < dims; ++d) {
      const auto [positions, start, end] = AdaptiveWindows(sizes[d], output_size[d]);
      taps.push_back({.positions = aten::where(positions < end, positions, -1), .ragged = true});
      areas = areas * along(prims::squeeze(end - start, {1}), d, dims);
    }
  }
};

Tensor window_means(const Tensor& x, const Shape& output_size) {
  const int64_t dims = std::ssize(output_size);
  const Shape sizes = spatial_sizes(x, dims);
  if (known_equal(output_size, Shape(dims, 1))) {
    return aten::mean(x, dim_range(-dims, 0), true);
  }
  if (const optional<Window> window = even_window(sizes, output_size)) {
    return reduce_taps(prims::sum, window->view(x, 0), dims) / product(to_shape(window->kernel));
  }
  const AdaptiveSums sums(sizes, output_size);
  return apply_taps(x, sums.taps) / sums.areas;
}

template <int64_t kDims>
Tensor adaptive_avg_pool(const Tensor& self, const Shape& output_size) {
  check_adaptive(self, output_size, kDims);
  return finish_image(window_means(widen(self), output_size), self.dtype(),
                      kDims < 3 && has_channels_last(self, kDims));
}

/// The public op takes a global average as a plain mean, so it accepts more than the inner one.
template <int64_t kDims>
Tensor public_adaptive_avg_pool(const Tensor& self, const Shape& output_size) {
  if (!known_equal(output_size, Shape(kDims, 1))) {
    return adaptive_avg_pool<kDims>(self, output_size);
  }
  check_rank("self", self, kDims, kMaxRank);
  return finish_image(window_means(self, output_size), self.dtype(),
                      has_channels_last(self, kDims));
}

template <int64_t kDims>
Tensor adaptive_avg_pool_backward(const Tensor& grad_output, const Tensor& self) {
  check_image("grad_output", grad_output, kDims);
  const Shape output_size = spatial_sizes(grad_output, kDims);
  check_adaptive(self, output_size, kDims);
  check_gradient(grad_output, with_spatial_sizes(self, output_size), self.dtype());
  const Shape sizes = spatial_sizes(self, kDims);
  // Overlapping is mutual, so the windows that hold an element are those of pooling the other way.
  const Tensor shares = widen(grad_output) / AdaptiveSums(sizes, output_size).areas;
  return finish_image(apply_taps(shares, AdaptiveSums(output_size, sizes).taps), self.dtype(),
                      kDims < 3 && has_channels_last(self, kDims));
}

template <int64_t kDims>
tuple<Tensor, Tensor> adaptive_max_pool(const Tensor& self, const Shape& output_size) {
  check_image("self", self, kDims);
  check_adaptive(self, output_size, kDims);
  const Shape sizes = spatial_sizes(self, kDims);
  Tensors positions;
  for (int64_t d = 0; d < kDims; ++d) {
    // A short window repeats its last element, which changes no maximum.
    const AdaptiveWindows windows(sizes[d], output_size[d]);
    positions.push_back(aten::minimum(windows.positions, windows.end - 1));
  }
  const optional<Window> even = even_window(sizes, output_size);
  const Tensor windows =
      even ? even->view(self, 0) : gather_at(self, spread_windows(positions, self.rank()));
  return window_maxima(self, windows, positions, kDims < 3 && has_channels_last(self, kDims));
}

template <int64_t kDims>
Tensor adaptive_max_pool_backward(const Tensor& grad_output, const Tensor& self,
                                  const Tensor& indices) {
  check_image("grad_output", grad_output, kDims);
  return maxima_gradient(grad_output, self, indices, spatial_sizes(grad_output, kDims),
                         kDims < 3 && has_channels_last(self, kDims));
}

Values adaptive_inputs(Draw& draw, int64_t dims) {
  const Shape channels = draw_channels(draw);
  return {draw.tensor(concat(channels, draw_sizes(draw, dims))), draw_list(draw, dims, 1, 5)};
}

template <bool kWithIndices>
Values backward_inputs(Draw& draw, int64_t dims) {
  const Values forward = adaptive_inputs(draw, dims);
  const Tensor& self = forward[0].tensor();
  const auto [grad, indices] = draw_maxima_gradient(draw, self, forward[1].to<Shape>());
  return kWithIndices ? Values{grad, self, indices} : Values{grad, self};
}

Values backward_out_inputs(Draw& draw) {
  Values arguments = backward_inputs<false>(draw, 3);
  arguments.emplace_back(draw.tensor(arguments[1].tensor().sizes(), {.contiguous = true}));
  return arguments;
}

template <int64_t kDims>
void def_adaptive_pools(Library& library) {
  const auto def = [&](string_view pattern, Boxed reference, Values (*rule)(Draw&, int64_t)) {
    return library.def(schema_in_dimensions(kDims, pattern), std::move(reference))
        .dtypes(kFloating)
        .inputs(in_dimensions(kDims, rule));
  };
  const Definition max_pool =
      def("adaptive_max_pool#d(Tensor self, int[#] output_size) -> (Tensor, Tensor)",
          adaptive_max_pool<kDims>, adaptive_inputs);
  if constexpr (kDims == 1) {
    def("adaptive_avg_pool1d(Tensor self, int[1] output_size) -> Tensor",
        public_adaptive_avg_pool<1>, adaptive_inputs)
        .out();
  } else {
    max_pool.out("out", {"out", "indices"});
    def("adaptive_max_pool#d_backward(Tensor grad_output, Tensor self, Tensor indices) -> Tensor",
        adaptive_max_pool_backward<kDims>, backward_inputs<true>)
        .out("grad_input", {"grad_input"});
    def("adaptive_avg_pool#d(Tensor self, SymInt[#] output_size) -> Tensor",
        public_adaptive_avg_pool<kDims>, adaptive_inputs)
        .out();
    def("_adaptive_avg_pool#d(Tensor self, SymInt[#] output_size) -> Tensor",
        adaptive_avg_pool<kDims>, adaptive_inputs)
        .out();
    def("_adaptive_avg_pool#d_backward(Tensor grad_output, Tensor self) -> Tensor",
        adaptive_avg_pool_backward<kDims>, backward_inputs<false>)
        .out();
  }
}

}  // namespace

void register_adaptive_pooling(Library& library) {
  def_adaptive_pools<1>(library);
  def_adaptive_pools<2>(library);
  def_adaptive_pools<3>(library);
  library
      .def(
          "adaptive_avg_pool3d_backward.grad_input(Tensor grad_output, Tensor self, *, "
          "Tensor(a!) grad_input) -> Tensor(a!)",
          [](const Tensor& grad_output, const Tensor& self, const Tensor& grad_input) {
            return write_out(grad_input, adaptive_avg_pool_backward<3>(grad_output, self));
          })
      .dtypes(kFloating)
      .inputs(backward_out_inputs);
}

}  // namespace primref::refs
