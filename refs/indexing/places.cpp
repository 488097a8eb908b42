#include "refs/indexing/places.hpp"

#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

Places places_along(int64_t dim, const Tensor& index) {
  return {index.sizes(), [=](const Tensor& x) { return gather_along(x, dim, index); },
          [=](const Tensor& x, const Tensor& values, string_view combine) {
            scatter_along(x, dim, index, values, combine);
          }};
}

}  // namespace

Places element_places(const Tensor& self, int64_t dim, const Tensor& index) {
  dim = wrap_dim(dim, self.rank());
  check_dtype("index", index, kIndexDTypes);
  const Tensor x = at_least_1d(self);
  const Tensor places = at_least_1d(index);
  check(places.rank() == x.rank(), "index {} must have the rank of {}", index, self);
  for (int64_t other = 0; other < x.rank(); ++other) {
    check(other == dim || assume(places.size(other) <= x.size(other)),
          "index {} is larger than {} in dimension {}", index, self, other);
  }
  return places_along(dim, checked_index(places, x.size(dim)));
}

Places slice_places(const Tensor& self, int64_t dim, const Tensor& index) {
  dim = wrap_dim(dim, self.rank());
  check_dtype("index", index, kIndexDTypes);
  check(index.rank() <= 1, ErrorKind::Index, "index must be a vector, but is {}", index);
  const Shape sizes = at_least_1d(self).sizes();
  return places_along(dim, prims::broadcast_in_dim(checked_index(at_least_1d(index), sizes[dim]),
                                                   with_size(sizes, dim, index.numel()), {dim}));
}

Places flat_places(const Tensor& self, const Tensor& index) {
  check_dtype("index", index, {DType::Int64});
  const Tensor x = at_least_1d(self);
  return advanced_places(x, unravel(checked_index(index, x.numel(), Negatives::Wrap), x.sizes()));
}

Places advanced_places(const Tensor& self, const Tensors& indices) {
  return {AdvancedIndex(self, indices).sizes(),
          [=](const Tensor& x) { return AdvancedIndex(x, indices).gather(); },
          [=](const Tensor& x, const Tensor& values, string_view combine) {
            AdvancedIndex(x, indices).scatter(values, combine);
          }};
}

Tensors unravel(const Tensor& flat, const Shape& sizes) {
  Tensors coordinates(sizes.size());
  Tensor rest = flat;
  for (int64_t dim = std::ssize(sizes) - 1; dim >= 0; --dim) {
    const Tensor size = broadcast_to(sizes[dim], flat.sizes());
    const Tensor quotient = prims::div(rest, size);
    coordinates[dim] = dim == 0 ? rest : prims::sub(rest, prims::mul(quotient, size));
    rest = quotient;
  }
  return coordinates;
}

}  // namespace primref::refs
