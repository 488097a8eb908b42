// Sampling an image at the points of a grid, whose coordinates run from -1 to 1 across the image.

#include "refs/spatial/filters.hpp"

namespace primref::refs {
namespace {

// Numbered as in the schemas.
enum class Interpolation : std::uint8_t { Linear, Nearest, Cubic };
enum class Outside : std::uint8_t { Zeros, Border, Reflection };

/// A coordinate in pixels, and its derivative by the grid's coordinate.
struct Coordinate {
  Tensor value;
  Tensor slope;
};

/// A pixel along one dimension that a point draws on. Each tensor is `[N, 1, points...]`.
struct Neighbour {
  Tensor position;
  Tensor weight;
  /// The derivative of `weight` by the grid's coordinate.
  Tensor slope;
};

/// A neighbour in each dimension.
using Corner = std::vector<Neighbour>;

class Sampler {
 public:
  Sampler(const Tensor& input, const Tensor& grid, int64_t dims, int64_t interpolation,
          int64_t outside, bool align_corners)
      : interpolation_(static_cast<Interpolation>(interpolation)),
        outside_(static_cast<Outside>(outside)),
        align_corners_(align_corners),
        sizes_(spatial_sizes(input, dims)) {
    check_rank("input", input, dims + 2);
    check_rank("grid", grid, dims + 2);
    check_sizes("the spatial sizes of input", sizes_, dims, 1);
    const Shape points = subshape(grid.sizes(), 1, -1);
    check_shape("grid", grid, concat(concat({input.size(0)}, points), {dims}));
    check_dtype("grid", grid, {input.dtype()});
    check(interpolation >= 0 && interpolation <= (dims == 2 ? 2 : 1),
          "interpolation_mode must be 0 (linear), 1 (nearest) or, in two dimensions, 2 (cubic), "
          "but is {}",
          interpolation);
    check(outside >= 0 && outside <= 2,
          "padding_mode must be 0 (zeros), 1 (border) or 2 (reflection), but is {}", outside);
    result_sizes = with_spatial_sizes(input, points);
    for (int64_t d = 0; d < dims; ++d) {
      // The grid lists the last dimension first.
      add_dimension(
          neighbours(aten::unsqueeze(widen(aten::select(grid, -1, dims - 1 - d)), 1), sizes_[d]));
    }
  }

  Shape result_sizes;
  std::vector<Corner> corners = {{}};

  static Tensors positions(const Corner& corner) {
    Tensors all;
    for (const Neighbour& neighbour : corner) {
      all.push_back(neighbour.position);
    }
    return all;
  }

  /// The corner's weight, or its derivative along dimension `slope_dim`.
  static Tensor weight(const Corner& corner, int64_t slope_dim = -1) {
    Tensor product;
    for (int64_t d = 0; d < std::ssize(corner); ++d) {
      const Tensor& factor = d == slope_dim ? corner[d].slope : corner[d].weight;
      product = d == 0 ? factor : product * factor;
    }
    return product;
  }

  /// The pixels of `x` at the corner, and zero outside the image.
  Tensor pixels(const Tensor& x, const Corner& corner) const {
    Tensor values = gather_at(x, positions(corner));
    for (std::size_t d = 0; d < corner.size(); ++d) {
      values = aten::where((corner[d].position >= 0) & (corner[d].position < sizes_[d]), values, 0);
    }
    return values;
  }

 private:
  void add_dimension(const std::vector<Neighbour>& neighbours) {
    std::vector<Corner> longer;
    for (const Corner& corner : corners) {
      for (const Neighbour& neighbour : neighbours) {
        longer.emplace_back(corner).push_back(neighbour);
      }
    }
    corners = std::move(longer);
  }

  /// Brings `x` into the image, unless the outside is zeros.
  Coordinate folded(Coordinate x, Dim size) const {
    if (outside_ == Outside::Zeros) {
      return x;
    }
    if (outside_ == Outside::Reflection) {
      const double edge = align_corners_ ? 0 : -0.5;
      const Dim span = align_corners_ ? max(size - 1, 1) : size;
      const Tensor phase = aten::remainder(aten::abs(x.value - edge), span * 2);
      const Tensor returns = phase > span;
      x = {aten::where(returns, span * 2 - phase, phase) + edge,
           aten::where(returns ^ (x.value < edge), -x.slope, x.slope)};
    }
    // NaN goes to 0, as in eager.
    return {aten::minimum(aten::where(x.value > 0, x.value, 0), size - 1),
            aten::where((x.value > 0) & (x.value < size - 1), x.slope, 0)};
  }

  std::vector<Neighbour> neighbours(const Tensor& grid, Dim size) const {
    const DType dtype = grid.dtype();
    const Tensor half_span = convert(align_corners_ ? size - 1 : size, dtype) / 2;
    Coordinate x = {(grid + 1) * half_span - (align_corners_ ? 0 : 0.5), half_span};
    // The cubic filter folds each neighbour into the image, and the others the point itself.
    if (interpolation_ != Interpolation::Cubic) {
      x = folded(x, size);
    }
    if (interpolation_ == Interpolation::Nearest) {
      return {{convert(aten::round(x.value), DType::Int64), convert(1, dtype), convert(0, dtype)}};
    }
    const Tensor below = aten::floor(x.value);
    const Tensor fraction = x.value - below;
    if (interpolation_ == Interpolation::Linear) {
      return {{convert(below, DType::Int64), 1 - fraction, -x.slope},
              {convert(below + 1, DType::Int64), fraction, x.slope}};
    }
    std::vector<Neighbour> all;
    for (int64_t step = -1; step <= 2; ++step) {
      const Tensor distance = step <= 0 ? fraction - step : step - fraction;
      all.push_back({convert(folded({below + step, x.slope}, size).value, DType::Int64),
                     cubic_weight(distance, kCubicSharpness),
                     cubic_slope(distance, kCubicSharpness) * (step <= 0 ? x.slope : -x.slope)});
    }
    return all;
  }

  Interpolation interpolation_;
  Outside outside_;
  bool align_corners_;
  Shape sizes_;
};

Tensor plus(const Tensor& total, const Tensor& term) {
  return total.defined() ? total + term : term;
}

template <int64_t kDims>
Tensor grid_sample(const Tensor& input, const Tensor& grid, int64_t interpolation_mode,
                   int64_t padding_mode, bool align_corners) {
  const Sampler sampler(input, grid, kDims, interpolation_mode, padding_mode, align_corners);
  const Tensor x = widen(input);
  Tensor total;
  for (const Corner& corner : sampler.corners) {
    total = plus(total, sampler.pixels(x, corner) * Sampler::weight(corner));
  }
  return finish(total, input.dtype());
}

Tensor grid_sampler(const Tensor& input, const Tensor& grid, int64_t interpolation_mode,
                    int64_t padding_mode, bool align_corners) {
  check_rank("input", input, 4, 5);
  return (input.rank() == 4 ? grid_sample<2> : grid_sample<3>)(input, grid, interpolation_mode,
                                                               padding_mode, align_corners);
}

/// Like eager, it gives the grid's gradient whatever the mask says.
template <int64_t kDims>
tuple<Tensor, Tensor> grid_sample_backward(const Tensor& grad_output, const Tensor& input,
                                           const Tensor& grid, int64_t interpolation_mode,
                                           int64_t padding_mode, bool align_corners,
                                           const std::vector<bool>& output_mask) {
  const Sampler sampler(input, grid, kDims, interpolation_mode, padding_mode, align_corners);
  check_gradient(grad_output, sampler.result_sizes, input.dtype());
  check(output_mask.size() == 2, "output_mask must have 2 entries, but has {}", output_mask.size());
  const Tensor x = widen(input);
  const Tensor grad = widen(grad_output);
  const Tensor grad_input = prims::full(input.sizes(), 0, grad.dtype());
  Tensors slopes(kDims);
  for (const Corner& corner : sampler.corners) {
    add_at(grad_input, Sampler::positions(corner), grad * Sampler::weight(corner));
    const Tensor pixels = sampler.pixels(x, corner);
    for (int64_t d = 0; d < kDims; ++d) {
      slopes[d] = plus(slopes[d], pixels * Sampler::weight(corner, d));
    }
  }
  Tensors grad_grid;
  for (int64_t d = kDims; d-- > 0;) {
    grad_grid.push_back(aten::sum(grad * slopes[d], {1}));
  }
  return {output_mask[0] ? finish(grad_input, input.dtype()) : Tensor(),
          finish(aten::stack(grad_grid, -1), grid.dtype())};
}

tuple<Tensor, Tensor> fallback_backward(const Tensor& grad_output, const Tensor& input,
                                        const Tensor& grid, int64_t interpolation_mode,
                                        int64_t padding_mode, bool align_corners) {
  return grid_sample_backward<2>(grad_output, input, grid, interpolation_mode, padding_mode,
                                 align_corners, {true, true});
}

Values sampling_inputs(Draw& draw, int64_t dims) {
  const Shape channels = draw_channels(draw, false);
  const Shape points = concat({channels.front()}, to_shape(draw_list(draw, dims, 1, 4)));
  return {draw.tensor(concat(channels, draw_sizes(draw, dims))),
          draw.tensor(concat(points, {dims}), {.lowest = -2, .highest = 2}),
          draw.integer(0, dims == 2 ? 2 : 1), draw.integer(0, 2), draw.flag()};
}

template <bool kMasked>
Values backward_inputs(Draw& draw, int64_t dims) {
  Values arguments = sampling_inputs(draw, dims);
  const Shape points = subshape(arguments[1].tensor().sizes(), 1, -1);
  // Whether a slope of 0 lets an infinite gradient through depends on the formula.
  arguments.insert(arguments.begin(),
                   draw.tensor(with_spatial_sizes(arguments[0].tensor(), points), {-2e4, 2e4}));
  if (kMasked) {
    arguments.emplace_back(Values{true, true});
  }
  return arguments;
}

const char* const kOperands =
    "Tensor input, Tensor grid, int interpolation_mode, int padding_mode, bool align_corners";

Definition def_sampler(Library& library, const std::string& name, int64_t dims, Boxed reference) {
  return library.def(name + "(" + kOperands + ") -> Tensor", std::move(reference))
      .dtypes(kFloating)
      .inputs(in_dimensions(dims, sampling_inputs));
}

template <int64_t kDims>
void def_grid_sampler(Library& library) {
  const std::string name = schema_in_dimensions(kDims, "grid_sampler_#d");
  def_sampler(library, name, kDims, grid_sample<kDims>).out();
  library
      .def(name + "_backward(Tensor grad_output, " + kOperands +
               ", bool[2] output_mask) -> (Tensor, Tensor)",
           grid_sample_backward<kDims>)
      .dtypes(kFloating)
      .out("out", {"out0", "out1"})
      .inputs(in_dimensions(kDims, backward_inputs<true>));
}

}  // namespace

void register_grid_sampling(Library& library) {
  def_grid_sampler<2>(library);
  def_grid_sampler<3>(library);
  def_sampler(library, "grid_sampler", 2, grid_sampler);
  const std::string fallback = "_grid_sampler_2d_cpu_fallback";
  def_sampler(library, fallback, 2, grid_sample<2>).dtypes({DType::Float32}).out();
  library
      .def(fallback + "_backward(Tensor grad_output, " + kOperands + ") -> (Tensor, Tensor)",
           fallback_backward)
      .dtypes({DType::Float32})
      .inputs(in_dimensions(2, backward_inputs<false>));
}

}  // namespace primref::refs
