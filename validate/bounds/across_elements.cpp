// The bounds of prims that join many elements. The interpreter runs each once for its values, and
// again on magnitudes, errors and signs, so no loop of a prim is written a second time here.

#include <algorithm>
#include <array>
#include <utility>

#include "executor/interpreter/interpreter.hpp"
#include "validate/bounds/rules.hpp"

namespace primref::validate {
namespace {

/// Up to this many terms, the worst case is about as tight as the statistical bound.
constexpr double kFewTerms = 16;

bool is_certain(const Bounded& array) {
  return std::ranges::all_of(array.errors, [](double error) { return error <= 0; });
}

bool has_errors(const Bounded& array) {
  return std::ranges::any_of(array.errors, [](double error) { return error != 0; });
}

/// How many more of `terms` signs are on one side than chance explains.
double imbalance(double sign_sum, double terms) {
  return std::max(0.0, std::abs(sign_sum) - 4 * std::sqrt(terms));
}

class Joining {
 public:
  Joining(const Node& node, Operands operands, const Precision& precision)
      : node_(node),
        operands_(operands),
        dtype_(operands.back().dtype),
        // A scatter rounds to its target at each step, where the others have an accumulator.
        format_(node.prim == Prim::Scatter ? Format(dtype_, precision.of_steps)
                                           : Format(compute_dtype(dtype_), precision.of_sums)),
        stored_(dtype_, {}),
        unstable_(node.prim == Prim::Argsort && precision.unstable_sorts),
        steps_(compute_dtype(dtype_), precision.of_steps),
        flushes_(precision.flushes_factors && node.is_in(PrimGroup::Contraction)) {}

  Bounded result() const {
    Bounded result;
    result.dtype = node_.dtype;
    result.values = run(node_, dtype_, [](const Bounded& x, std::size_t) { return x.values; });
    result.errors = errors(result);
    if (is_exact(node_.dtype)) {
      wrap_integers(result);
    }
    return result;
  }

 private:
  /// Runs `node` with each data operand replaced by `array(operand, position)`.
  template <class Array>
  Numbers run(const Node& node, DType dtype, const Array& array) const {
    std::vector<Numbers> made(operands_.size());
    std::vector<const Numbers*> given(operands_.size());
    for (std::size_t k = 0; k < operands_.size(); ++k) {
      given[k] = is_index(node_, k) ? &operands_[k].values : &(made[k] = array(operands_[k], k));
    }
    return interpret(node, dtype, given);
  }

  /// Runs `node` in float64 on `measure(magnitude, bound, sign, position)` of each element. A value
  /// that is not finite has magnitude 0, since it is right or wrong whatever the roundings.
  template <class Measure>
  Numbers measured(const Node& node, const Measure& measure) const {
    return run(node, DType::Float64, [&](const Bounded& x, std::size_t k) {
      Numbers measures(x.elements());
      const std::size_t parts = Bounded::parts(x.dtype);
      for (std::size_t i = 0; i < measures.size(); ++i) {
        double magnitude = 0;
        double bound = 0;
        for (std::size_t part = i * parts; part < (i + 1) * parts; ++part) {
          const Estimate number = entry(x, part);
          const bool finite = std::isfinite(number.value);
          magnitude += finite ? std::abs(number.value) : 0;
          const bool unknown =
              !is_exact(x.dtype) && (format_.may_overflow(number) || stored_.may_overflow(number) ||
                                     (parts == 2 && !finite));
          bound += unknown ? kUnknown : number.bound() + (finite ? loss_as_factor(number) : 0);
        }
        const double first = x.values[i * parts];
        measures[i] = measure(magnitude, bound, first > 0 ? 1.0 : first < 0 ? -1.0 : 0.0, k);
      }
      return measures;
    });
  }

  /// What a factor may lose on its way into a contraction: a computed one may be stored first.
  double loss_as_factor(Estimate x) const {
    if (!node_.is_in(PrimGroup::Contraction) || is_exact(dtype_)) {
      return 0;
    }
    const double size = std::abs(x.value);
    if (flushes_ && size < format_.smallest_normal) {
      return size;
    }
    return x.error != 0 && steps_.unit > format_.unit ? steps_.unit * size + steps_.tiny : 0;
  }

  template <class Test>
  bool all_data(const Test& test) const {
    return test(operands_.front()) && test(operands_.back());
  }

  Combine combine() const {
    if (node_.prim == Prim::Scan || node_.prim == Prim::Scatter) {
      return combine_named(node_.attributes.back().string());
    }
    if (node_.prim == Prim::Amax || node_.prim == Prim::Amin) {
      return Combine::Max;
    }
    return node_.prim == Prim::Prod ? Combine::Prod : Combine::Sum;
  }

  /// The same elements, joined by their maximum.
  Node maximum() const {
    Node node = node_;
    if (node.is_in(PrimGroup::Reduction)) {
      node.prim = Prim::Amax;
      node.info = &prim_info(Prim::Amax);
    } else {
      node.attributes.back() = "max";
    }
    return node;
  }

  Numbers errors(const Bounded& result) const {
    const std::size_t count = result.values.size();
    const auto indices = operands_.subspan(1, std::max<std::size_t>(operands_.size(), 2) - 2);
    if (!std::ranges::all_of(indices, is_certain)) {
      return Numbers(count, kUnknown);
    }
    if (node_.prim == Prim::Argsort || (is_exact(dtype_) && node_.prim != Prim::Scatter)) {
      if (all_data(is_certain)) {
        return unstable_ ? tie_errors(result) : Numbers(count, 0.0);
      }
      if (node_.prim == Prim::Argsort || node_.is_in(PrimGroup::Contraction)) {
        return Numbers(count, kUnknown);
      }
    }
    if (combine() == Combine::Replace) {
      return run(node_, is_complex(dtype_) ? dtype_ : DType::Float64,
                 [](const Bounded& x, std::size_t) { return x.errors; });
    }
    Numbers errors;
    if (is_exact(dtype_)) {
      errors = measured(maximum(), [](double, double bound, auto...) { return bound; });
      std::ranges::replace_if(errors, [](double error) { return error > 0; }, kUnknown);
    } else if (combine() == Combine::Sum) {
      errors = sum_errors(result);
    } else {
      errors = combine() == Combine::Prod ? product_errors(result) : extreme_errors(result);
    }
    std::ranges::replace_if(errors, [](double error) { return std::isnan(error); }, kUnknown);
    if (is_complex(dtype_)) {
      errors.resize(count);
      for (std::size_t i = count; i-- > 0;) {
        errors[i] = errors[i / 2];
      }
    }
    return errors;
  }

  /// The position of a tied element may be any. It stays certain, since the values that it picks
  /// are.
  Numbers tie_errors(const Bounded& order) const {
    const auto dim = node_.attributes.front().to<std::int64_t>();
    const std::int64_t length = node_.sizes[dim];
    const std::int64_t step = contiguous_strides(node_.sizes)[dim];
    const Bounded& x = operands_.front();
    const auto picked = [&](std::int64_t i) {
      return i + (order.integer(i) - i / step % length) * step;
    };
    Numbers errors(order.values.size());
    for (std::int64_t i = 0; i < std::ssize(errors); ++i) {
      if (i / step % length > 0) {
        const double a = x.values[picked(i - step)];
        const double b = x.values[picked(i)];
        if (is_exact(dtype_) ? x.integer(picked(i - step)) == x.integer(picked(i))
                             : a == b || (std::isnan(a) && std::isnan(b))) {
          errors[i - step] = errors[i] = -static_cast<double>(length);
        }
      }
    }
    return errors;
  }

  Numbers extreme_errors(const Bounded& result) const {
    Numbers errors = all_data([](const Bounded& x) { return !has_errors(x); })
                         ? Numbers(result.values.size())
                         : measured(maximum(), [](double, double bound, auto...) { return bound; });
    const double sign = all_data(is_certain) ? -1 : 1;
    for (std::size_t i = 0; i < errors.size(); ++i) {
      if (errors[i] != kUnknown) {
        errors[i] = std::isfinite(result.values[i]) ? errors[i] * sign : 0;
      }
      errors[i] = errors[i] == 0 && result.values[i] == 0 ? kEitherSign : errors[i];
    }
    return errors;
  }

  Numbers product_errors(const Bounded& result) const {
    const double growth = 1 + (is_complex(dtype_) ? 8 : 2) * format_.unit;
    const Numbers plain = measured(node_, [](double size, auto...) { return size; });
    Numbers errors =
        measured(node_, [&](double size, double bound, auto...) { return size * growth + bound; });
    // Some order multiplies all the large factors first, and another all the small ones.
    const Numbers large = measured(
        node_, [](double size, double bound, auto...) { return std::max(size + bound, 1.0); });
    const Numbers small =
        measured(node_, [](double size, auto...) { return size == 0 ? 1 : std::min(size, 1.0); });
    for (std::size_t i = 0; i < errors.size(); ++i) {
      const bool underflows = small[i] < format_.smallest_normal;
      if (!(large[i] < format_.highest)) {
        errors[i] = kUnknown;
      } else if (const double value = result.values[i * Bounded::parts(dtype_)];
                 !std::isfinite(value)) {
        errors[i] = underflows ? kUnknown : 0;
      } else {
        errors[i] += -plain[i] + (underflows ? format_.smallest_normal * large[i] : format_.tiny);
        errors[i] += is_half(dtype_) ? half_ulp(dtype_, std::abs(value) + errors[i]) : 0;
      }
    }
    return errors;
  }

  Numbers term_counts(std::size_t count) const {
    if (node_.prim == Prim::Scan || node_.prim == Prim::Scatter) {
      return measured(node_, [](auto...) { return 1.0; });
    }
    return Numbers(count, static_cast<double>(term_count(node_)));
  }

  /// How often a sum meets each value, as it does in an expanded tensor. A run of one value is
  /// rounded the same way each time.
  double repeats_of_each_term() const {
    const Ints& sizes = node_.operands.front().sizes;
    const Ints steps = contiguous_strides(sizes);
    const Bounded& x = operands_.front();
    double repeats = 1;
    for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
      bool constant = node_.sizes[dim] < sizes[dim];
      for (std::int64_t i = 0; constant && i < std::ssize(x.values); ++i) {
        constant = i / steps[dim] % sizes[dim] == 0 || x.integer(i) == x.integer(i - steps[dim]);
      }
      repeats *= constant ? static_cast<double>(sizes[dim]) : 1;
    }
    return repeats;
  }

  /// Roundings cancel each other when the signs are mixed. They pile up when the signs agree, as
  /// when 0.1 is added again and again, or a large sum swallows small terms.
  Numbers imbalances(const Numbers& terms) const {
    if (is_complex(dtype_) || std::ranges::max(terms) <= kFewTerms) {
      return terms;
    }
    const auto sign_of = [](double, double, double sign, std::size_t) { return sign; };
    Numbers found = measured(node_, sign_of);
    std::ranges::transform(found, terms, found.begin(), imbalance);
    const Ints& sizes = node_.operands.front().sizes;
    const double repeats = node_.prim == Prim::Sum ? repeats_of_each_term() : 1;
    std::ranges::for_each(found, [&](double& imbalance) { imbalance += repeats - 1; });
    for (std::size_t dim = 0; node_.prim == Prim::Sum && dim < sizes.size(); ++dim) {
      const auto length = static_cast<double>(sizes[dim]);
      if (node_.sizes[dim] == 1 && length > kFewTerms && length < terms.front()) {
        // Rows of one sign each may cancel in the whole, but not on the way there.
        Node rows = node_;
        rows.sizes = sizes;
        rows.sizes[dim] = 1;
        Numbers of_rows = measured(rows, sign_of);
        std::ranges::transform(of_rows, of_rows.begin(),
                               [&](double sum) { return imbalance(sum, length); });
        Node rest = node_;
        rest.operands.front().sizes = rows.sizes;
        const Numbers total = interpret(rest, DType::Float64, std::array{&std::as_const(of_rows)});
        std::ranges::transform(found, total, found.begin(),
                               [](double a, double b) { return std::max(a, b); });
      }
    }
    return found;
  }

  /// What the operands' own errors add up to.
  Numbers inherited_errors(std::size_t count) const {
    const auto is_plain = [&](const Bounded& x) {
      return !flushes_ && !has_errors(x) &&
             (!is_complex(dtype_) ||
              std::ranges::all_of(x.values, [](double v) { return v - v == 0; }));
    };
    if (!node_.is_in(PrimGroup::Contraction)) {
      return all_data(is_plain)
                 ? Numbers(count)
                 : measured(node_, [](double, double bound, auto...) { return bound; });
    }
    Numbers total(count);
    for (std::size_t erring = 0; erring < 2; ++erring) {
      if (!is_plain(operands_[erring])) {
        const Numbers part = measured(node_, [&](double size, double bound, double, std::size_t k) {
          return k == erring ? bound : size + bound;
        });
        std::ranges::transform(total, part, total.begin(), std::plus{});
      }
    }
    return total;
  }

  Numbers sum_errors(const Bounded& result) const {
    const bool multiplies = node_.is_in(PrimGroup::Contraction);
    const Numbers magnitudes = measured(node_, [](double size, auto...) { return size; });
    const Numbers terms = term_counts(magnitudes.size());
    const Numbers imbalance = imbalances(terms);
    const bool certain = all_data(is_certain);
    const bool integers =
        certain && all_data([](const Bounded& x) {
          return std::ranges::all_of(x.values, [](double v) { return v == std::trunc(v); });
        });
    Numbers errors = inherited_errors(magnitudes.size());
    for (std::size_t i = 0; i < errors.size(); ++i) {
      const double value = result.values[i * Bounded::parts(dtype_)];
      const bool copies = terms[i] <= 1 && !multiplies && format_.unit <= stored_.unit;
      if (!(errors[i] < kUnknown) || (!copies && !(magnitudes[i] + errors[i] < format_.highest))) {
        errors[i] = kUnknown;
      } else if (!std::isfinite(value)) {
        // An infinity times a factor whose sign is in doubt may be anything.
        errors[i] = multiplies && !certain ? kUnknown : 0;
      } else {
        const double roundings = 2 + std::min(terms[i], 1 + std::sqrt(terms[i]) + imbalance[i]);
        double bound = errors[i] - kEitherSign;
        bound += copies ? 0
                        : roundings * format_.unit * magnitudes[i] +
                              terms[i] * (flushes_ ? format_.smallest_normal : format_.tiny);
        // If one term outweighs the others, every partial sum is as large as the result.
        bound += std::min(std::max(terms[i] + 2 - roundings, 0.0), 3 * std::sqrt(terms[i])) *
                 format_.unit * std::abs(value);
        bound += is_half(dtype_) ? half_ulp(dtype_, std::abs(value) + bound) : 0;
        const bool exact = integers && magnitudes[i] * format_.unit < 1 && stored_.holds(value);
        errors[i] = exact || (copies && certain) ? -bound : bound;
      }
    }
    return errors;
  }

  const Node& node_;
  Operands operands_;
  DType dtype_;
  Format format_;
  Format stored_;
  bool unstable_;
  Format steps_;
  bool flushes_;
};

}  // namespace

std::int64_t term_count(const Node& node) {
  if (node.prim == Prim::Matmul) {
    return node.operands.front().sizes.back();
  }
  return node.prim == Prim::Sum ? node.operands.front().numel() / node.numel()
                                : node.operands.back().numel() / node.sizes[1];
}

Numbers interpret(Node node, DType dtype, std::span<const Numbers* const> operands) {
  const DType wide = is_exact(dtype) ? DType::Int64 : promote_types(dtype, DType::Float64);
  const bool updates = node.is_update();
  node.dtype = node.prim == Prim::Argsort ? DType::Int64 : wide;
  node.strides = contiguous_strides(node.sizes);
  Numbers result = updates ? *operands.front() : Numbers(node.numel() * Bounded::parts(node.dtype));
  // The node is number 0 of a graph of its own, and reads buffers 1, 2 and so on.
  std::vector<std::byte*> buffers = {reinterpret_cast<std::byte*>(result.data())};
  for (std::size_t k = 0; k < operands.size(); ++k) {
    Access& operand = node.operands[k];
    operand = {updates && k == 0 ? 0 : static_cast<NodeId>(k + 1),
               is_index(node, k) ? DType::Int64 : wide, operand.sizes,
               contiguous_strides(operand.sizes)};
    buffers.push_back(reinterpret_cast<std::byte*>(const_cast<double*>(operands[k]->data())));
  }
  PrimGraph graph;
  fallback_step(graph, graph.add(std::move(node))).kernel->run({buffers.data(), nullptr});
  return result;
}

Bounded bound_across_elements(const Node& node, Operands operands, const Precision& precision) {
  return Joining(node, operands, precision).result();
}

}  // namespace primref::validate
