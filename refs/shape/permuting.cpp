// Views that put the dimensions in another order.

#include <algorithm>

#include "refs/ref.hpp"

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

Tensor numpy_T(const Tensor& self) {
  Ints order = dim_range(0, self.rank());
  std::ranges::reverse(order);
  return prims::transpose(self, order);
}

Tensor mT(const Tensor& self) {
  check(self.rank() != 1, "self must be a matrix or a batch of them, but is {}", self);
  return self.rank() == 0 ? self : transpose(self, -2, -1);
}

Tensor mH(const Tensor& self) { return aten::conj(mT(self)); }

Tensor matrix_H(const Tensor& self) {
  check_rank("self", self, 0, 2);
  return mH(self);
}

Tensor movedims(const Tensor& self, const Ints& source, const Ints& destination) {
  check(source.size() == destination.size(), "source {} and destination {} differ in length",
        source, destination);
  const Ints from = wrap_dims(source, self.rank());
  const Ints to = wrap_dims(destination, self.rank());
  Ints order;
  int64_t next_unmoved = 0;
  for (int64_t dim = 0; dim < self.rank(); ++dim) {
    while (std::ranges::contains(from, next_unmoved)) {
      ++next_unmoved;
    }
    const auto moved = std::ranges::find(to, dim);
    order.push_back(moved == to.end() ? next_unmoved++ : from[moved - to.begin()]);
  }
  return prims::transpose(self, order);
}

Tensor movedim(const Tensor& self, int64_t source, int64_t destination) {
  return movedims(self, {source}, {destination});
}

Values matrices(Draw& draw) { return {draw.tensor(draw.shape(2))}; }

Values movedims_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1));
  const Ints source = draw.dims(x.rank());
  Ints destination = draw.permutation(x.rank());
  destination.resize(source.size());
  return {x, source, destination};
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
  library.def("swapaxes(Tensor(a) self, int axis0, int axis1) -> Tensor(a)", transpose)
      .in_place()
      .inputs(tensor_and_two_dims);
  library.def("swapdims(Tensor(a) self, int dim0, int dim1) -> Tensor(a)", transpose)
      .in_place()
      .inputs(tensor_and_two_dims);
  library.def("numpy_T(Tensor(a) self) -> Tensor(a)", numpy_T).inputs(one_tensor);
  library.def("mT(Tensor(a) self) -> Tensor(a)", mT).inputs(matrices);
  library.def("mH(Tensor(a) self) -> Tensor(a)", mH).inputs(matrices);
  library.def("adjoint(Tensor(a) self) -> Tensor(a)", mH).inputs(matrices);
  library.def("matrix_H(Tensor(a) self) -> Tensor(a)", matrix_H).inputs([](Draw& draw) -> Values {
    return {draw.tensor(draw.shape(2, 2))};
  });
  for (const std::string name : {"movedim", "moveaxis"}) {
    library.def(name + ".int(Tensor(a) self, int source, int destination) -> Tensor(a)", movedim)
        .inputs(tensor_and_two_dims);
    library
        .def(name + ".intlist(Tensor(a) self, int[] source, int[] destination) -> Tensor(a)",
             movedims)
        .inputs(movedims_inputs);
  }
}

}  // namespace primref::refs
