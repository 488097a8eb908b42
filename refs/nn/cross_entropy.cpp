// Cross entropy of logits `[C]` or `[N, C, ...]`, against class labels or class probabilities.

#include "refs/nn/loss.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

constexpr Op<Tensor(Tensor self, Tensor target, optional<Tensor> weight, int64_t reduction,
                    Dim ignore_index)>
    nll_loss{"aten::nll_loss_nd"};

int64_t class_dim(const Tensor& self) { return self.rank() == 1 ? 0 : 1; }

/// Each sample's `-sum(weight * x)` over the classes.
Tensor negated_class_sum(const Tensor& x, const optional<Tensor>& weight) {
  const int64_t dim = class_dim(x);
  if (weight) {
    check_shape("weight", *weight, {x.size(dim)});
  }
  return -aten::sum(weight ? x * along(widen(*weight), dim, x.rank()) : x, {dim});
}

Tensor against_probabilities(const Tensor& log_probs, const Tensor& target,
                             const optional<Tensor>& weight, double smoothing) {
  check_dtype("a target of the input's shape", target, kFloating);
  const Dim classes = log_probs.size(class_dim(log_probs));
  Tensor wanted = widen(target);
  if (smoothing > 0) {
    wanted = wanted * (1 - smoothing) + convert(smoothing, wanted.dtype()) / classes;
  }
  return negated_class_sum(log_probs * wanted, weight);
}

Tensor against_labels(const Tensor& log_probs, const Tensor& target, const optional<Tensor>& weight,
                      int64_t reduction, Dim ignore_index, double smoothing) {
  Tensor loss = nll_loss(log_probs, target, weight, reduction, ignore_index);
  if (smoothing <= 0) {
    return loss;
  }
  // A share of the target is spread evenly over all classes.
  Tensor uniform = negated_class_sum(log_probs, weight);
  uniform = aten::where(
      aten::reshape(convert(target, DType::Int64), uniform.sizes()) != ignore_index, uniform, 0);
  if (reduction != kNoReduction) {
    uniform = aten::sum(uniform, {});
  }
  if (reduction == kMean) {  // The labels' total weight is their loss on log probabilities of -1.
    const Tensor minus_ones = prims::full(log_probs.sizes(), -1, log_probs.dtype());
    uniform = uniform / nll_loss(minus_ones, target, weight, kSum, ignore_index);
  }
  return (1 - smoothing) * loss + uniform * smoothing / log_probs.size(class_dim(log_probs));
}

Tensor cross_entropy(const Tensor& self, const Tensor& target, const optional<Tensor>& weight,
                     int64_t reduction, Dim ignore_index, double label_smoothing) {
  check_rank("self", self, 1, kMaxRank);
  check(label_smoothing <= 1, "label_smoothing must be at most 1, but is {}", label_smoothing);
  const Tensor log_probs = aten::log_softmax(widen(self), class_dim(self));
  if (is_floating(target.dtype()) || known_equal(target.sizes(), self.sizes())) {
    check_shape("a target of probabilities", target, self.sizes());
    check(ignore_index < 0, "ignore_index needs a target of labels, but that is {}", target);
    const DType dtype = promote_types(promote_types(self.dtype(), target.dtype()),
                                      weight ? weight->dtype() : self.dtype());
    const Tensor losses = against_probabilities(log_probs, target, weight, label_smoothing);
    if (reduction == kMean && known(self.numel() == 0)) {
      return aten::full({}, kNaN, dtype);
    }
    return reduce_losses(losses, reduction, dtype);
  }
  if (weight) {
    check_dtype("weight", *weight, {self.dtype()});
  }
  return finish(against_labels(log_probs, target, weight ? optional(widen(*weight)) : nullopt,
                               reduction, ignore_index, label_smoothing),
                self.dtype());
}

Values cross_entropy_inputs(Draw& draw) {
  const Tensor self = draw.tensor(draw.shape(1, 4, 1));
  const Dim classes = self.size(class_dim(self));
  Shape samples = self.sizes();
  samples.erase(samples.begin() + class_dim(self));
  const bool has_labels = !draw.flag();
  return {
      self,
      has_labels ? draw.indices(samples, classes + 1) : draw.tensor(self.sizes(), kUnitInterval),
      draw.maybe(draw.tensor({classes}, kPositive)),
      draw_reduction(draw),
      has_labels ? classes : -100,
      draw.choice({0.0, 0.25})};
}

}  // namespace

void register_cross_entropy(Library& library) {
  library
      .def(
          "cross_entropy_loss(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, "
          "SymInt ignore_index=-100, float label_smoothing=0.) -> Tensor",
          cross_entropy)
      .dtypes(kFloating)
      .inputs(cross_entropy_inputs);
}

}  // namespace primref::refs
