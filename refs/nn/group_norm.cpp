// Group norm: each sample's channels are normalized in groups.

#include "refs/nn/normalization.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

/// The shapes in which a `[N, C, ...]` input is seen as `[N, groups, C / groups, ...]`.
struct Grouping {
  Shape input;
  Shape parameter;
  Shape statistic;
  /// The dimensions within one group.
  Ints dims;
};

Grouping grouping_of(const Tensor& input, Dim samples, Dim channels, Dim pixels, int64_t groups) {
  check(groups > 0, "the number of groups must be positive, but is {}", groups);
  check(channels % groups == 0, "{} channels cannot be split into {} groups", channels, groups);
  check(pixels > 0, "each channel needs at least one element, but input is {}", input);
  check(input.numel() == samples * channels * pixels, "{} does not have {} x {} x {} elements",
        input, samples, channels, pixels);
  // Keeping the spatial dimensions apart lets any layout be viewed without a copy.
  const Shape spatial =
      known_equal(subshape(input.sizes(), 0, 2), {samples, channels}) && !known(input.numel() == 0)
          ? subshape(input.sizes(), 2)
          : Shape{pixels};
  const Shape ones(spatial.size(), 1);
  return {concat({samples, groups, channels / groups}, spatial),
          concat({groups, channels / groups}, ones), concat({samples, groups, 1}, ones),
          dim_range(2, 3 + std::ssize(spatial))};
}

Tensor ungrouped(const Tensor& value, const Tensor& input) {
  return finish(aten::reshape(value, input.sizes()), input.dtype(),
                suggested_format(input.layout()));
}

tuple<Tensor, Tensor, Tensor> native_group_norm(const Tensor& input, const optional<Tensor>& weight,
                                                const optional<Tensor>& bias, Dim samples,
                                                Dim channels, Dim pixels, int64_t groups,
                                                double eps) {
  const Grouping grouping = grouping_of(input, samples, channels, pixels, groups);
  const DType statistics = parameter_dtype(input, {weight, bias});
  const auto [mean, centred, variance] =
      moments_of(aten::reshape(widen(input), grouping.input), grouping.dims);
  const Tensor rstd = aten::rsqrt(variance + eps);
  const Tensor output =
      affine(centred, affine(rstd, parameter_as("weight", weight, grouping.parameter)),
             parameter_as("bias", bias, grouping.parameter));
  return {ungrouped(output, input), finish(prims::squeeze(mean, grouping.dims), statistics),
          finish(prims::squeeze(rstd, grouping.dims), statistics)};
}

Tensor group_norm(const Tensor& input, int64_t num_groups, const optional<Tensor>& weight,
                  const optional<Tensor>& bias, double eps, bool /*cudnn_enabled*/) {
  check_rank("input", input, 2, kMaxRank);
  for (const optional<Tensor>& parameter : {weight, bias}) {
    if (parameter) {
      check_shape("a parameter", *parameter, {input.size(1)});
    }
  }
  const Dim pixels = product(subshape(input.sizes(), 2));
  return call("aten::native_group_norm",
              {input, weight, bias, input.size(0), input.size(1), pixels, num_groups, eps})
      .to<Tensors>()
      .front();
}

tuple<Tensor, Tensor, Tensor> group_norm_backward(const Tensor& grad_out, const Tensor& input,
                                                  const Tensor& mean, const Tensor& rstd,
                                                  const optional<Tensor>& weight, Dim samples,
                                                  Dim channels, Dim pixels, int64_t groups,
                                                  const std::vector<bool>& output_mask) {
  const Grouping grouping = grouping_of(input, samples, channels, pixels, groups);
  check_output_mask(output_mask, 3);
  check_dtype("grad_out", grad_out, {input.dtype()});
  const DType parameters = parameter_dtype(input, {mean, rstd, weight});
  const Tensor scale = *parameter_as("rstd", rstd, grouping.statistic);
  const Tensor normalized = (aten::reshape(widen(input), grouping.input) -
                             *parameter_as("mean", mean, grouping.statistic)) *
                            scale;
  const Tensor grad = *parameter_as("grad_out", grad_out, grouping.input);
  const Tensor grad_input =
      normalization_gradient(affine(grad, parameter_as("weight", weight, grouping.parameter)),
                             normalized, scale, grouping.dims);
  const auto channel_sums = [&](const Tensor& x) {
    Ints dims = grouping.dims;
    dims.front() = 0;
    return finish(prims::reshape(prims::sum(x, dims), {channels}), parameters);
  };
  return {output_mask[0] ? ungrouped(grad_input, input) : Tensor(),
          output_mask[1] ? channel_sums(grad * normalized) : Tensor(),
          output_mask[2] ? channel_sums(grad) : Tensor()};
}

Values native_inputs(Draw& draw) {
  const int64_t groups = draw.integer(1, 3);
  const Dim samples = draw.size();
  const Dim channels = groups * draw.integer(1, 3);
  const Shape spatial = draw.shape(0, 2, 1);
  return {draw.tensor(concat({samples, channels}, spatial)),
          draw.maybe(draw.tensor({channels})),
          draw.maybe(draw.tensor({channels})),
          samples,
          channels,
          product(spatial),
          groups,
          1e-3};
}

Values composite_inputs(Draw& draw) {
  const Values values = native_inputs(draw);
  return {values[0], values[6], values[1], values[2], values[7]};
}

Values backward_inputs(Draw& draw) {
  const Values values = native_inputs(draw);
  const Shape statistic = {values[3].to<Dim>(), values[6].to<Dim>()};
  return {draw.tensor(values[0].tensor().sizes()),
          values[0],
          draw.tensor(statistic),
          draw.tensor(statistic, kPositive),
          values[1],
          values[3],
          values[4],
          values[5],
          values[6],
          draw_output_mask(draw, 3)};
}

}  // namespace

void register_group_norm(Library& library) {
  library
      .def(
          "group_norm(Tensor input, int num_groups, Tensor? weight=None, Tensor? bias=None, float "
          "eps=1.0000000000000001e-05, bool cudnn_enabled=True) -> Tensor",
          group_norm)
      .dtypes(kFloating)
      .inputs(composite_inputs);
  library
      .def(
          "native_group_norm(Tensor input, Tensor? weight, Tensor? bias, SymInt N, SymInt C, "
          "SymInt HxW, int group, float eps) -> (Tensor, Tensor, Tensor)",
          native_group_norm)
      .dtypes(kFloating)
      .out("out", {"out0", "out1", "out2"})
      .inputs(native_inputs);
  library
      .def(
          "native_group_norm_backward(Tensor grad_out, Tensor input, Tensor mean, Tensor rstd, "
          "Tensor? weight, SymInt N, SymInt C, SymInt HxW, int group, bool[3] output_mask) -> "
          "(Tensor, Tensor, Tensor)",
          group_norm_backward)
      .dtypes(kFloating)
      .out("out", {"out0", "out1", "out2"})
      .inputs(backward_inputs);
}

}  // namespace primref::refs
