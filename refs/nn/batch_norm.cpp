// Batch norm and instance norm. The input is `[N, C, ...]`.

#include "refs/nn/batch_norm.hpp"

#include "refs/nn/normalization.hpp"
#include "refs/ref.hpp"
#include "refs/support/reduction.hpp"

namespace primref::refs {
namespace {

using Parameter = optional<Tensor>;
using Triple = tuple<Tensor, Tensor, Tensor>;

Ints all_but_channels(const Tensor& input) {
  check_rank("input", input, 2, kMaxRank);
  Ints dims = dim_range(1, input.rank());
  dims.front() = 0;
  return dims;
}

/// A value for each channel, ready to broadcast against `input`.
Parameter per_channel(string_view name, const Parameter& parameter, const Tensor& input) {
  return parameter_as(name, parameter, with_size(Shape(input.rank(), 1), 1, input.size(1)));
}

Tensor as_vector(const Tensor& statistic, DType dtype) {
  return finish(aten::flatten(statistic), dtype);
}

Tensor finish_like(const Tensor& value, const Tensor& input) {
  for (const MemoryFormat format :
       {MemoryFormat::Contiguous, MemoryFormat::ChannelsLast, MemoryFormat::ChannelsLast3d}) {
    if (input.is_contiguous(format)) {
      return finish(value, input.dtype(), format);
    }
  }
  return finish(value, input.dtype(), suggested_format(input.layout()));
}

/// Moves `running` towards the mean over the samples of `observed`.
void update(string_view name, const Parameter& running, const Tensor& observed, double momentum) {
  if (running) {
    const Tensor target = average(observed, {0});
    const Tensor moved =
        momentum * target + (1 - momentum) * *parameter_as(name, running, target.sizes());
    aten::copy_(*running, aten::reshape(moved, running->sizes()));
  }
}

Moments observe(const Tensor& input, const Ints& dims, const Parameter& running_mean,
                const Parameter& running_var, double momentum) {
  Moments moments = moments_of(widen(input), dims);
  const Dim count = reduced_count(input, dims);
  update("running_mean", running_mean, moments.mean, momentum);
  update("running_var", running_var, moments.variance * count / (count - 1), momentum);
  return moments;
}

/// The output, mean and inverse deviation, by the input's own moments over `dims`.
Triple by_own_moments(const Tensor& input, const Parameter& weight, const Parameter& bias,
                      const Moments& moments, double eps) {
  Tensor rstd = aten::rsqrt(moments.variance + eps);
  if (eps == 0) {  // A constant channel gives zeros.
    rstd = aten::where(moments.variance == 0, 0, rstd);
  }
  const Tensor scale = affine(rstd, per_channel("weight", weight, input));
  return {affine(moments.centred, scale, per_channel("bias", bias, input)), moments.mean, rstd};
}

/// One multiplication and one addition for each element. The rest folds into constants.
Tensor by_running_moments(const Tensor& input, const Parameter& weight, const Parameter& bias,
                          const Parameter& running_mean, const Parameter& running_var, double eps) {
  check(running_mean && running_var, "running_mean and running_var are needed outside training");
  const Tensor scale = affine(aten::rsqrt(*per_channel("running_var", running_var, input) + eps),
                              per_channel("weight", weight, input));
  const Tensor shift = affine(-*per_channel("running_mean", running_mean, input), scale,
                              per_channel("bias", bias, input));
  return widen(input) * scale + shift;
}

Triple batch_norm_with_moments(const Tensor& input, const Parameter& weight, const Parameter& bias,
                               const Parameter& running_mean, const Parameter& running_var,
                               bool training, double momentum, double eps) {
  const Ints dims = all_but_channels(input);
  const DType statistics = parameter_dtype(input, {weight, bias, running_mean, running_var});
  check(running_mean.has_value() == running_var.has_value(),
        "running_mean and running_var must both be given, or both be None");
  if (!training) {
    return {
        finish_like(by_running_moments(input, weight, bias, running_mean, running_var, eps), input),
        aten::zeros({0}, statistics), aten::zeros({0}, statistics)};
  }
  check(input.numel() > 0, "training needs at least one element, but input is {}", input);
  const auto [output, mean, rstd] = by_own_moments(
      input, weight, bias, observe(input, dims, running_mean, running_var, momentum), eps);
  return {finish_like(output, input), as_vector(mean, statistics), as_vector(rstd, statistics)};
}

Tensor batch_norm(const Tensor& input, const Parameter& weight, const Parameter& bias,
                  const Parameter& running_mean, const Parameter& running_var, bool training,
                  double momentum, double eps, bool /*cudnn_enabled*/) {
  if (known(input.numel() == 0)) {
    return aten::clone(input);
  }
  return native_batch_norm(input, weight, bias, running_mean, running_var, training, momentum, eps)
      .front();
}

tuple<Tensor, Tensor> update_stats(const Tensor& input, const Parameter& running_mean,
                                   const Parameter& running_var, double momentum) {
  const DType statistics = parameter_dtype(input, {running_mean, running_var});
  check(input.numel() > 0, "needs at least one element, but input is {}", input);
  const Moments moments =
      observe(input, all_but_channels(input), running_mean, running_var, momentum);
  return {as_vector(moments.mean, statistics), as_vector(moments.variance, statistics)};
}

Triple native_backward(const Tensor& grad_out, const Tensor& input, const Parameter& weight,
                       const Parameter& running_mean, const Parameter& running_var,
                       const Parameter& save_mean, const Parameter& save_invstd, bool train,
                       double eps, const std::vector<bool>& output_mask) {
  const Ints dims = all_but_channels(input);
  check_shape("grad_out", grad_out, input.sizes());
  check_output_mask(output_mask, 3);
  const DType parameters =
      parameter_dtype(input, {weight, running_mean, running_var, save_mean, save_invstd});
  const Parameter mean = per_channel("the mean", train ? save_mean : running_mean, input);
  const Parameter spread = per_channel("the variance", train ? save_invstd : running_var, input);
  check(mean && spread, "needs {}",
        train ? "save_mean and save_invstd" : "running_mean and running_var");
  const Tensor rstd = train ? *spread : aten::rsqrt(*spread + eps);
  const Tensor scale = affine(rstd, per_channel("weight", weight, input));
  const Tensor normalized = (widen(input) - *mean) * rstd;
  const Tensor grad = widen(grad_out);
  const Tensor grad_input =
      train ? normalization_gradient(grad, normalized, scale, dims) : grad * scale;
  return {output_mask[0] ? finish_like(grad_input, input) : Tensor(),
          output_mask[1] ? as_vector(prims::sum(grad * normalized, dims), parameters) : Tensor(),
          output_mask[2] ? as_vector(prims::sum(grad, dims), parameters) : Tensor()};
}

Triple backward(const Tensor& grad_out, const Tensor& input, const Parameter& weight,
                const Parameter& running_mean, const Parameter& running_var,
                const Parameter& save_mean, const Parameter& save_invstd, bool update, double eps,
                const std::vector<bool>& output_mask, const Tensor& /*reserve*/) {
  return native_backward(grad_out, input, weight, running_mean, running_var, save_mean, save_invstd,
                         update, eps, output_mask);
}

Tensor instance_norm(const Tensor& input, const Parameter& weight, const Parameter& bias,
                     const Parameter& running_mean, const Parameter& running_var,
                     bool use_input_stats, double momentum, double eps, bool /*cudnn_enabled*/) {
  check_rank("input", input, 2, kMaxRank);
  parameter_dtype(input, {weight, bias, running_mean, running_var});
  if (!use_input_stats) {
    return finish(by_running_moments(input, weight, bias, running_mean, running_var, eps),
                  input.dtype());
  }
  const Moments moments =
      observe(input, dim_range(2, input.rank()), running_mean, running_var, momentum);
  return finish(std::get<0>(by_own_moments(input, weight, bias, moments, eps)), input.dtype());
}

Values native_inputs(Draw& draw) { return batch_norm_inputs(draw, {draw.flag(), 0.25, 1e-3}); }
Values composite_inputs(Draw& draw) {
  return batch_norm_inputs(draw, {draw.flag(), 0.25, 1e-3, false});
}
Values update_stats_inputs(Draw& draw) {
  const Values values = batch_norm_inputs(draw, {});
  return {values[0], values[3], values[4], 0.25};
}

Values native_backward_inputs(Draw& draw) {
  const Values values = batch_norm_inputs(draw, {});
  const Shape sizes = values[0].tensor().sizes();
  return {draw.tensor(sizes),
          values[0],
          draw.tensor({sizes[1]}),
          values[3],
          values[4],
          draw.tensor({sizes[1]}),
          draw.tensor({sizes[1]}, kPositive),
          draw.flag(),
          1e-3,
          draw_output_mask(draw, 3)};
}

Values backward_inputs(Draw& draw) {
  Values values = native_backward_inputs(draw);
  values.emplace_back(draw.tensor({0}, DType::UInt8, kAnyValue));
  return values;
}

}  // namespace

Values batch_norm_inputs(Draw& draw, const Values& rest) {
  const Tensor input = draw.tensor(concat(draw.shape(2, 3, 1), {draw.size(2)}));
  const Shape channels = {input.size(1)};
  Values values = {input, draw.maybe(draw.tensor(channels)), draw.maybe(draw.tensor(channels)),
                   draw.tensor(channels, {.contiguous = true}),
                   draw.tensor(channels, {.lowest = 0, .contiguous = true})};
  values.insert(values.end(), rest.begin(), rest.end());
  return values;
}

void register_batch_norm(Library& library) {
  const auto def = [&](string_view schema, const Boxed& reference, Values (*rule)(Draw&)) {
    return library.def(schema, reference).dtypes(kFloating).inputs(rule);
  };
  def("batch_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? "
      "running_var, bool training, float momentum, float eps, bool cudnn_enabled) -> Tensor",
      batch_norm, composite_inputs);
  def("instance_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? "
      "running_var, bool use_input_stats, float momentum, float eps, bool cudnn_enabled) -> Tensor",
      instance_norm, composite_inputs);
  def("native_batch_norm(Tensor input, Tensor? weight, Tensor? bias, Tensor? running_mean, Tensor? "
      "running_var, bool training, float momentum, float eps) -> (Tensor, Tensor, Tensor)",
      batch_norm_with_moments, native_inputs)
      .out("out", {"out", "save_mean", "save_invstd"});
  def("batch_norm_update_stats(Tensor input, Tensor? running_mean, Tensor? running_var, float "
      "momentum) -> (Tensor, Tensor)",
      update_stats, update_stats_inputs)
      .out("out", {"out0", "out1"});
  def("native_batch_norm_backward(Tensor grad_out, Tensor input, Tensor? weight, Tensor? "
      "running_mean, Tensor? running_var, Tensor? save_mean, Tensor? save_invstd, bool train, "
      "float eps, bool[3] output_mask) -> (Tensor, Tensor, Tensor)",
      native_backward, native_backward_inputs)
      .out("out", {"out0", "out1", "out2"});
  def("batch_norm_backward(Tensor grad_out, Tensor input, Tensor weight, Tensor? running_mean, "
      "Tensor? running_var, Tensor? save_mean, Tensor? save_var, bool update, float eps, bool[3] "
      "output_mask, Tensor reserve) -> (Tensor, Tensor, Tensor)",
      backward, backward_inputs);
}

}  // namespace primref::refs
