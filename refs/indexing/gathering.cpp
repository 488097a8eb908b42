// Reading elements at the positions that an index tensor gives.

#include "primref/ops/indexing.hpp"
#include "refs/indexing/places.hpp"
#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

Tensor gather(const Tensor& self, int64_t dim, const Tensor& index, bool /*sparse_grad*/) {
  dim = wrap_dim(dim, self.rank());
  if (known(index.numel() == 0)) {
    return aten::empty(index.sizes(), self.dtype());
  }
  return prims::reshape(element_places(self, dim, index).gather(at_least_1d(self)), index.sizes());
}

Tensor index_select(const Tensor& self, int64_t dim, const Tensor& index) {
  const Tensor slices = slice_places(self, dim, index).gather(at_least_1d(self));
  return self.rank() == 0 ? prims::reshape(slices, {}) : slices;
}

Tensor take(const Tensor& self, const Tensor& index) {
  return flat_places(self, index).gather(at_least_1d(self));
}

Tensor take_along_dim(const Tensor& self, const Tensor& indices, optional<int64_t> dim) {
  check_dtype("indices", indices, {DType::Int64});
  if (!dim) {
    return aten::gather(aten::view(self, {-1}), 0, aten::view(indices, {-1}));
  }
  check(self.rank() == indices.rank(), "indices {} must have the rank of {}", indices, self);
  if (self.rank() == 0) {
    return aten::gather(self, *dim, indices);
  }
  const Shape sizes =
      broadcast_shapes(with_size(self.sizes(), *dim, 1), with_size(indices.sizes(), *dim, 1));
  const Tensor index = broadcast_to(indices, with_size(sizes, *dim, indices.size(*dim)));
  return gather_along(broadcast_to(self, with_size(sizes, *dim, self.size(*dim))), *dim,
                      checked_index(index, self.size(*dim), Negatives::Wrap));
}

Tensor gather_backward(const Tensor& grad, const Tensor& self, int64_t dim, const Tensor& index,
                       bool sparse_grad) {
  check(!sparse_grad, ErrorKind::NotImplemented, "there are no sparse tensors");
  return aten::scatter_add(aten::zeros(self.sizes(), grad.dtype()), dim, index, grad);
}

Tensor index_select_backward(const Tensor& grad, const Shape& self_sizes, int64_t dim,
                             const Tensor& index) {
  return aten::index_add(aten::zeros(self_sizes, grad.dtype()), dim, index, grad);
}

Tensor value_selecting_reduction_backward(const Tensor& grad, int64_t dim, const Tensor& indices,
                                          const Shape& sizes, bool keepdim) {
  const auto kept = [&](const Tensor& x) {
    return keepdim || sizes.empty() ? x : aten::unsqueeze(x, dim);
  };
  return aten::scatter(aten::zeros(sizes, grad.dtype()), dim, kept(indices), kept(grad));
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
  library.def("take(Tensor self, Tensor index) -> Tensor", take)
      .out()
      .overlap(Overlap::None)
      .inputs([](Draw& draw) -> Values {
        const Tensor x = draw.tensor(draw.shape(0, 4, 1));
        return {x, draw.indices(draw.shape(), x.numel())};
      });
  library
      .def("take_along_dim(Tensor self, Tensor indices, int? dim=None) -> Tensor", take_along_dim)
      .out()
      .overlap(Overlap::None)
      .inputs([](Draw& draw) -> Values {
        const Values given = gather_inputs(draw);
        return {given[0], given[2], given[1]};
      });
  library
      .def(
          "gather_backward(Tensor grad, Tensor self, int dim, Tensor index, bool sparse_grad) -> "
          "Tensor",
          gather_backward)
      .inputs([](Draw& draw) -> Values {
        const Values given = gather_inputs(draw);
        return {draw.tensor(given[2].tensor().sizes()), given[0], given[1], given[2], false};
      });
  library
      .def(
          "index_select_backward(Tensor grad, SymInt[] self_sizes, int dim, Tensor index) -> "
          "Tensor",
          index_select_backward)
      .inputs([](Draw& draw) -> Values {
        const Values given = index_select_inputs(draw);
        const Shape sizes = given[0].tensor().sizes();
        const Dim count = given[2].tensor().numel();
        return {draw.tensor(with_size(sizes, given[1].to<int64_t>(), count)), sizes, given[1],
                given[2]};
      });
  library
      .def(
          "value_selecting_reduction_backward(Tensor grad, int dim, Tensor indices, SymInt[] "
          "sizes, bool keepdim) -> Tensor",
          value_selecting_reduction_backward)
      .inputs([](Draw& draw) -> Values {
        const Shape sizes = draw.shape(1, 4, 1);
        const Shape rest = subshape(sizes, 1);
        return {draw.tensor(rest), 0, draw.indices(rest, sizes[0]), sizes, false};
      });
}

}  // namespace primref::refs
