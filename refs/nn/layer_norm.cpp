// Norms over the trailing dimensions: layer norm and RMS norm.

#include "refs/nn/normalization.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

/// The trailing dimensions of `input`, which have `normalized_shape`, as the parameters do.
Ints normalized_dims(const Tensor& input, const Shape& normalized_shape,
                     const optional<Tensor>& weight, const optional<Tensor>& bias = nullopt) {
  check(!normalized_shape.empty(), "normalized_shape must have at least one size");
  const int64_t first = input.rank() - std::ssize(normalized_shape);
  check(first >= 0 && assume_equal(subshape(input.sizes(), first), normalized_shape),
        "the shape of {} must end in normalized_shape {}", input, normalized_shape);
  if (weight) {
    check_shape("weight", *weight, normalized_shape);
  }
  if (bias) {
    check_shape("bias", *bias, normalized_shape);
  }
  return dim_range(first, input.rank());
}

/// The shape of a statistic of `input`.
Shape statistic_sizes(const Tensor& input, const Shape& normalized_shape) {
  return concat(subshape(input.sizes(), 0, -std::ssize(normalized_shape)),
                Shape(normalized_shape.size(), 1));
}

/// The sum over the dimensions before `dims`, as the gradient of a parameter.
Tensor sum_of_rows(const Tensor& x, const Ints& dims, DType dtype) {
  const Ints rows = dim_range(0, dims.front());
  return finish(prims::squeeze(prims::sum(x, rows), rows), dtype);
}

tuple<Tensor, Tensor, Tensor> native_layer_norm(const Tensor& input, const Shape& normalized_shape,
                                                const optional<Tensor>& weight,
                                                const optional<Tensor>& bias, double eps) {
  const Ints dims = normalized_dims(input, normalized_shape, weight, bias);
  const DType statistics = parameter_dtype(input, {weight, bias});
  const auto [mean, centred, variance] = moments_of(widen(input), dims);
  const Tensor rstd = aten::rsqrt(variance + eps);
  return {finish(affine(centred * rstd, weight, bias), input.dtype()),
          known(product(normalized_shape) == 0) ? aten::zeros(mean.sizes(), statistics)
                                                : finish(mean, statistics),
          finish(rstd, statistics)};
}

Tensor layer_norm(const Tensor& input, const Shape& normalized_shape,
                  const optional<Tensor>& weight, const optional<Tensor>& bias, double eps,
                  bool /*cudnn_enable*/) {
  return call("aten::native_layer_norm", {input, normalized_shape, weight, bias, eps})
      .to<Tensors>()
      .front();
}

tuple<Tensor, Tensor, Tensor> layer_norm_backward(const Tensor& grad_out, const Tensor& input,
                                                  const Shape& normalized_shape, const Tensor& mean,
                                                  const Tensor& rstd,
                                                  const optional<Tensor>& weight,
                                                  const optional<Tensor>& bias,
                                                  const std::vector<bool>& output_mask) {
  const Ints dims = normalized_dims(input, normalized_shape, weight, bias);
  check_shape("grad_out", grad_out, input.sizes());
  check_output_mask(output_mask, 3);
  check((weight || !output_mask[1]) && (bias || !output_mask[2]),
        "output_mask asks for the gradient of a parameter that is None");
  const DType parameters = parameter_dtype(input, {weight, bias});
  const Shape statistic = statistic_sizes(input, normalized_shape);
  const Tensor scale = *parameter_as("rstd", rstd, statistic);
  const Tensor normalized = (widen(input) - *parameter_as("mean", mean, statistic)) * scale;
  const Tensor grad = widen(grad_out);
  const Tensor grad_input = normalization_gradient(affine(grad, weight), normalized, scale, dims);
  return {output_mask[0] ? finish(grad_input, input.dtype()) : Tensor(),
          output_mask[1] ? sum_of_rows(grad * normalized, dims, parameters) : Tensor(),
          output_mask[2] ? sum_of_rows(grad, dims, parameters) : Tensor()};
}

tuple<Tensor, Tensor> fused_rms_norm(const Tensor& input, const Shape& normalized_shape,
                                     const optional<Tensor>& weight, optional<double> eps) {
  const Ints dims = normalized_dims(input, normalized_shape, weight);
  const Tensor x = widen(input);
  const Tensor rstd =
      aten::rsqrt(average(x * x, dims) + eps.value_or(float_limits(x.dtype()).epsilon));
  return {finish(affine(x * rstd, weight), input.dtype(), suggested_format(input.layout())),
          finish(rstd, x.dtype())};
}

Tensor rms_norm(const Tensor& input, const Shape& normalized_shape, const optional<Tensor>& weight,
                optional<double> eps) {
  return std::get<0>(fused_rms_norm(input, normalized_shape, weight, eps));
}

tuple<Tensor, Tensor> rms_norm_backward(const Tensor& grad_out, const Tensor& input,
                                        const Shape& normalized_shape, const Tensor& rstd,
                                        const optional<Tensor>& weight,
                                        const std::vector<bool>& output_mask) {
  const Ints dims = normalized_dims(input, normalized_shape, weight);
  check_shape("grad_out", grad_out, input.sizes());
  check_output_mask(output_mask, 2);
  const Tensor scale = *parameter_as("rstd", rstd, statistic_sizes(input, normalized_shape));
  const Tensor normalized = widen(input) * scale;
  const Tensor grad = affine(widen(grad_out), weight);
  const Tensor grad_input = (grad - normalized * average(grad * normalized, dims)) * scale;
  return {output_mask[0] ? finish(grad_input, input.dtype()) : Tensor(),
          output_mask[1] && weight
              ? sum_of_rows(widen(grad_out) * normalized, dims, weight->dtype())
              : Tensor()};
}

Values rms_norm_inputs(Draw& draw) {
  const Shape normalized_shape = draw.shape(1, 2, 1);
  return {draw.tensor(concat(draw.shape(0, 2), normalized_shape)), normalized_shape,
          draw.maybe(draw.tensor(normalized_shape)), draw.choice({1e-5, 0.5})};
}

Values layer_norm_inputs(Draw& draw) {
  Values values = rms_norm_inputs(draw);
  values.insert(values.end() - 1, draw.maybe(draw.tensor(values[1].to<Shape>())));
  return values;
}

Values layer_norm_backward_inputs(Draw& draw) {
  const Values forward = rms_norm_inputs(draw);
  const Tensor& input = forward[0].tensor();
  const auto sizes = forward[1].to<Shape>();
  const Shape statistic = statistic_sizes(input, sizes);
  return {draw.tensor(input.sizes()),
          input,
          sizes,
          draw.tensor(statistic),
          draw.tensor(statistic, kPositive),
          draw.tensor(sizes),
          draw.tensor(sizes),
          draw_output_mask(draw, 3)};
}

Values rms_norm_backward_inputs(Draw& draw) {
  const Values values = layer_norm_backward_inputs(draw);
  return {values[0], values[1], values[2], values[4], values[5], draw_output_mask(draw, 2)};
}

}  // namespace

void register_layer_norm(Library& library) {
  library
      .def(
          "layer_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight=None, Tensor? "
          "bias=None, float eps=1.0000000000000001e-05, bool cudnn_enable=True) -> Tensor",
          layer_norm)
      .dtypes(kFloating)
      .inputs(layer_norm_inputs);
  library
      .def(
          "native_layer_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight, Tensor? "
          "bias, float eps) -> (Tensor, Tensor, Tensor)",
          native_layer_norm)
      .dtypes(kFloating)
      .out("out", {"out0", "out1", "out2"})
      .inputs(layer_norm_inputs);
  library
      .def(
          "native_layer_norm_backward(Tensor grad_out, Tensor input, SymInt[] normalized_shape, "
          "Tensor mean, Tensor rstd, Tensor? weight, Tensor? bias, bool[3] output_mask) -> "
          "(Tensor, Tensor, Tensor)",
          layer_norm_backward)
      .dtypes(kFloating)
      .out("out", {"out0", "out1", "out2"})
      .inputs(layer_norm_backward_inputs);
  library
      .def(
          "rms_norm(Tensor input, SymInt[] normalized_shape, Tensor? weight=None, float? eps=None) "
          "-> Tensor",
          rms_norm)
      .dtypes(kInexact)
      .inputs(rms_norm_inputs);
  library
      .def(
          "_fused_rms_norm(Tensor input, int[] normalized_shape, Tensor? weight, float? eps) -> "
          "(Tensor, Tensor)",
          fused_rms_norm)
      .dtypes(kInexact)
      .inputs(rms_norm_inputs);
  library
      .def(
          "_fused_rms_norm_backward(Tensor grad_out, Tensor input, int[] normalized_shape, Tensor "
          "rstd, Tensor? weight, bool[2] output_mask) -> (Tensor, Tensor)",
          rms_norm_backward)
      .dtypes(kFloating)
      .inputs(rms_norm_backward_inputs);
}

}  // namespace primref::refs
