#include <algorithm>
#include <array>

#include "validate/shrink/experiments.hpp"

namespace primref::validate {
namespace {

/// How many sets of values a variant must pass with, to count as passing.
constexpr int kAttempts = 4;

std::string layout_phrase(LayoutStyle style) {
  constexpr std::array kPhrases = {"contiguous", "permuted", "permuted or channels-last", "sliced",
                                   "expanded"};
  return kPhrases.at(static_cast<std::size_t>(style));
}

std::string values_phrase(ValueStyle style, DType dtype) {
  constexpr std::array kPhrases = {
      "small integers", "ordinary values",      "positive values",      "negative values",
      "ties",           "values far from zero", "mixed magnitudes",     "tiny values",
      "huge values",    "zeros of either sign", "a NaN or an infinity", "special values"};
  return is_exact(dtype) && style >= ValueStyle::OneSpecial
             ? "extreme values"
             : kPhrases.at(static_cast<std::size_t>(style));
}

class Diagnosis {
 public:
  Diagnosis(const Trials& trials, const FailingCase& shrunk)
      : trials_(trials),
        shrunk_(shrunk),
        choices_(shrunk.drawn.choices),
        tensors_(tensors_in(shrunk.drawn.arguments)),
        names_(tensor_names(*shrunk.drawn.op, shrunk.drawn.arguments)) {}

  std::vector<std::string> run() {
    const bool imprecise = precision();
    for (std::size_t i = 0; i < choices_.tensors.size(); ++i) {
      tensor(i);
    }
    // Roundings grow with any size, so a threshold would only be an accident of the values.
    for (std::size_t i = 0; i < choices_.sizes.size() && !imprecise; ++i) {
      size(i);
    }
    return std::move(found_);
  }

 private:
  template <class Edit>
  bool fails_after(const Edit& edit, int attempts = kAttempts) const {
    Choices choices = choices_;
    edit(choices);
    return fails_with_some_values(trials_, shrunk_, std::move(choices), attempts).has_value();
  }

  /// Whether some of several sets of ordinary values fail in the shrunk shape, under `claims`.
  bool fails_on_ordinary_values(const Claims& claims) const {
    Choices choices = choices_;
    for (int attempt = 0; attempt < 2 * kAttempts; ++attempt) {
      for (TensorChoice& tensor : choices.tensors) {
        tensor.values = {ValueStyle::Ordinary, mixed(tensor.values.seed, attempt)};
      }
      if (fails_alike(trials_, shrunk_, choices, claims)) {
        return true;
      }
    }
    return false;
  }

  bool precision() {
    // A lower precision shows on ordinary values, and declaring it makes all of them pass.
    if (shrunk_.verdict.fault != Fault::Values || is_exact(shrunk_.drawn.dtype) ||
        !fails_on_ordinary_values(trials_.claims())) {
      return false;
    }
    for (const DType dtype : {DType::Float32, DType::Float16, DType::BFloat16}) {
      Claims claims = trials_.claims();
      claims.working_precision = dtype;
      if (!fails_alike(trials_, shrunk_, choices_, claims) && !fails_on_ordinary_values(claims)) {
        found_.push_back("error as if computed or accumulated in " + to_string(dtype));
        return true;
      }
    }
    return false;
  }

  void tensor(std::size_t i) {
    const TensorChoice& choice = choices_.tensors[i];
    const Tensor& drawn = shrunk_.drawn.drawn[i];
    const auto argument =
        std::ranges::find_if(tensors_, [&](const Tensor& x) { return x.shares_storage(drawn); });
    const std::string name =
        argument == tensors_.end() ? "an input" : names_[argument - tensors_.begin()];
    if (choice.layout != LayoutStyle::Contiguous &&
        !fails_after([&](Choices& c) { c.tensors[i].layout = LayoutStyle::Contiguous; })) {
      const bool channels_last = suggested_format(drawn.layout()) != MemoryFormat::Contiguous &&
                                 choice.layout == LayoutStyle::ChannelsLast;
      found_.push_back("only when " + name + " is " +
                       (channels_last ? "channels-last" : layout_phrase(choice.layout)));
    }
    if (choice.offset != 0 && !fails_after([&](Choices& c) { c.tensors[i].offset = 0; })) {
      found_.push_back("only with a storage offset in " + name);
    }
    if (choice.values.style > ValueStyle::Ordinary &&
        !fails_after([&](Choices& c) { c.tensors[i].values.style = ValueStyle::Ordinary; })) {
      found_.push_back("only with " + values_phrase(choice.values.style, drawn.dtype()) + " in " +
                       name);
    }
  }

  /// Such as "size 1 of self", if some argument has size choice `i` as one of its sizes.
  std::optional<std::string> size_name(std::size_t i) const {
    Choices choices = choices_;
    ++choices.sizes[i];
    try {
      const Tensors grown =
          tensors_in(draw_case(*shrunk_.drawn.op, shrunk_.drawn.dtype, choices).arguments);
      for (std::size_t k = 0; k < std::min(grown.size(), tensors_.size()); ++k) {
        for (std::int64_t dim = 0; dim < std::min(grown[k].rank(), tensors_[k].rank()); ++dim) {
          if (tensors_[k].size(dim) == choices_.sizes[i] &&
              grown[k].size(dim) == choices.sizes[i]) {
            return format_message("size {} of {}", {dim, names_[k]});
          }
        }
      }
    } catch (const TooLarge&) {
      return std::nullopt;
    } catch (const Error&) {
      return std::nullopt;
    }
    return std::nullopt;
  }

  void size(std::size_t i) {
    const std::int64_t shrunk = choices_.sizes[i];
    const std::optional<std::string> name = size_name(i);
    if (!name) {
      return;
    }
    const auto fails_at = [&](std::int64_t size) {
      return fails_after([&](Choices& c) { c.sizes[i] = size; });
    };
    if (shrunk == 0) {
      if (!fails_at(1) && !fails_at(2)) {
        found_.push_back("only when " + *name + " is 0");
      }
      return;
    }
    // The smallest width whose multiples all pass, while their neighbours fail.
    for (std::int64_t width = 2; width <= 256; width *= 2) {
      const std::int64_t first = (shrunk / width + 1) * width;
      if (shrunk % width != 0 && !fails_at(first) && !fails_at(first + width) &&
          !fails_at(first + 2 * width) && fails_at(first + 1) && fails_at(first + 2 * width - 1)) {
        found_.push_back(format_message("only when {} is not a multiple of {}", {*name, width}));
        return;
      }
    }
    if (shrunk > 4 && !fails_at(shrunk - 1) && !fails_at(shrunk / 2) && fails_at(shrunk + 1) &&
        fails_at(2 * shrunk)) {
      found_.push_back(format_message("only when {} is above {}", {*name, shrunk - 1}));
    }
  }

  const Trials& trials_;
  const FailingCase& shrunk_;
  const Choices& choices_;
  Tensors tensors_;
  std::vector<std::string> names_;
  std::vector<std::string> found_;
};

}  // namespace

std::vector<std::string> conditions_of(const Trials& trials, const FailingCase& shrunk) {
  return Diagnosis(trials, shrunk).run();
}

}  // namespace primref::validate
