// Connectionist temporal classification: the likelihood of a label sequence, summed over all of its
// alignments with the `T` steps of `log_probs`, which is `[T, N, C]`.
//
// A sequence of `L` labels has `2L + 1` states, the labels with blanks around them. The steps are
// unrolled, so `T` has to be known.

#include "refs/nn/loss.hpp"
#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

/// A length for each sample, given as a list or as a tensor.
struct Lengths {
  /// `[N, 1]`.
  Tensor values;
  optional<Dim> known_longest;

  explicit Lengths(const Ints& list)
      : values(Tensor::of(DType::Int64, {list.size(), 1}, {list.begin(), list.end()})),
        known_longest(0) {
    for (const int64_t length : list) {
      known_longest = max(*known_longest, length);
    }
  }

  explicit Lengths(const Tensor& tensor)
      : values(aten::reshape(convert(tensor, DType::Int64), {tensor.numel(), 1})) {
    check_dtype("the lengths", tensor, kInteger);
  }

  Dim longest() const {
    return known_longest ? *known_longest
                         : read(aten::amax(aten::maximum(values, 0), {})).item().to_dim();
  }
};

struct Lattice {
  /// `[N, states]`: the class of each state, and whether it may be entered from two states before.
  Tensor classes;
  Tensor can_skip;
  /// `[N, states]`: whether the state is one of the sample's.
  Tensor exists;
  /// `[N, states]`: 0 in the states where an alignment may end, and -inf elsewhere.
  Tensor ends;
  /// `[T, N, states]`: the log probability of each state's class.
  Tensor emissions;
};

/// `x[:, state - steps]`, or `fill` where there is no such state.
Tensor shifted(const Tensor& x, int64_t steps, const Scalar& fill = -kInfinity) {
  const Tensor padded = aten::constant_pad_nd(x, {max(Dim(steps), 0), max(Dim(-steps), 0)}, fill);
  return aten::narrow(padded, 1, max(Dim(-steps), 0), x.size(1));
}

Tensor finite_or_zero(const Tensor& highest) {
  return aten::where(highest == -kInfinity, 0, highest);
}

Tensor log_sum(const Tensor& a, const Tensor& b, const Tensor& c) {
  const Tensor shift = finite_or_zero(aten::maximum(a, aten::maximum(b, c)));
  return shift + aten::log(aten::exp(a - shift) + aten::exp(b - shift) + aten::exp(c - shift));
}

/// The labels at `place`, which is `[N, states]`. `targets` has a row each, or all one after
/// another.
Tensor labels_at(const Tensor& targets, const Tensor& lengths, const Tensor& place) {
  check_rank("targets", targets, 1, 2);
  check_dtype("targets", targets, {DType::Int32, DType::Int64});
  const Dim samples = lengths.size(0);
  if (targets.rank() == 2) {
    check_shape("targets", targets, {samples, targets.size(1)});
    check_values(lengths <= targets.size(1), lengths,
                 "target length {} exceeds the rows of targets");
  } else {
    const Tensor total = aten::sum(lengths, {});
    check_values(total == targets.size(0), total,
                 "the target lengths add up to {}, not to the length of targets");
  }
  if (known(targets.numel() == 0)) {
    return place;  // No state reads a label.
  }
  const Tensor start = targets.rank() == 2 ? Tensor(0) : prims::scan(lengths, 0, "sum") - lengths;
  return gather_along(broadcast_to(convert(targets, DType::Int64), {samples, targets.size(-1)}), 1,
                      place + start);
}

Lattice lattice_of(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                   const Tensor& target_lengths, Dim states, int64_t blank) {
  check_rank("log_probs", log_probs, 3);
  check(log_probs.numel() > 0, "log_probs must not be empty, but is {}", log_probs);
  const Dim steps = log_probs.size(0);
  const Dim samples = log_probs.size(1);
  const Dim class_count = log_probs.size(2);
  check(blank >= 0 && assume(blank < class_count), "blank is {}, but there are {} classes", blank,
        class_count);
  for (const Tensor& lengths : {input_lengths, target_lengths}) {
    check(lengths.size(0) == samples, "{} samples need as many lengths, but there are {}", samples,
          lengths.size(0));
    check_values(lengths >= 0, lengths, "length {} is negative");
  }
  check_values(input_lengths <= steps, input_lengths,
               "input length {} exceeds the " + to_string(steps) + " steps of log_probs");

  const Tensor state = positions({samples, states}, 1);
  const Tensor exists = state <= 2 * target_lengths;
  const Tensor labels = labels_at(targets, target_lengths, aten::floor_divide(state, 2));
  const Tensor classes =
      checked_index(aten::where(exists & ((state & 1) == 1), labels, blank), class_count);
  const Tensor x = widen(log_probs);
  const Tensor emissions = gather_along(x, 2, broadcast_to(classes, {steps, samples, states}));
  return {
      classes, classes != shifted(classes, 2, blank), exists,
      aten::where(exists & (state >= 2 * target_lengths - 1), convert(0, x.dtype()), -kInfinity),
      aten::where(exists, emissions, -kInfinity)};
}

/// Each sample's loss, and `log_alpha`: the log probability of being in each state at each step.
tuple<Tensor, Tensor> forward(const Tensor& log_probs, const Tensor& targets,
                              const Tensor& input_lengths, const Tensor& target_lengths,
                              Dim longest, int64_t blank) {
  const Lattice lattice =
      lattice_of(log_probs, targets, input_lengths, target_lengths, 2 * longest + 1, blank);
  Tensor alpha = aten::where(positions(lattice.ends.sizes(), 1) == 0,
                             convert(0, lattice.ends.dtype()), -kInfinity);
  Tensors alphas;
  for (int64_t step = 0; step < log_probs.size(0).value(); ++step) {
    const Tensor entered = log_sum(alpha, shifted(alpha, 1),
                                   aten::where(lattice.can_skip, shifted(alpha, 2), -kInfinity));
    alpha = aten::where(step < input_lengths, entered + aten::select(lattice.emissions, 0, step),
                        alpha);
    alphas.push_back(alpha);
  }
  const Tensor ended = alpha + lattice.ends;
  const Tensor shift = finite_or_zero(prims::amax(ended, {1}));
  const Tensor likelihood = shift + aten::log(prims::sum(aten::exp(ended - shift), {1}));
  return {finish(prims::squeeze(-likelihood, {1}), log_probs.dtype()),
          finish(aten::stack(alphas, 1), log_probs.dtype())};
}

template <class List>
tuple<Tensor, Tensor> with_log_alpha(const Tensor& log_probs, const Tensor& targets,
                                     const List& input_lengths, const List& target_lengths,
                                     int64_t blank, bool /*zero_infinity*/) {
  const Lengths labels(target_lengths);
  return forward(log_probs, targets, Lengths(input_lengths).values, labels.values, labels.longest(),
                 blank);
}

template <class List>
Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, const List& input_lengths,
                const List& target_lengths, int64_t blank, int64_t reduction, bool zero_infinity) {
  const bool is_single = log_probs.rank() == 2;
  const Lengths labels(target_lengths);
  // Padded targets bound the lengths, so that no data has to be read.
  const Dim longest =
      targets.rank() == 2 && !labels.known_longest ? targets.size(1) : labels.longest();
  Tensor losses =
      std::get<0>(forward(is_single ? aten::unsqueeze(log_probs, 1) : log_probs, targets,
                          Lengths(input_lengths).values, labels.values, longest, blank));
  if (zero_infinity) {
    losses = aten::where(losses == kInfinity, 0, losses);
  }
  if (reduction == kMean) {
    losses = losses / aten::maximum(prims::squeeze(labels.values, {1}), 1);
  }
  return reduce_losses(is_single ? prims::squeeze(losses, {0}) : losses, reduction,
                       log_probs.dtype());
}

/// `[T, N, states]`: the log probability of the steps after each one, from each state.
Tensor log_beta(const Lattice& lattice, const Tensor& input_lengths) {
  Tensors betas(lattice.emissions.size(0).value(), lattice.ends);
  for (int64_t step = std::ssize(betas) - 1; step > 0; --step) {
    const Tensor next = betas[step] + aten::select(lattice.emissions, 0, step);
    const Tensor left = log_sum(next, shifted(next, -1),
                                shifted(aten::where(lattice.can_skip, next, -kInfinity), -2));
    betas[step - 1] = aten::where(step < input_lengths, left, lattice.ends);
  }
  return aten::stack(betas, 0);
}

/// As in eager, this is the gradient of the logits that `log_probs` is the log softmax of.
template <class List>
Tensor backward(const Tensor& grad, const Tensor& log_probs, const Tensor& targets,
                const List& input_lengths, const List& target_lengths,
                const Tensor& neg_log_likelihood, const Tensor& log_alpha, int64_t blank,
                bool zero_infinity) {
  check_rank("log_alpha", log_alpha, 3);
  const Tensor lengths = Lengths(input_lengths).values;
  const Lattice lattice = lattice_of(log_probs, targets, lengths, Lengths(target_lengths).values,
                                     log_alpha.size(2), blank);
  check_shape("log_alpha", log_alpha, {log_probs.size(1), log_probs.size(0), log_alpha.size(2)});
  check_shape("grad", grad, {log_probs.size(1)});
  check_shape("neg_log_likelihood", neg_log_likelihood, grad.sizes());
  const Tensor loss = aten::unsqueeze(neg_log_likelihood, 1);
  const Tensor in_state = aten::where(
      lattice.exists,
      aten::exp(aten::transpose(log_alpha, 0, 1) + log_beta(lattice, lengths) + loss), 0);
  const Tensor in_class = aten::zeros(log_probs.sizes(), in_state.dtype());
  scatter_along(in_class, 2, broadcast_to(lattice.classes, in_state.sizes()), in_state, "sum");
  const Tensor result = aten::where(loss == kInfinity, zero_infinity ? 0 : kNaN,
                                    (aten::exp(log_probs) - in_class) * aten::unsqueeze(grad, 1));
  return finish(aten::where(positions(log_probs.sizes(), 0) < lengths, result, 0),
                log_probs.dtype());
}

constexpr Domain kLogProbability = {.lowest = -8, .highest = 0};

template <class List>
Value as_lengths(const Ints& lengths) {
  if constexpr (std::same_as<List, Ints>) {
    return lengths;
  } else {
    return Tensor::of(DType::Int64, {lengths.size()}, {lengths.begin(), lengths.end()});
  }
}

template <class List>
Values forward_inputs(Draw& draw) {
  const int64_t steps = draw.integer(1, 5);
  const int64_t classes = draw.integer(2, 4);
  const int64_t longest = draw.integer(1, 3);
  Ints inputs = {steps};
  Ints labels = {longest};
  for (int64_t more = draw.integer(0, 2); more > 0; --more) {
    inputs.push_back(draw.integer(1, steps));
    labels.push_back(draw.integer(0, longest));
  }
  return {draw.tensor({steps, inputs.size(), classes}, kLogProbability),
          draw.indices({inputs.size(), longest}, classes - 1), as_lengths<List>(inputs),
          as_lengths<List>(labels), classes - 1};
}

template <class List>
Values loss_inputs(Draw& draw) {
  Values values = forward_inputs<List>(draw);
  values.insert(values.end(), {draw_reduction(draw), draw.flag()});
  return values;
}

template <class List>
Values backward_inputs(Draw& draw) {
  const Values values = forward_inputs<List>(draw);
  const Shape sizes = values[0].tensor().sizes();
  const Dim states = 2 * values[1].tensor().size(1) + 1;
  return {draw.tensor({sizes[1]}, kFinite),
          values[0],
          values[1],
          values[2],
          values[3],
          draw.tensor({sizes[1]}, kUnitInterval),
          draw.tensor({sizes[1], sizes[0], states}, kLogProbability),
          values[4]};
}

}  // namespace

void register_ctc_loss(Library& library) {
  const auto def = [&](string_view schema, const Boxed& reference, Values (*rule)(Draw&)) {
    return library.def(schema, reference).dtypes({DType::Float32, DType::Float64}).inputs(rule);
  };
  def("ctc_loss.IntList(Tensor log_probs, Tensor targets, int[] input_lengths, int[] "
      "target_lengths, int blank=0, int reduction=1, bool zero_infinity=False) -> Tensor",
      ctc_loss<Ints>, loss_inputs<Ints>);
  def("ctc_loss.Tensor(Tensor log_probs, Tensor targets, Tensor input_lengths, Tensor "
      "target_lengths, int blank=0, int reduction=1, bool zero_infinity=False) -> Tensor",
      ctc_loss<Tensor>, loss_inputs<Tensor>);
  def("_ctc_loss(Tensor log_probs, Tensor targets, int[] input_lengths, int[] target_lengths, int "
      "blank=0, bool zero_infinity=False) -> (Tensor, Tensor)",
      with_log_alpha<Ints>, forward_inputs<Ints>)
      .out("out", {"out0", "out1"});
  def("_ctc_loss.Tensor(Tensor log_probs, Tensor targets, Tensor input_lengths, Tensor "
      "target_lengths, int blank=0, bool zero_infinity=False) -> (Tensor, Tensor)",
      with_log_alpha<Tensor>, forward_inputs<Tensor>)
      .out("Tensor_out", {"out0", "out1"});
  def("_ctc_loss_backward(Tensor grad, Tensor log_probs, Tensor targets, int[] input_lengths, "
      "int[] target_lengths, Tensor neg_log_likelihood, Tensor log_alpha, int blank, bool "
      "zero_infinity=False) -> Tensor",
      backward<Ints>, backward_inputs<Ints>)
      .out();
  def("_ctc_loss_backward.Tensor(Tensor grad, Tensor log_probs, Tensor targets, Tensor "
      "input_lengths, Tensor target_lengths, Tensor neg_log_likelihood, Tensor log_alpha, int "
      "blank, bool zero_infinity=False) -> Tensor",
      backward<Tensor>, backward_inputs<Tensor>);
}

}  // namespace primref::refs
