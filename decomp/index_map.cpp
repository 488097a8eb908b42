#include "decomp/index_map.hpp"

#include <algorithm>
#include <numeric>

namespace primref {

DenseSpace::DenseSpace(const Ints& sizes, const Ints& strides, const std::vector<Ints>& targets)
    : target_count_(targets.size()) {
  std::vector<std::size_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t dim) { return sizes[dim] == 1; });
  std::ranges::sort(order, std::greater{}, [&](std::size_t dim) { return strides[dim]; });
  for (const std::size_t dim : order) {
    Dimension next{sizes[dim], strides[dim], Ints(targets.size())};
    std::ranges::transform(targets, next.target_strides.begin(),
                           [&](const Ints& target) { return target[dim]; });
    const auto continues = [&](std::int64_t outer, std::int64_t inner) {
      return outer == inner * next.size;
    };
    if (!dimensions_.empty() &&
        std::ranges::equal(dimensions_.back().target_strides, next.target_strides, continues)) {
      next.size *= dimensions_.back().size;
      dimensions_.pop_back();
    }
    dimensions_.push_back(std::move(next));
  }
}

std::optional<DenseSpace::Split> DenseSpace::needed_split(const Ints& window_sizes,
                                                          const Affine& window) const {
  for (std::size_t axis = 0; axis < window_sizes.size(); ++axis) {
    const std::int64_t step = window.strides[axis];
    for (const Dimension& dimension : dimensions_) {
      // The axis runs through this dimension in `steps` steps, and then on into the next.
      const std::int64_t span = dimension.size * dimension.stride;
      const std::int64_t steps = step > 0 && span % step == 0 ? span / step : 0;
      if (step >= dimension.stride && steps > 1 && window_sizes[axis] > steps &&
          window_sizes[axis] % steps == 0) {
        return Split{axis, steps};
      }
    }
  }
  return std::nullopt;
}

std::optional<std::vector<Affine>> DenseSpace::through(const Ints& window_sizes,
                                                       const Affine& window) const {
  if (std::ranges::any_of(window.strides, [](std::int64_t step) { return step < 0; })) {
    return std::nullopt;
  }
  std::vector<Affine> targets(target_count_, Affine{Ints(window_sizes.size(), 0)});
  for (const Dimension& dimension : dimensions_) {
    const std::int64_t first = dimension.coordinate(window.offset);
    std::int64_t last = first;
    for (std::size_t t = 0; t < target_count_; ++t) {
      targets[t].offset += first * dimension.target_strides[t];
    }
    for (std::size_t axis = 0; axis < window_sizes.size(); ++axis) {
      const std::int64_t step =
          window_sizes[axis] == 1 ? 0 : dimension.coordinate(window.strides[axis]);
      last += step * (window_sizes[axis] - 1);
      for (std::size_t t = 0; t < target_count_; ++t) {
        targets[t].strides[axis] += step * dimension.target_strides[t];
      }
    }
    if (last >= dimension.size) {
      return std::nullopt;  // The coordinate would carry into the next dimension.
    }
  }
  return targets;
}

}  // namespace primref
