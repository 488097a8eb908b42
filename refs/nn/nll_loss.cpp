// The negative log likelihood loss, at every rank.

#include "refs/nn/loss.hpp"
#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

/// The input is `[C]` or `[N, C, ...]`, and the target has the same shape without the classes.
int64_t class_dim(const Tensor& self) { return self.rank() == 1 ? 0 : 1; }

Shape sample_sizes(const Shape& sizes) {
  return sizes.size() == 1 ? Shape{} : concat({sizes[0]}, subshape(sizes, 2));
}

/// What each sample contributes to the loss.
struct Samples {
  Tensor label;
  /// False where the label is `ignore_index`, which need not be a class.
  Tensor counts;
  /// The weight of the label's class, and 0 where the sample does not count.
  Tensor weight;
};

/// `x[n, label[n, ...], ...]`.
Tensor at_labels(const Tensor& x, const Tensor& label) {
  Tensors indices;
  for (int64_t dim = 0; dim < label.rank(); ++dim) {
    indices.push_back(positions(label.sizes(), dim));
  }
  indices.insert(indices.begin() + class_dim(x), label);
  return AdvancedIndex(x, indices).gather();
}

Samples samples_of(const Tensor& self, const Tensor& target, const optional<Tensor>& weight,
                   Dim ignore_index) {
  check_rank("self", self, 1, kMaxRank);
  check_dtype("target", target, {DType::Int64, DType::UInt8});
  // A single sample's target may be a vector of one.
  const bool is_single = self.rank() == 1 && target.rank() == 1 && known(target.size(0) == 1);
  const Tensor label = convert(is_single ? prims::squeeze(target, {0}) : target, DType::Int64);
  check_shape("target", label, sample_sizes(self.sizes()));

  const Dim classes = self.size(class_dim(self));
  const Tensor counts = label != ignore_index;
  check_values(~counts | ((label >= 0) & (label < classes)), label,
               "target {} is out of range for " + to_string(classes) + " classes",
               ErrorKind::Index);
  if (!weight) {
    return {label, counts, convert(counts, compute_dtype(self.dtype()))};
  }
  check_dtype("weight", *weight, {self.dtype()});
  check_shape("weight", *weight, {classes});
  const Tensor class_weights =
      aten::expand(along(*weight, class_dim(self), self.rank()), self.sizes());
  return {label, counts, aten::where(counts, widen(at_labels(class_weights, label)), 0)};
}

tuple<Tensor, Tensor> nll_loss(const Tensor& self, const Tensor& target,
                               const optional<Tensor>& weight, int64_t reduction,
                               Dim ignore_index) {
  check_reduction(reduction);
  const Samples samples = samples_of(self, target, weight, ignore_index);
  const Tensor losses =
      aten::where(samples.counts, -widen(at_labels(self, samples.label)) * samples.weight, 0);
  if (reduction == kNoReduction && self.rank() > 1) {
    return {finish(losses, self.dtype()), aten::zeros({}, self.dtype())};
  }
  const Tensor total_weight = aten::sum(samples.weight, {});
  const Tensor total = aten::sum(losses, {});
  return {finish(reduction == kMean ? total / total_weight : total, self.dtype()),
          finish(total_weight, self.dtype())};
}

Tensor nll_loss_backward(const Tensor& grad_output, const Tensor& self, const Tensor& target,
                         const optional<Tensor>& weight, int64_t reduction, Dim ignore_index,
                         const Tensor& total_weight) {
  check_reduction(reduction);
  const Samples samples = samples_of(self, target, weight, ignore_index);
  Tensor grad = widen(grad_output);
  if (reduction == kNoReduction && self.rank() > 1) {
    check_shape("grad_output", grad_output, samples.label.sizes());
  } else {
    grad = aten::reshape(grad, {});
    grad = reduction == kMean ? grad / aten::reshape(widen(total_weight), {}) : grad;
  }
  const auto spread = [&](const Tensor& x) { return aten::unsqueeze(x, class_dim(self)); };
  const Tensor is_label =
      spread(samples.counts) & (spread(samples.label) == positions(self.sizes(), class_dim(self)));
  return finish(aten::where(is_label, spread(-grad * samples.weight), 0), self.dtype());
}

/// ATen has the same loss under one name for ranks 1 and 2, and another for rank 4.
template <int64_t lowest, int64_t highest>
tuple<Tensor, Tensor> at_ranks(const Tensor& self, const Tensor& target,
                               const optional<Tensor>& weight, int64_t reduction,
                               Dim ignore_index) {
  check_rank("self", self, lowest, highest);
  return nll_loss(self, target, weight, reduction, ignore_index);
}

template <int64_t lowest, int64_t highest>
Tensor loss_at_ranks(const Tensor& self, const Tensor& target, const optional<Tensor>& weight,
                     int64_t reduction, Dim ignore_index) {
  return std::get<0>(at_ranks<lowest, highest>(self, target, weight, reduction, ignore_index));
}

template <int64_t lowest, int64_t highest>
Values forward_inputs(Draw& draw) {
  const Tensor self = draw.tensor(draw.shape(lowest, highest, 1));
  const Dim classes = self.size(class_dim(self));
  // The ignored label is one past the classes, or one of them.
  const bool ignores_extra = draw.flag();
  return {self, draw.indices(sample_sizes(self.sizes()), ignores_extra ? classes + 1 : classes),
          draw.maybe(draw.tensor({classes}, kPositive)), draw_reduction(draw),
          ignores_extra ? classes : 0};
}

template <int64_t lowest, int64_t highest>
Values backward_inputs(Draw& draw) {
  Values values = forward_inputs<lowest, highest>(draw);
  const bool per_sample = values[3].to<int64_t>() == kNoReduction;
  values.insert(values.begin(), draw.tensor(per_sample ? values[1].tensor().sizes() : Shape{}));
  values.emplace_back(draw.tensor({}, kPositive));
  return values;
}

}  // namespace

void register_nll_loss(Library& library) {
  library
      .def(
          "nll_loss_nd(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, SymInt "
          "ignore_index=-100) -> Tensor",
          loss_at_ranks<1, kMaxRank>)
      .dtypes(kFloating)
      .inputs(forward_inputs<1, 5>);
  library
      .def(
          "nll_loss(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, SymInt "
          "ignore_index=-100) -> Tensor",
          loss_at_ranks<1, 2>)
      .dtypes(kFloating)
      .out()
      .inputs(forward_inputs<1, 2>);
  library
      .def(
          "nll_loss2d(Tensor self, Tensor target, Tensor? weight=None, int reduction=1, SymInt "
          "ignore_index=-100) -> Tensor",
          loss_at_ranks<4, 4>)
      .dtypes(kFloating)
      .out()
      .inputs(forward_inputs<4, 4>);
  library
      .def(
          "nll_loss_forward(Tensor self, Tensor target, Tensor? weight, int reduction, SymInt "
          "ignore_index) -> (Tensor output, Tensor total_weight)",
          at_ranks<1, 2>)
      .dtypes(kFloating)
      .out("output", {"output", "total_weight"}, ResultNames::Drop)
      .inputs(forward_inputs<1, 2>);
  library
      .def(
          "nll_loss2d_forward(Tensor self, Tensor target, Tensor? weight, int reduction, SymInt "
          "ignore_index) -> (Tensor output, Tensor total_weight)",
          at_ranks<4, 4>)
      .dtypes(kFloating)
      .out("output", {"output", "total_weight"}, ResultNames::Drop)
      .inputs(forward_inputs<4, 4>);
  library
      .def(
          "nll_loss_backward(Tensor grad_output, Tensor self, Tensor target, Tensor? weight, int "
          "reduction, SymInt ignore_index, Tensor total_weight) -> Tensor",
          nll_loss_backward)
      .dtypes(kFloating)
      .out("grad_input", {"grad_input"})
      .inputs(backward_inputs<1, 2>);
  library
      .def(
          "nll_loss2d_backward(Tensor grad_output, Tensor self, Tensor target, Tensor? weight, int "
          "reduction, SymInt ignore_index, Tensor total_weight) -> Tensor",
          nll_loss_backward)
      .dtypes(kFloating)
      .out("grad_input", {"grad_input"})
      .inputs(backward_inputs<4, 4>);
}

}  // namespace primref::refs
