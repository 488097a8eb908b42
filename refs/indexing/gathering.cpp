// Reading elements at the positions that an index tensor gives.

#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

constexpr DTypeSet kIndexDTypes = {DType::Int32, DType::Int64};

Tensor gather(const Tensor& self, int64_t dim, const Tensor& index, bool /*sparse_grad*/) {
  dim = wrap_dim(dim, self.rank());
  if (known(index.numel() == 0)) {
    return aten::empty(index.sizes(), self.dtype());
  }
  check_dtype("index", index, kIndexDTypes);
  const Tensor source = at_least_1d(self);
  const Tensor places = at_least_1d(index);
  check(places.rank() == source.rank(), "index {} must have the rank of {}", index, self);
  for (int64_t other = 0; other < source.rank(); ++other) {
    check(other == dim || assume(places.size(other) <= source.size(other)),
          "index {} is larger than {} in dimension {}", index, self, other);
  }
  return prims::reshape(gather_along(source, dim, checked_index(places, source.size(dim))),
                        index.sizes());
}

Tensor index_select(const Tensor& self, int64_t dim, const Tensor& index) {
  dim = wrap_dim(dim, self.rank());
  check_dtype("index", index, kIndexDTypes);
  check(index.rank() <= 1, ErrorKind::Index, "index must be a vector, but is {}", index);
  if (self.rank() == 0) {
    return prims::reshape(index_select(at_least_1d(self), 0, index), {});
  }
  const Tensor places = checked_index(at_least_1d(index), self.size(dim));
  return gather_along(
      self, dim,
      prims::broadcast_in_dim(places, with_size(self.sizes(), dim, places.size(0)), {dim}));
}

Tensor embedding(const Tensor& weight, const Tensor& indices, Dim /*padding_idx*/,
                 bool /*scale_grad_by_freq*/, bool /*sparse*/) {
  check_rank("weight", weight, 2);
  check_dtype("indices", indices, kIndexDTypes);
  return AdvancedIndex(weight, {checked_index(indices, weight.size(0))}).gather();
}

Values gather_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1, 4, 1));
  const int64_t dim = draw.dim(x.rank());
  return {x, dim, draw.indices(with_size(x.sizes(), dim, draw.size()), x.size(dim))};
}

Values index_select_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1, 4, 1));
  const int64_t dim = draw.dim(x.rank());
  return {x, dim, draw.indices(draw.shape(0, 1), x.size(dim))};
}

}  // namespace

void register_gathering(Library& library) {
  library
      .def("gather(Tensor self, int dim, Tensor index, *, bool sparse_grad=False) -> Tensor",
           gather)
      .out()
      .overlap(Overlap::None)
      .inputs(gather_inputs);
  library.def("index_select(Tensor self, int dim, Tensor index) -> Tensor", index_select)
      .out()
      .overlap(Overlap::None)
      .inputs(index_select_inputs);
  library
      .def(
          "embedding(Tensor weight, Tensor indices, SymInt padding_idx=-1, bool "
          "scale_grad_by_freq=False, bool sparse=False) -> Tensor",
          embedding)
      .out()
      .inputs([](Draw& draw) -> Values {
        const Tensor weight = draw.tensor({draw.size(1), draw.size()});
        return {weight, draw.indices(draw.shape(0, 2), weight.size(0))};
      });
}

}  // namespace primref::refs
