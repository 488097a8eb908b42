// Views that add dimensions, or repeat elements along them.

#include <algorithm>

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

Tensor expand(const Tensor& self, Shape size, bool /*implicit*/) {
  const int64_t added = std::ssize(size) - self.rank();
  check(added >= 0, "{} cannot expand to shape {}, which has fewer dimensions", self, size);
  for (int64_t dim = 0; dim < self.rank(); ++dim) {
    size[added + dim] = known(size[added + dim] == -1) ? self.size(dim) : size[added + dim];
  }
  return prims::broadcast_in_dim(self, size, dim_range(added, std::ssize(size)));
}

Tensor expand_to(const Tensor& self, const Shape& size) { return expand(self, size, false); }

Tensor expand_as(const Tensor& self, const Tensor& other) { return expand_to(self, other.sizes()); }

Tensors broadcast_tensors(Tensors tensors) {
  Shape sizes;
  for (const Tensor& x : tensors) {
    sizes = broadcast_shapes(sizes, x.sizes());
  }
  for (Tensor& x : tensors) {
    x = broadcast_to(x, sizes);
  }
  return tensors;
}

Tensor atleast_2d(const Tensor& self) {
  return self.rank() < 2 ? aten::unsqueeze(at_least_1d(self), 0) : self;
}

Tensor atleast_3d(const Tensor& self) {
  return self.rank() < 3 ? aten::unsqueeze(atleast_2d(self), -1) : self;
}

template <Tensor (*change)(const Tensor&)>
Tensors each(Tensors tensors) {
  std::ranges::transform(tensors, tensors.begin(), change);
  return tensors;
}

Values expand_inputs(Draw& draw) {
  const Shape sizes = draw.shape();
  return {draw.tensor(draw.broadcastable(sizes)), sizes};
}

Values broadcastable_tensors(Draw& draw) {
  const Shape sizes = draw.shape();
  Tensors tensors(draw.integer(1, 3));
  std::ranges::generate(tensors, [&] { return draw.tensor(draw.broadcastable(sizes)); });
  return {Value(tensors)};
}

template <Tensor (*reference)(const Tensor&)>
void def_atleast(Library& library, const std::string& name) {
  library.def(name + "(Tensor self) -> Tensor", reference).inputs(one_tensor);
  library.def(name + ".Sequence(Tensor[] tensors) -> Tensor[]", each<reference>)
      .inputs(broadcastable_tensors);
}

}  // namespace

void register_broadcasting(Library& library) {
  library.def("expand(Tensor(a) self, SymInt[] size, *, bool implicit=False) -> Tensor(a)", expand)
      .inputs(expand_inputs)
      .copying("expand_copy")
      .out();
  library.def("broadcast_to(Tensor(a) self, SymInt[] size) -> Tensor(a)", expand_to)
      .inputs(expand_inputs);
  library.def("expand_as(Tensor(a) self, Tensor other) -> Tensor(a)", expand_as)
      .inputs([](Draw& draw) -> Values {
        const Values arguments = expand_inputs(draw);
        return {arguments[0], draw.tensor(arguments[1].to<Shape>())};
      });
  library.def("broadcast_tensors(Tensor[] tensors) -> Tensor[]", broadcast_tensors)
      .inputs(broadcastable_tensors);
  def_atleast<at_least_1d>(library, "atleast_1d");
  def_atleast<atleast_2d>(library, "atleast_2d");
  def_atleast<atleast_3d>(library, "atleast_3d");
}

}  // namespace primref::refs
