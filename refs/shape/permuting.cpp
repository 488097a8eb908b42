// Ops that reorder dimensions, or reverse them.

#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

Tensor permute(const Tensor& self, const Ints& dims) {
  return prims::transpose(self, wrap_dims(dims, self.rank()));
}

Tensor transpose(const Tensor& self, int64_t dim0, int64_t dim1) {
  Ints order = dim_range(0, std::max<int64_t>(self.rank(), 1));
  std::swap(order[wrap_dim(dim0, self.rank())], order[wrap_dim(dim1, self.rank())]);
  order.resize(self.rank());
  return prims::transpose(self, order);
}

Tensor t(const Tensor& self) {
  check_rank("self", self, 0, 2);
  return transpose(self, 0, -1);
}

Tensor movedim(const Tensor& self, int64_t source, int64_t destination) {
  source = wrap_dim(source, self.rank());
  Ints order = dim_range(0, self.rank());
  std::erase(order, source);
  order.insert(order.begin() + wrap_dim(destination, self.rank()), source);
  order.resize(self.rank());
  return prims::transpose(self, order);
}

Tensor flip(const Tensor& self, const Ints& dims) {
  const Ints flipped = wrap_dims(dims, self.rank());
  if (flipped.empty() || self.rank() == 0) {
    return aten::clone(self);
  }
  Tensor result = self;
  for (const int64_t dim : flipped) {
    const Tensor backwards = (self.size(dim) - 1) - prims::iota(self.size(dim));
    result = gather_along(result, dim, prims::broadcast_in_dim(backwards, self.sizes(), {dim}));
  }
  return with_strides(result, preserved_strides(self.layout()));
}

Values tensor_and_two_dims(Draw& draw) {
  const Tensor x = draw.any_tensor();
  return {x, draw.dim(x.rank()), draw.dim(x.rank())};
}

}  // namespace

void register_permuting(Library& library) {
  library.def("permute(Tensor(a) self, int[] dims) -> Tensor(a)", permute)
      .inputs([](Draw& draw) -> Values {
        const Tensor x = draw.any_tensor();
        return {x, draw.permutation(x.rank())};
      })
      .copying("permute_copy")
      .out();
  library.def("transpose.int(Tensor(a) self, int dim0, int dim1) -> Tensor(a)", transpose)
      .in_place("transpose_")
      .inputs(tensor_and_two_dims)
      .copying("transpose_copy.int")
      .out("int_out");
  library.def("t(Tensor(a) self) -> Tensor(a)", t)
      .in_place()
      .inputs([](Draw& draw) -> Values { return {draw.tensor(draw.shape(0, 2))}; })
      .copying("t_copy")
      .out();
  library.def("movedim.int(Tensor(a) self, int source, int destination) -> Tensor(a)", movedim)
      .inputs(tensor_and_two_dims);
  library.def("flip(Tensor self, int[] dims) -> Tensor", flip)
      .out()
      .inputs([](Draw& draw) -> Values {
        const Tensor x = draw.any_tensor();
        return {x, draw.dims(x.rank())};
      });
}

}  // namespace primref::refs
