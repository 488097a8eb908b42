// Losses that ask one score or distance to beat others by a margin.

#include "primref/ops/linalg.hpp"
#include "refs/nn/loss.hpp"
#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

Tensor margin_ranking_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                           double margin, int64_t reduction) {
  check_rank("input2", input2, input1.rank());
  check_rank("target", target, input1.rank());
  const Tensor shortfall =
      -widen_in_layout(target) * (widen_in_layout(input1) - widen_in_layout(input2)) + margin;
  return reduce_losses(aten::maximum(shortfall, 0), reduction,
                       loss_dtype({input1, input2, target}));
}

Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           double margin, double p, double eps, bool swap, int64_t reduction) {
  check_rank("positive", positive, anchor.rank());
  check_rank("negative", negative, anchor.rank());
  const auto distance = [&](const Tensor& a, const Tensor& b) {
    return aten::pairwise_distance(widen(a), widen(b), p, eps);
  };
  Tensor far = distance(anchor, negative);
  if (swap) {
    far = aten::minimum(far, distance(positive, negative));
  }
  return reduce_losses(aten::maximum(margin + distance(anchor, positive) - far, 0), reduction,
                       real_dtype(loss_dtype({anchor, positive, negative})));
}

Tensor cosine_embedding_loss(const Tensor& input1, const Tensor& input2, const Tensor& target,
                             double margin, int64_t reduction) {
  constexpr double kSmallestSquare = 1e-12;
  check_rank("target", target, 0, 1);
  check_rank("input1", input1, target.rank() + 1);
  check_rank("input2", input2, target.rank() + 1);
  const auto dot = [](const Tensor& a, const Tensor& b) {
    return aten::sum(widen(a) * widen(b), {-1});
  };
  const Tensor cosine = dot(input1, input2) / aten::sqrt((dot(input1, input1) + kSmallestSquare) *
                                                         (dot(input2, input2) + kSmallestSquare));
  const Tensor losses = aten::where(
      target == 1, 1 - cosine, aten::where(target == -1, aten::maximum(cosine - margin, 0), 0));
  return reduce_losses(losses, reduction, loss_dtype({input1, input2}));
}

/// The scores of the classes, as `[N, C]`.
Tensor as_scores(const Tensor& self) {
  check_rank("self", self, 0, 2);
  const Tensor scores = self.rank() == 2 ? self : aten::reshape(self, {1, self.numel()});
  check(scores.size(1) > 0, "{} has no classes", self);
  return widen(scores);
}

/// The gradient of each sample's sum over the classes, as `[N, 1]`.
Tensor sample_gradient(const Tensor& grad_output, const Tensor& scores, int64_t reduction) {
  const Dim samples = scores.size(0);
  const Tensor grad =
      aten::reshape(widen(grad_output), {reduction == kNoReduction ? samples : 1, 1});
  return unreduce(grad, reduction, samples) / scores.size(1);
}

/// By how much each other class comes within the margin of the labelled one.
struct Shortfalls {
  Tensor is_label;
  Tensor amount;
  Tensor weight;
};

Shortfalls shortfalls_of(const Tensor& self, const Tensor& target, const Scalar& p,
                         const Scalar& margin, const optional<Tensor>& weight) {
  const Tensor scores = as_scores(self);
  const Dim classes = scores.size(1);
  check(p.equals(1) || p.equals(2), "p must be 1 or 2, but is {}", p);
  check_dtype("target", target, {DType::Int64});
  check_shape("target", at_least_1d(target), {scores.size(0)});
  const Tensor label = checked_index(aten::unsqueeze(at_least_1d(target), 1), classes);
  const Tensor is_label = label == prims::iota(classes);
  const Tensor amount = margin - gather_along(scores, 1, label) + scores;
  Tensor label_weight = 1;
  if (weight) {
    check_dtype("weight", *weight, {self.dtype()});
    check_shape("weight", at_least_1d(*weight), {classes});
    label_weight = gather_along(broadcast_to(widen(*weight), scores.sizes()), 1, label);
  }
  return {is_label, aten::where(~is_label & (amount > 0), amount, 0), label_weight};
}

Tensor multi_margin_loss(const Tensor& self, const Tensor& target, const Scalar& p,
                         const Scalar& margin, const optional<Tensor>& weight, int64_t reduction) {
  const auto [is_label, amount, label_weight] = shortfalls_of(self, target, p, margin, weight);
  const Tensor losses = aten::mean((p.equals(1) ? amount : amount * amount) * label_weight, {1});
  return reduce_losses(aten::reshape(losses, target.sizes()), reduction, self.dtype());
}

Tensor multi_margin_loss_backward(const Tensor& grad_output, const Tensor& self,
                                  const Tensor& target, const Scalar& p, const Scalar& margin,
                                  const optional<Tensor>& weight, int64_t reduction) {
  const auto [is_label, amount, label_weight] = shortfalls_of(self, target, p, margin, weight);
  const Tensor slope =
      (p.equals(1) ? convert(amount > 0, amount.dtype()) : 2 * amount) * label_weight;
  const Tensor grad = aten::where(is_label, -prims::sum(slope, {1}), slope) *
                      sample_gradient(grad_output, amount, reduction);
  return finish(aten::reshape(grad, self.sizes()), self.dtype());
}

/// The same for several labels a sample. Their list ends at its first -1.
struct LabelPairs {
  /// `[N, C]`: how often each class is listed.
  Tensor count;
  /// `[N, C, C]`: each listed class against each unlisted one.
  Tensor amount;
};

LabelPairs label_pairs_of(const Tensor& self, const Tensor& target) {
  const Tensor scores = as_scores(self);
  const Dim classes = scores.size(1);
  check_dtype("target", target, {DType::Int64});
  check_shape("target", at_least_1d(target), at_least_1d(self).sizes());
  const Tensor label = aten::reshape(target, scores.sizes());
  check_values((label >= -1) & (label < classes), label,
               "target {} is neither -1 nor one of " + to_string(classes) + " classes",
               ErrorKind::Index);
  const Tensor is_listed = prims::scan(label, 1, "min") >= 0;
  const Tensor count = aten::zeros(scores.sizes(), scores.dtype());
  scatter_along(count, 1, label, convert(is_listed, scores.dtype()), "sum");
  const Tensor amount = 1 - aten::unsqueeze(scores, 2) + aten::unsqueeze(scores, 1);
  const Tensor competes = aten::unsqueeze(count > 0, 2) & aten::unsqueeze(count == 0, 1);
  return {count, aten::where(competes & (amount > 0), amount, 0)};
}

tuple<Tensor, Tensor> multilabel_forward(const Tensor& self, const Tensor& target,
                                         int64_t reduction) {
  const auto [count, amount] = label_pairs_of(self, target);
  const Tensor losses = aten::mean(aten::sum(amount, {2}) * count, {1});
  return {
      reduce_losses(aten::reshape(losses, subshape(self.sizes(), 0, -1)), reduction, self.dtype()),
      finish(aten::reshape(count > 0, target.sizes()), self.dtype())};
}

Tensor multilabel_margin_loss(const Tensor& self, const Tensor& target, int64_t reduction) {
  return std::get<0>(multilabel_forward(self, target, reduction));
}

Tensor multilabel_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                           int64_t reduction, const Tensor& is_target) {
  check_shape("is_target", is_target, target.sizes());
  const auto [count, amount] = label_pairs_of(self, target);
  const Tensor slope = (amount > 0) * aten::unsqueeze(count, 2);
  const Tensor grad = (aten::sum(slope, {1}) - aten::sum(slope, {2})) *
                      sample_gradient(grad_output, count, reduction);
  return finish(aten::reshape(grad, self.sizes()), self.dtype());
}

Values ranking_inputs(Draw& draw) {
  const Shape sizes = draw.shape();
  return {draw.tensor(sizes), draw.tensor(sizes), draw.tensor(sizes), 0.5, draw_reduction(draw)};
}

Values triplet_inputs(Draw& draw) {
  const Shape sizes = draw.shape(1, 3);
  return {draw.tensor(sizes),
          draw.tensor(sizes),
          draw.tensor(sizes),
          0.5,
          draw.choice({2.0, 1.0}),
          1e-6,
          draw.flag(),
          draw_reduction(draw)};
}

Values cosine_inputs(Draw& draw) {
  const Shape sizes = draw.shape(1, 2);
  return {draw.tensor(sizes), draw.tensor(sizes),
          draw.tensor(subshape(sizes, 0, -1), DType::Int64, {.lowest = -1, .highest = 1}), 0.25,
          draw_reduction(draw)};
}

Values multi_margin_inputs(Draw& draw) {
  const Shape sizes = draw.shape(1, 2, 1);
  return {draw.tensor(sizes),
          draw.indices(subshape(sizes, 0, -1), sizes.back()),
          draw.integer(1, 2),
          0.5,
          draw.maybe(draw.tensor({sizes.back()}, kFinite)),
          draw_reduction(draw)};
}

Values multilabel_inputs(Draw& draw) {
  const int64_t classes = draw.integer(1, 9);
  const Shape sizes = concat(draw.shape(0, 1, 1), {classes});
  return {
      draw.tensor(sizes),
      draw.tensor(sizes, DType::Int64, {.lowest = -1, .highest = static_cast<double>(classes - 1)}),
      draw_reduction(draw)};
}

Values multi_margin_backward_inputs(Draw& draw) {
  Values values = multi_margin_inputs(draw);
  const bool is_reduced = values.back().to<int64_t>() != kNoReduction;
  values.insert(values.begin(),
                draw.tensor(is_reduced ? Shape{} : subshape(values[0].tensor().sizes(), 0, -1)));
  return values;
}

Values multilabel_backward_inputs(Draw& draw) {
  // `is_target` has to agree with `target`, so every sample lists class 0 of two.
  const Dim samples = draw.integer(1, 4);
  std::vector<Scalar> labels;
  std::vector<Scalar> is_target;
  for (int64_t sample = 0; sample < samples; ++sample) {
    labels.insert(labels.end(), {0, draw.choice({-1, 0})});
    is_target.insert(is_target.end(), {1, 0});
  }
  return {draw.tensor({}), draw.tensor({samples, 2}),
          Tensor::of(DType::Int64, {samples, 2}, labels), draw.choice({kMean, kSum}),
          Tensor::of(draw.dtype(), {samples, 2}, is_target)};
}

}  // namespace

void register_margin_losses(Library& library) {
  const auto def = [&](string_view schema, const Boxed& reference, Values (*rule)(Draw&)) {
    return library.def(schema, reference).dtypes(kFloating).inputs(rule);
  };
  def("margin_ranking_loss(Tensor input1, Tensor input2, Tensor target, float margin=0., int "
      "reduction=1) -> Tensor",
      margin_ranking_loss, ranking_inputs)
      .dtypes(kInteger | kFloating);
  def("triplet_margin_loss(Tensor anchor, Tensor positive, Tensor negative, float margin=1., float "
      "p=2., float eps=9.9999999999999995e-07, bool swap=False, int reduction=1) -> Tensor",
      triplet_margin_loss, triplet_inputs)
      .dtypes(kNumeric);
  def("cosine_embedding_loss(Tensor input1, Tensor input2, Tensor target, float margin=0., int "
      "reduction=1) -> Tensor",
      cosine_embedding_loss, cosine_inputs)
      .dtypes(kReal);
  def("multi_margin_loss(Tensor self, Tensor target, Scalar p=1, Scalar margin=1, Tensor? "
      "weight=None, int reduction=1) -> Tensor",
      multi_margin_loss, multi_margin_inputs)
      .out();
  def("multi_margin_loss_backward(Tensor grad_output, Tensor self, Tensor target, Scalar p, Scalar "
      "margin, Tensor? weight=None, int reduction=1) -> Tensor",
      multi_margin_loss_backward, multi_margin_backward_inputs)
      .out("grad_input", {"grad_input"});
  def("multilabel_margin_loss(Tensor self, Tensor target, int reduction=1) -> Tensor",
      multilabel_margin_loss, multilabel_inputs)
      .out();
  def("multilabel_margin_loss_forward(Tensor self, Tensor target, int reduction) -> (Tensor "
      "output, Tensor is_target)",
      multilabel_forward, multilabel_inputs)
      .out("output", {"output", "is_target"}, ResultNames::Drop);
  def("multilabel_margin_loss_backward(Tensor grad_output, Tensor self, Tensor target, int "
      "reduction, Tensor is_target) -> Tensor",
      multilabel_backward, multilabel_backward_inputs)
      .out("grad_input", {"grad_input"});
}

}  // namespace primref::refs
