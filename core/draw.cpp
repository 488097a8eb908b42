#include "primref/core/draw.hpp"

#include <algorithm>
#include <numeric>

namespace primref {

DType Draw::dtype_among(DTypeSet allowed) {
  if (allowed.contains(dtype()) && integer(0, 3) < 3) {
    return dtype();
  }
  std::vector<DType> options;
  std::ranges::copy_if(kEveryDType, std::back_inserter(options),
                       [&](DType option) { return allowed.contains(option); });
  return options.at(integer(0, std::ssize(options) - 1));
}

Shape Draw::shape(std::int64_t min_rank, std::int64_t max_rank, std::int64_t min_size) {
  Shape sizes(integer(min_rank, max_rank));
  std::ranges::generate(sizes, [&] { return size(min_size); });
  return sizes;
}

Shape Draw::broadcastable(const Shape& sizes) {
  if (!flag()) {
    return sizes;
  }
  Shape smaller(sizes.begin() + integer(0, std::ssize(sizes)), sizes.end());
  for (Dim& size : smaller) {
    size = integer(0, 2) == 2 ? Dim(1) : size;
  }
  return smaller;
}

std::int64_t Draw::dim(std::int64_t rank) {
  const std::int64_t count = std::max<std::int64_t>(rank, 1);
  const std::int64_t dim = integer(0, count - 1);
  return flag() ? dim - count : dim;
}

Ints Draw::dims(std::int64_t rank) {
  const std::int64_t count = std::max<std::int64_t>(rank, 1);
  Ints dims = permutation(count);
  dims.resize(integer(1, count));
  for (std::int64_t& dim : dims) {
    dim -= flag() ? count : 0;
  }
  return dims;
}

Ints Draw::permutation(std::int64_t rank) {
  Ints order(rank);
  std::iota(order.begin(), order.end(), 0);
  for (std::int64_t i = 0; i + 1 < rank; ++i) {
    std::swap(order[i], order[integer(i, rank - 1)]);
  }
  return order;
}

Tensor Draw::indices(const Shape& sizes, Dim bound, bool distinct) {
  const auto highest = static_cast<double>(std::max<std::int64_t>(bound.value() - 1, 0));
  return tensor(sizes, DType::Int64, {.lowest = 0, .highest = highest, .distinct = distinct});
}

}  // namespace primref
