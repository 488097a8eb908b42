// Resampling to other sizes, larger or smaller. ATen calls all of it upsampling.

#include <cmath>
#include <numeric>

#include "refs/spatial/filters.hpp"

namespace primref::refs {
namespace {

using Scale = optional<double>;
using Scales = std::vector<Scale>;

/// One of the ops, such as `upsample_bilinear2d`.
struct Upsampler {
  string_view name;
  Filter filter;
  int64_t dims;

  /// Whether eager resamples by a scale that is so near 1 that it leaves the size as it is.
  bool always_follows_scale() const {
    return filter == Filter::Cubic || filter == Filter::NearestExact ||
           (filter == Filter::Nearest && dims != 2);
  }

  /// Empty where the dimension stays as it is.
  optional<Resampling> resampling(Dim input, Dim output, bool align_corners, Scale scale) const {
    if (known(input == output) && !(scale && always_follows_scale())) {
      return nullopt;
    }
    if (filter == Filter::Nearest && dims == 2 && known(output == input * 2)) {
      scale.reset();  // Eager repeats each pixel, whatever scale led to twice the size.
    }
    return Resampling{input, output, align_corners, scale.value_or(0)};
  }

  std::vector<Taps> taps(const Shape& input_size, const Shape& output_size, bool align_corners,
                         const Scales& scales, DType dtype) const {
    std::vector<Taps> all(dims);
    for (int64_t d = 0; d < dims; ++d) {
      if (const auto line =
              resampling(input_size[d + 2], output_size[d], align_corners, scales[d])) {
        all[d] = filter_taps(filter, *line, compute_dtype(dtype));
      }
    }
    return all;
  }

  void check_shapes(const Shape& input_size, const Shape& output_size) const {
    check(std::ssize(input_size) == dims + 2, "the input must have rank {}, but has shape {}",
          dims + 2, input_size);
    check_sizes("the spatial sizes of the input", subshape(input_size, 2), dims, 1);
    check_sizes("output_size", output_size, dims, 1);
  }

  Tensor forward(const Tensor& self, const Shape& output_size, bool align_corners,
                 const Scales& scales) const {
    check_shapes(self.sizes(), output_size);
    check_image("self", self, dims);
    Tensor x = self;
    if (self.dtype() == DType::UInt8 && !is_nearest(filter)) {
      for (int64_t d = dims; d-- > 0;) {
        if (!known(x.size(d + 2) == output_size[d])) {
          x = resample_bytes(x, d + 2, filter,
                             {x.size(d + 2), output_size[d], align_corners, scales[d].value_or(0)});
        }
      }
    } else {
      x = apply_taps(is_nearest(filter) ? x : widen(x),
                     taps(x.sizes(), output_size, align_corners, scales, x.dtype()));
    }
    return finish_image(x.is(self) ? aten::clone(x) : x, self.dtype(),
                        dims > 1 && has_channels_last(self, dims));
  }

  Tensor backward(const Tensor& grad, const Shape& output_size, const Shape& input_size,
                  bool align_corners, const Scales& scales) const {
    check_shapes(input_size, output_size);
    check_shape("grad_output", grad, concat(subshape(input_size, 0, 2), output_size));
    const Tensor x = apply_transposed_taps(
        widen(grad), taps(input_size, output_size, align_corners, scales, grad.dtype()),
        subshape(input_size, 2));
    // Only some of eager's backward kernels have a channels-last version.
    const bool keeps_format = filter == Filter::Linear || filter == Filter::AntialiasedLinear ||
                              (dims == 2 && is_nearest(filter));
    return finish_image(x.is(grad) ? aten::clone(x) : x, grad.dtype(),
                        dims > 1 && keeps_format && has_channels_last(grad, dims));
  }

  /// The `.vec` overload, which takes either sizes or scales.
  Tensor by_size_or_scale(const Tensor& input, const optional<Shape>& output_size,
                          bool align_corners, const optional<Scales>& scales) const;
};

/// `size * scale`, rounded down.
Dim scaled_size(Dim size, double scale) {
  constexpr double kTooLarge = 0x1p62;
  // A scale such as 2 or 0.75 is an exact fraction, and leaves a symbolic size symbolic.
  constexpr int64_t kDenominator = 1024;
  const double numerator = scale * kDenominator;
  if (!size.is_concrete() && numerator == std::floor(numerator) &&
      std::abs(numerator) < kTooLarge) {
    const int64_t common = std::gcd(static_cast<int64_t>(numerator), kDenominator);
    return size * (static_cast<int64_t>(numerator) / common) / (kDenominator / common);
  }
  const double scaled = static_cast<double>(size.value()) * scale;
  check(std::abs(scaled) < kTooLarge, "size {} cannot be scaled by {}", size, scale);
  return static_cast<int64_t>(scaled);
}

Tensor Upsampler::by_size_or_scale(const Tensor& input, const optional<Shape>& output_size,
                                   bool align_corners, const optional<Scales>& scales) const {
  check(output_size.has_value() != scales.has_value(),
        "exactly one of output_size and scale_factors must be given");
  if (!scales) {
    return forward(input, output_size.value_or(Shape()), align_corners, Scales(dims));
  }
  check_rank("input", input, dims + 2);
  check(std::ssize(*scales) == dims, "scale_factors must have {} entries, but has {}", dims,
        scales->size());
  Shape sizes;
  for (int64_t d = 0; d < dims; ++d) {
    sizes.push_back(scaled_size(input.size(d + 2), (*scales)[d].value_or(0)));
  }
  return forward(input, sizes, align_corners, *scales);
}

enum class Form : std::uint8_t { Forward, Backward, SizeOrScale };

/// All overloads take some tensor and shapes, `align_corners` unless they are nearest, and scales.
Value run(const Upsampler& op, Form form, Arguments arguments) {
  const std::size_t leading = form == Form::Backward ? 3 : 2;
  const bool align_corners = !is_nearest(op.filter) && arguments[leading].to<bool>();
  const Tensor& x = arguments[0].tensor();
  if (form == Form::SizeOrScale) {
    return op.by_size_or_scale(x, arguments[1].to<optional<Shape>>(), align_corners,
                               arguments.back().to<optional<Scales>>());
  }
  const auto scales = Value(Values(arguments.end() - op.dims, arguments.end())).to<Scales>();
  const auto output_size = arguments[1].to<Shape>();
  return form == Form::Forward
             ? op.forward(x, output_size, align_corners, scales)
             : op.backward(x, output_size, arguments[2].to<Shape>(), align_corners, scales);
}

Values draw_arguments(const Upsampler& op, Form form, Draw& draw) {
  const Shape channels = draw_channels(draw, false);
  const Shape input_size = concat(channels, draw_sizes(draw, op.dims));
  const Shape output_size = to_shape(draw_list(draw, op.dims, 1, 9));
  const bool by_scale = form == Form::SizeOrScale && draw.flag();
  Values arguments =
      form == Form::Backward
          ? Values{draw.tensor(concat(channels, output_size)), output_size, input_size}
          : Values{draw.tensor(input_size), by_scale ? Value() : Value(output_size)};
  if (!is_nearest(op.filter)) {
    arguments.emplace_back(draw.flag());
  }
  if (form == Form::SizeOrScale) {
    arguments.push_back(by_scale ? Value(Values(op.dims, draw.choice({1.5, 2.0}))) : Value());
  }
  return arguments;
}

void def_upsampler(Library& library, const Upsampler& op) {
  const auto def = [&](Form form, const std::string& signature) {
    const std::string schema = std::string(op.name) + signature + ") -> Tensor";
    const bool takes_bytes = form != Form::Backward && (is_nearest(op.filter) || op.dims == 2);
    Boxed reference = [] {};  // The overloads differ in length, so they stay boxed.
    reference.function = [=](Arguments arguments) { return run(op, form, arguments); };
    reference.parameter_count = parse_schema("aten::" + schema).arguments.size();
    return library.def(schema, std::move(reference))
        .dtypes(takes_bytes ? kFloating | DTypeSet{DType::UInt8} : kFloating)
        .inputs(InputRule([=](Draw& draw) { return draw_arguments(op, form, draw); }));
  };
  const std::string output_size = schema_in_dimensions(op.dims, "SymInt[#] output_size");
  const std::string input_size = schema_in_dimensions(op.dims + 2, ", SymInt[#] input_size");
  const std::string align_corners = is_nearest(op.filter) ? "" : ", bool align_corners";
  const std::string scales = op.dims == 1
                                 ? ", float? scales=None"
                                 : std::string(op.dims == 3 ? ", float? scales_d=None" : "") +
                                       ", float? scales_h=None, float? scales_w=None";
  def(Form::Forward, "(Tensor self, " + output_size + align_corners + scales).out();
  def(Form::Backward,
      "_backward(Tensor grad_output, " + output_size + input_size + align_corners + scales)
      .out("grad_input", {"grad_input"});
  const Definition vec = def(Form::SizeOrScale, ".vec(Tensor input, SymInt[]? output_size" +
                                                    align_corners + ", float[]? scale_factors");
  if (op.name == "upsample_nearest2d" || op.name == "upsample_bilinear2d") {
    vec.out("vec_out");
  }
}

constexpr Upsampler kUpsamplers[] = {
    {"upsample_nearest1d", Filter::Nearest, 1},
    {"upsample_nearest2d", Filter::Nearest, 2},
    {"upsample_nearest3d", Filter::Nearest, 3},
    {"_upsample_nearest_exact1d", Filter::NearestExact, 1},
    {"_upsample_nearest_exact2d", Filter::NearestExact, 2},
    {"_upsample_nearest_exact3d", Filter::NearestExact, 3},
    {"upsample_linear1d", Filter::Linear, 1},
    {"upsample_bilinear2d", Filter::Linear, 2},
    {"upsample_trilinear3d", Filter::Linear, 3},
    {"upsample_bicubic2d", Filter::Cubic, 2},
    {"_upsample_bilinear2d_aa", Filter::AntialiasedLinear, 2},
    {"_upsample_bicubic2d_aa", Filter::AntialiasedCubic, 2},
    {"_upsample_lanczos2d_aa", Filter::AntialiasedLanczos, 2},
};

}  // namespace

void register_upsampling(Library& library) {
  for (const Upsampler& op : kUpsamplers) {
    def_upsampler(library, op);
  }
}

}  // namespace primref::refs
