#include <algorithm>
#include <numeric>
#include <tuple>

#include "validate/cases/schedule.hpp"
#include "validate/shrink/experiments.hpp"

namespace primref::validate {
namespace {

constexpr int kMaxExperiments = 200;

/// Smaller is simpler. Each accepted step lowers it, so shrinking ends.
auto complexity(const Choices& choices) {
  std::int64_t styles = 0;
  for (const TensorChoice& tensor : choices.tensors) {
    styles +=
        static_cast<int>(tensor.layout) + static_cast<int>(tensor.values.style) + tensor.offset;
  }
  for (const ValueChoice& scalar : choices.scalars) {
    styles += static_cast<int>(scalar.style);
  }
  const auto total = [](const Ints& list) { return std::reduce(list.begin(), list.end()); };
  return std::tuple(choices.sizes.size(), total(choices.sizes), choices.integers.size(),
                    total(choices.integers), styles);
}

class Shrinker {
 public:
  Shrinker(const Trials& trials, FailingCase failing)
      : trials_(trials), best_(std::move(failing)) {}

  FailingCase run() {
    for (Choices before; before != best() && experiments_ < kMaxExperiments;) {
      before = best();
      simplify_tensors();
      lower_sizes();
      lower_integers();
    }
    return std::move(best_);
  }

 private:
  const Choices& best() const { return best_.drawn.choices; }

  template <class Edit>
  bool attempt(const Edit& edit) {
    Choices choices = best();
    edit(choices);
    if (choices == best() || ++experiments_ > kMaxExperiments) {
      return false;
    }
    // The smaller a case is, the cheaper it is to try, and the likelier to miss the value that
    // matters.
    const bool is_small =
        std::ranges::all_of(best_.drawn.drawn, [](const Tensor& x) { return x.numel() <= 64; });
    const bool is_tame = std::ranges::all_of(choices.tensors, [](const TensorChoice& x) {
      return x.values.style == ValueStyle::SmallIntegers;
    });
    std::optional<FailingCase> found =
        fails_with_some_values(trials_, best_, std::move(choices), is_small && !is_tame ? 12 : 2);
    if (!found || complexity(found->drawn.choices) >= complexity(best())) {
      return false;
    }
    best_ = *std::move(found);
    return true;
  }

  void simplify_tensors() {
    for (std::size_t i = 0; i < best().tensors.size(); ++i) {
      const auto attempt_on = [&](const auto& edit) {
        return i < best().tensors.size() && attempt([&](Choices& c) { edit(c.tensors[i]); });
      };
      attempt_on([](TensorChoice& x) { x.layout = LayoutStyle::Contiguous; });
      if (!attempt_on([](TensorChoice& x) { x.offset = 0; })) {
        attempt_on([](TensorChoice& x) { x.offset = std::min<std::int64_t>(x.offset, 1); });
      }
      for (const ValueStyle style : {ValueStyle::SmallIntegers, ValueStyle::Ordinary}) {
        attempt_on([&](TensorChoice& x) { x.values.style = std::min(x.values.style, style); });
      }
    }
    for (std::size_t i = 0; i < best().scalars.size(); ++i) {
      attempt([&](Choices& c) { c.scalars[i].style = ValueStyle::SmallIntegers; });
    }
  }

  /// Lowers `entry(choices)` toward `floor` in steps that halve, as a binary search does.
  template <class Entry>
  void lower(const Entry& entry, std::int64_t floor) {
    Choices current = best();
    for (std::int64_t step = entry(current) - floor; step > 0;) {
      const std::int64_t target = entry(current) - step;
      if (target >= floor && attempt([&](Choices& c) { entry(c) = target; })) {
        current = best();
      }
      step /= 2;
    }
  }

  void lower_sizes() {
    for (std::size_t i = 0; i < best().sizes.size(); ++i) {
      lower([i](Choices& c) -> std::int64_t& { return padded(c.sizes, i); }, 1);
    }
  }

  void lower_integers() {
    for (std::size_t i = 0; i < best().integers.size(); ++i) {
      // It may be a rank, and then any of the sizes may be the one to go.
      for (std::size_t size = 0; size < best().sizes.size(); ++size) {
        const auto drop_dimension = [&](Choices& c) {
          if (padded(c.integers, i) > 0 && padded(c.sizes, size) <= 2) {
            --c.integers[i];
            c.sizes.erase(c.sizes.begin() + static_cast<std::ptrdiff_t>(size));
          }
        };
        while (i < 2 && size < best().sizes.size() && attempt(drop_dimension)) {
        }
      }
      lower([i](Choices& c) -> std::int64_t& { return padded(c.integers, i); }, 0);
    }
  }

  /// A step may have shortened the list.
  static std::int64_t& padded(Ints& list, std::size_t i) {
    list.resize(std::max(list.size(), i + 1));
    return list[i];
  }

  const Trials& trials_;
  FailingCase best_;
  int experiments_ = 0;
};

}  // namespace

std::optional<FailingCase> fails_alike(const Trials& trials, const FailingCase& like,
                                       const Choices& choices, const Claims& claims) {
  if (trials.has_hung()) {
    return std::nullopt;
  }
  try {
    Case drawn = draw_case(*like.drawn.op, like.drawn.dtype, choices);
    const Expectation expectation =
        expectation_for(*drawn.op, drawn.arguments, claims, kMaxCaseWork);
    if (!is_claimed(drawn, claims) || (expectation.refusal && drawn.must_be_valid)) {
      return std::nullopt;
    }
    Verdict verdict = trials.run(*drawn.op, drawn.arguments, expectation,
                                 like.verdict.fault == Fault::Unrepeatable);
    if (verdict.failed_with(like.verdict.fault)) {
      return FailingCase{std::move(drawn), std::move(verdict)};
    }
  } catch (const TooLarge&) {
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // The input rule cannot follow these choices.
  }
  return std::nullopt;
}

std::optional<FailingCase> fails_with_some_values(const Trials& trials, const FailingCase& like,
                                                  Choices choices, int attempts) {
  for (int attempt = 0; attempt < attempts; ++attempt) {
    if (auto found = fails_alike(trials, like, choices, trials.claims())) {
      return found;
    }
    for (TensorChoice& tensor : choices.tensors) {
      tensor.values.seed = mixed(tensor.values.seed, attempt);
    }
  }
  return std::nullopt;
}

FailingCase shrink(const Trials& trials, FailingCase failing) {
  return Shrinker(trials, std::move(failing)).run();
}

}  // namespace primref::validate
