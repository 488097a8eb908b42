#include "validate/cases/recorded_draw.hpp"

#include <algorithm>

#include "validate/bounds/reference.hpp"
#include "validate/cases/layouts.hpp"
#include "validate/cases/values.hpp"

namespace primref::validate {
namespace {

/// For all of a case's tensors together.
constexpr std::int64_t kMaxElements = 1 << 17;

}  // namespace

RecordedDraw::RecordedDraw(DType dtype, Choices given, std::optional<Theme> theme)
    : dtype_(dtype),
      given_(std::move(given)),
      theme_(std::move(theme)),
      integers_(theme_ ? mixed(theme_->seed, "integers") : 0),
      others_(theme_ ? theme_->seed : 0) {}

std::int64_t RecordedDraw::integer(std::int64_t lowest, std::int64_t highest) {
  check(lowest <= highest, "there is no integer from {} to {} to draw", lowest, highest);
  std::int64_t value = lowest;
  if (made_.integers.size() < given_.integers.size()) {
    value += std::min(given_.integers[made_.integers.size()], highest - lowest);
  } else if (theme_) {
    value = integers_.between(lowest, highest);
    if (theme_->elaborate) {
      value = std::max(value, integers_.between(lowest, highest));
    }
  }
  made_.integers.push_back(value - lowest);
  return value;
}

std::int64_t RecordedDraw::size(std::int64_t lowest) {
  const std::size_t next = made_.sizes.size();
  return made_.sizes.emplace_back(
      std::max(lowest, next < given_.sizes.size() ? given_.sizes[next] : 1));
}

TensorChoice& RecordedDraw::next_tensor(const Shape& sizes) {
  elements_ += product(sizes).value();
  if (elements_ > kMaxElements) {
    throw TooLarge{};
  }
  TensorChoice choice;
  if (made_.tensors.size() < given_.tensors.size()) {
    choice = given_.tensors[made_.tensors.size()];
  } else if (theme_) {
    if (!theme_->layouts.empty() && !others_.one_in(4)) {
      choice.layout = theme_->layouts[others_.between(0, std::ssize(theme_->layouts) - 1)];
      choice.layout_seed = others_.bits();
    }
    choice.offset = theme_->offsets && !others_.one_in(3) ? others_.between(1, 9) : 0;
    // Unusual values also have to meet ordinary ones, such as a far-off input with usual weights.
    const bool plain = theme_->values > ValueStyle::Negative && others_.one_in(4);
    choice.values = {plain ? ValueStyle::Ordinary : theme_->values, others_.bits()};
  }
  return made_.tensors.emplace_back(choice);
}

Tensor RecordedDraw::tensor(const Shape& sizes, DType dtype, const Domain& domain) {
  TensorChoice& choice = next_tensor(sizes);
  const bool repeats = choice.layout == LayoutStyle::Expanded;
  if (domain.contiguous || (repeats && (domain.distinct || domain.sorted))) {
    choice.layout = LayoutStyle::Contiguous;
  }
  Layout layout = chosen_layout(sizes, choice);
  // Ops that need a contiguous operand may read it as a wider dtype, which needs alignment too.
  layout.offset *= domain.contiguous ? item_size(DType::Complex128) : 1;
  const Tensor tensor = poisoned(dtype, layout);
  fill_values(tensor, domain, choice.values);
  return tensors_.emplace_back(tensor);
}

Tensor RecordedDraw::target(const Shape& sizes, DType dtype) {
  TensorChoice& choice = next_tensor(sizes);
  choice.values = {};
  if (choice.layout == LayoutStyle::Expanded) {
    choice.layout = LayoutStyle::Contiguous;
  }
  return tensors_.emplace_back(poisoned(dtype, chosen_layout(sizes, choice)));
}

Scalar RecordedDraw::scalar(DType dtype, const Domain& domain) {
  ValueChoice choice;
  if (made_.scalars.size() < given_.scalars.size()) {
    choice = given_.scalars[made_.scalars.size()];
  } else if (theme_) {
    choice = {theme_->values, others_.bits()};
  }
  return chosen_scalar(dtype, domain, made_.scalars.emplace_back(choice));
}

}  // namespace primref::validate
