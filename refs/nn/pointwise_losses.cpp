// Losses that compare each element with its target, and then reduce.
//
// An unreduced loss is laid out like the first operand of its formula, so their order matters.

#include <numbers>

#include "refs/nn/loss.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

Tensor difference(const Tensor& self, const Tensor& target) {
  return widen_in_layout(self) - widen_in_layout(target);
}

Tensor clamped(const Tensor& x, double bound) {
  return aten::minimum(aten::maximum(x, -bound), bound);
}

/// `log(1 + exp(x))`, which does not overflow.
Tensor softplus(const Tensor& x) {
  return aten::maximum(x, 0) + aten::log1p(aten::exp(-aten::abs(x)));
}

/// `losses * weight`, which may not grow by it.
Tensor weighted(const Tensor& losses, const optional<Tensor>& weight) {
  return weight ? losses * broadcast_to(widen(*weight), losses.sizes()) : losses;
}

/// The gradient of `self`, from the `slope` of each loss.
Tensor chained(const Tensor& slope, const Tensor& grad_output, const Tensor& self,
               int64_t reduction) {
  return slope * unreduce(widen(grad_output), reduction, self.numel());
}

Tensor mse_loss(const Tensor& self, const Tensor& target, int64_t reduction) {
  const Tensor error = difference(self, target);
  return reduce_losses(error * error, reduction, result_type(self, target));
}

Tensor mse_loss_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                         int64_t reduction) {
  return finish(chained(2 * difference(self, target), grad_output, self, reduction), self.dtype());
}

Tensor l1_loss(const Tensor& self, const Tensor& target, int64_t reduction) {
  const DType dtype = real_dtype(result_type(self, target));
  return reduce_losses(aten::abs(difference(self, target)), reduction,
                       is_exact(dtype) && reduction == kSum ? DType::Int64 : dtype);
}

Tensor smooth_l1_loss(const Tensor& self, const Tensor& target, int64_t reduction, double beta) {
  check(beta >= 0, "beta must not be negative, but is {}", beta);
  const Tensor error = aten::abs(difference(self, target));
  return reduce_losses(aten::where(error < beta, 0.5 * error * error / beta, error - 0.5 * beta),
                       reduction, result_type(self, target));
}

Tensor smooth_l1_loss_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                               int64_t reduction, double beta) {
  const Tensor error = difference(self, target);
  const Tensor slope = aten::where(error <= -beta, -1, aten::where(error >= beta, 1, error / beta));
  return finish(chained(slope, grad_output, self, reduction), self.dtype());
}

Tensor huber_loss(const Tensor& self, const Tensor& target, int64_t reduction, double delta) {
  check(delta > 0, "delta must be positive, but is {}", delta);
  const Tensor error = aten::abs(difference(self, target));
  return reduce_losses(
      aten::where(error < delta, 0.5 * error * error, delta * (error - 0.5 * delta)), reduction,
      self.dtype());
}

Tensor huber_loss_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                           int64_t reduction, double delta) {
  return finish(chained(clamped(difference(self, target), delta), grad_output, self, reduction),
                self.dtype());
}

Tensor soft_margin_loss(const Tensor& self, const Tensor& target, int64_t reduction) {
  return reduce_losses(
      softplus(-widen_in_layout(self) * broadcast_to(widen_in_layout(target), self.sizes())),
      reduction, self.dtype());
}

Tensor soft_margin_loss_backward(const Tensor& grad_output, const Tensor& self,
                                 const Tensor& target, int64_t reduction) {
  const Tensor away = -widen_in_layout(target);
  const Tensor slope = away * aten::sigmoid(away * widen_in_layout(self));
  return reduce_losses(chained(slope, grad_output, self, reduction), kNoReduction, self.dtype());
}

/// `target` in the shape of `self`. Dimensions of size 1 may differ.
Tensor probabilities_like(const Tensor& self, const Tensor& target) {
  check_dtype("target", target, {self.dtype()});
  check(target.numel() == self.numel(), "{} and {} differ in size", self, target);
  return aten::reshape(widen_in_layout(target), self.sizes());
}

Tensor binary_cross_entropy(const Tensor& self, const Tensor& target,
                            const optional<Tensor>& weight, int64_t reduction) {
  constexpr double kLowestLog = -100;  // Keeps the loss finite at probabilities of 0 and 1.
  const Tensor x = widen_in_layout(self);
  const Tensor y = probabilities_like(self, target);
  check_values((x >= 0) & (x <= 1), x, "the input must lie between 0 and 1, but holds {}");
  check_values((y >= 0) & (y <= 1), y, "the target must lie between 0 and 1, but holds {}");
  const Tensor losses = aten::maximum(aten::log1p(-x), kLowestLog) * (y - 1) -
                        aten::maximum(aten::log(x), kLowestLog) * y;
  return reduce_losses(weighted(losses, weight), reduction, self.dtype());
}

Tensor binary_cross_entropy_backward(const Tensor& grad_output, const Tensor& self,
                                     const Tensor& target, const optional<Tensor>& weight,
                                     int64_t reduction) {
  constexpr double kSmallestVariance = 1e-12F;
  const Tensor x = widen_in_layout(self);
  const Tensor slope =
      (x - probabilities_like(self, target)) / aten::maximum((1 - x) * x, kSmallestVariance);
  return reduce_losses(chained(weighted(slope, weight), grad_output, self, reduction), kNoReduction,
                       self.dtype());
}

Tensor binary_cross_entropy_with_logits(const Tensor& self, const Tensor& target,
                                        const optional<Tensor>& weight,
                                        const optional<Tensor>& pos_weight, int64_t reduction) {
  check_dtype("target", target, kFloating);
  const Tensor y = widen_in_layout(target);
  const Tensor x = broadcast_to(widen_in_layout(self), y.sizes());
  const Tensor tail = aten::log1p(aten::exp(-aten::abs(x)));  // What both softplus terms share.
  const Tensor losses = (1 - y) * (aten::maximum(x, 0) + tail) +
                        weighted(y, pos_weight) * (aten::maximum(-x, 0) + tail);
  return reduce_losses(weighted(losses, weight), reduction, target.dtype());
}

Tensor kl_div(const Tensor& self, const Tensor& target, int64_t reduction, bool log_target) {
  check_dtype("target", target, kFloating);
  const Tensor x = widen_in_layout(self);
  const Tensor y = widen_in_layout(target);
  const Tensor losses =
      log_target ? aten::exp(y) * (y - x) : aten::where(y == 0, 0, y * aten::log(y)) - y * x;
  return reduce_losses(losses, reduction, result_type(self, target));
}

Tensor poisson_nll_loss(const Tensor& input, const Tensor& target, bool log_input, bool full,
                        double eps, int64_t reduction) {
  const Tensor x = widen_in_layout(input);
  const Tensor y = widen_in_layout(target);
  Tensor losses = log_input ? aten::exp(x) - y * x : x - y * aten::log(x + eps);
  if (full) {  // Stirling's approximation of log(y!).
    losses = losses + aten::where(y <= 1, 0,
                                  y * aten::log(y) - y + 0.5 * aten::log(2 * std::numbers::pi * y));
  }
  return reduce_losses(losses, reduction, loss_dtype({input, target}));
}

Tensor hinge_embedding_loss(const Tensor& self, const Tensor& target, double margin,
                            int64_t reduction) {
  const Tensor x = widen_in_layout(self);
  const Tensor losses =
      aten::where(target != 1, aten::maximum(margin - x, 0), 0) + aten::where(target != -1, x, 0);
  return reduce_losses(losses, reduction, self.dtype());
}

/// `self`, `target` and `reduction`.
template <const Domain& inputs = kAnyValue, const Domain& targets = inputs>
Values loss_inputs(Draw& draw) {
  const Shape sizes = draw.shape();
  return {draw.tensor(sizes, inputs), draw.tensor(sizes, targets),
          is_exact(draw.dtype()) ? draw.choice({kNoReduction, kSum}) : draw_reduction(draw)};
}

Values threshold_inputs(Draw& draw) {
  Values values = loss_inputs(draw);
  values.emplace_back(draw.choice({1.0, 0.25, 3.0}));
  return values;
}

template <const Domain& inputs>
Values weighted_inputs(Draw& draw) {
  Values values = loss_inputs<inputs, kUnitInterval>(draw);
  values.insert(values.begin() + 2,
                draw.maybe(draw.tensor(draw.broadcastable(values[0].tensor().sizes()))));
  return values;
}

Values logits_inputs(Draw& draw) {
  Values values = weighted_inputs<kFinite>(draw);
  values.insert(values.begin() + 3, draw.maybe(draw.tensor(values[0].tensor().sizes(), kPositive)));
  return values;
}

/// `grad_output`, and then what `forward` draws, where `reduction` is at `place`.
template <const auto& forward, std::size_t place = 2>
Values backward_inputs(Draw& draw) {
  Values values = forward(draw);
  const bool is_reduced = values[place].to<int64_t>() != kNoReduction;
  values.insert(values.begin(), draw.tensor(is_reduced ? Shape{} : values[0].tensor().sizes()));
  return values;
}

Values kl_div_inputs(Draw& draw) {
  Values values = loss_inputs<kAnyValue, kUnitInterval>(draw);
  values.emplace_back(draw.flag());
  return values;
}

Values poisson_inputs(Draw& draw) {
  const Values values = loss_inputs<kNonNegative>(draw);
  return {values[0], values[1], draw.flag(), draw.flag(), 1e-8, values[2]};
}

Values hinge_inputs(Draw& draw) {
  const Shape sizes = draw.shape();
  return {draw.tensor(sizes), draw.tensor(sizes, DType::Int64, {.lowest = -1, .highest = 1}), 0.5,
          draw_reduction(draw)};
}

}  // namespace

void register_pointwise_losses(Library& library) {
  const auto def = [&](string_view schema, const Boxed& reference, Values (*rule)(Draw&)) {
    return library.def(schema, reference)
        .dtypes(kFloating)
        .out_dtype(OutDType::SafeCast)
        .inputs(rule);
  };
  def("mse_loss(Tensor self, Tensor target, int reduction=1) -> Tensor", mse_loss, loss_inputs<>)
      .promoted_dtypes(kFloating)
      .out();
  def("mse_loss_backward(Tensor grad_output, Tensor self, Tensor target, int reduction) -> Tensor",
      mse_loss_backward, backward_inputs<loss_inputs<>>)
      .out("grad_input", {"grad_input"});
  def("l1_loss(Tensor self, Tensor target, int reduction=1) -> Tensor", l1_loss, loss_inputs<>)
      .promoted_dtypes(kNumeric);
  def("smooth_l1_loss(Tensor self, Tensor target, int reduction=1, float beta=1.) -> Tensor",
      smooth_l1_loss, threshold_inputs)
      .promoted_dtypes(kFloating)
      .out();
  def("smooth_l1_loss_backward(Tensor grad_output, Tensor self, Tensor target, int reduction, "
      "float beta) -> Tensor",
      smooth_l1_loss_backward, backward_inputs<threshold_inputs>)
      .out("grad_input", {"grad_input"});
  def("huber_loss(Tensor self, Tensor target, int reduction=1, float delta=1.) -> Tensor",
      huber_loss, threshold_inputs)
      .out();
  def("huber_loss_backward(Tensor grad_output, Tensor self, Tensor target, int reduction, float "
      "delta) -> Tensor",
      huber_loss_backward, backward_inputs<threshold_inputs>)
      .out("out", {"grad_input"});
  def("soft_margin_loss(Tensor self, Tensor target, int reduction=1) -> Tensor", soft_margin_loss,
      loss_inputs<>)
      .out();
  def("soft_margin_loss_backward(Tensor grad_output, Tensor self, Tensor target, int reduction) -> "
      "Tensor",
      soft_margin_loss_backward, backward_inputs<loss_inputs<>>)
      .out("grad_input", {"grad_input"});
  def("binary_cross_entropy(Tensor self, Tensor target, Tensor? weight=None, int reduction=1) -> "
      "Tensor",
      binary_cross_entropy, weighted_inputs<kUnitInterval>)
      .out();
  def("binary_cross_entropy_backward(Tensor grad_output, Tensor self, Tensor target, Tensor? "
      "weight=None, int reduction=1) -> Tensor",
      binary_cross_entropy_backward, backward_inputs<weighted_inputs<kUnitInterval>, 3>)
      .out("grad_input", {"grad_input"});
  def("binary_cross_entropy_with_logits(Tensor self, Tensor target, Tensor? weight=None, Tensor? "
      "pos_weight=None, int reduction=1) -> Tensor",
      binary_cross_entropy_with_logits, logits_inputs)
      .out();
  def("kl_div(Tensor self, Tensor target, int reduction=1, *, bool log_target=False) -> Tensor",
      kl_div, kl_div_inputs);
  def("poisson_nll_loss(Tensor input, Tensor target, bool log_input, bool full, float eps, int "
      "reduction) -> Tensor",
      poisson_nll_loss, poisson_inputs)
      .dtypes(kInteger | kFloating);
  def("hinge_embedding_loss(Tensor self, Tensor target, float margin=1., int reduction=1) -> "
      "Tensor",
      hinge_embedding_loss, hinge_inputs);
}

}  // namespace primref::refs
