#include "validate/cases/layouts.hpp"

#include <algorithm>
#include <numeric>

#include "validate/cases/random.hpp"
#include "validate/judge/guards.hpp"

namespace primref::validate {
namespace {

/// The dimensions from the outermost to the innermost.
Ints dimension_order(std::int64_t rank, LayoutStyle style, Random& random) {
  Ints order(rank);
  std::iota(order.begin(), order.end(), 0);
  if (style == LayoutStyle::ChannelsLast && rank > 2) {
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  } else if (style == LayoutStyle::Permuted || style == LayoutStyle::ChannelsLast) {
    random.shuffle(order);
    if (std::ranges::is_sorted(order)) {
      std::ranges::reverse(order);
    }
  }
  return order;
}

}  // namespace

Layout chosen_layout(const Shape& sizes, const TensorChoice& choice) {
  Random random(choice.layout_seed);
  const std::int64_t rank = std::ssize(sizes);
  const Ints order = dimension_order(rank, choice.layout, random);
  // One dimension surely gets the style's treatment, and each of the others may.
  const std::int64_t marked = random.between(0, std::max<std::int64_t>(rank - 1, 0));
  Layout layout{sizes, Strides(rank), choice.offset};
  std::int64_t stride = 1;
  for (std::int64_t i = rank; i-- > 0;) {
    const std::int64_t dim = order[i];
    const bool treated = random.one_in(3) || dim == marked;
    if (treated && choice.layout == LayoutStyle::Expanded) {
      layout.strides[dim] = 0;
      continue;
    }
    if (treated && choice.layout == LayoutStyle::Sliced) {
      stride = random.one_in(2) ? stride * 2 : stride + random.between(1, 3);
    }
    layout.strides[dim] = stride;
    stride *= std::max<std::int64_t>(sizes[dim].value(), 1);
  }
  return layout;
}

std::byte poison_of(DType dtype) {
  if (dtype == DType::Bool) {
    return std::byte{1};  // Any other byte but 0 is undefined as a bool.
  }
  return is_exact(dtype) ? std::byte{0x5b} : kPoison;
}

Tensor poisoned(DType dtype, const Layout& layout) {
  const Tensor tensor = Tensor::allocate(dtype, layout);
  std::fill_n(tensor.storage()->data(), tensor.storage()->bytes().value(), poison_of(dtype));
  return tensor;
}

}  // namespace primref::validate
