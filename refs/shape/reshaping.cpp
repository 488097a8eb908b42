// Views that show the same elements in another shape.

#include <algorithm>

#include "refs/ref.hpp"
#include "refs/support/reduction.hpp"

namespace primref::refs {
namespace {

Tensor alias(const Tensor& self) { return prims::squeeze(self, {}); }

Tensor expand(const Tensor& self, Shape size, bool /*implicit*/) {
  const int64_t added = std::ssize(size) - self.rank();
  check(added >= 0, "{} cannot expand to shape {}, which has fewer dimensions", self, size);
  for (int64_t dim = 0; dim < self.rank(); ++dim) {
    size[added + dim] = known(size[added + dim] == -1) ? self.size(dim) : size[added + dim];
  }
  return prims::broadcast_in_dim(self, size, dim_range(added, std::ssize(size)));
}

/// `size` with a -1 replaced by what makes it hold the elements of `self`.
Shape inferred(const Tensor& self, Shape size) {
  const auto free = std::ranges::find_if(size, [](Dim dim) { return known(dim == -1); });
  if (free != size.end()) {
    const Shape given = size;
    *free = 1;
    check(std::ranges::none_of(size, [](Dim dim) { return known(dim <= 0); }) &&
              assume(self.numel() % product(size) == 0),
          "no size for the -1 makes shape {} hold the elements of {}", given, self);
    *free = self.numel() / product(size);
  }
  return size;
}

Tensor view(const Tensor& self, const Shape& size) {
  return prims::reshape(self, inferred(self, size));
}

Tensor reshape(const Tensor& self, const Shape& shape) {
  const Shape size = inferred(self, shape);
  const bool viewable = self.layout().is_concrete() && reshaped_strides(self.layout(), size);
  return prims::reshape(viewable ? self : aten::clone(self, MemoryFormat::Contiguous), size);
}

Tensor flatten(const Tensor& self, int64_t start_dim, int64_t end_dim) {
  const int64_t first = wrap_dim(start_dim, self.rank());
  const int64_t last = wrap_dim(end_dim, self.rank());
  check(first <= last, "start_dim {} comes after end_dim {}", start_dim, end_dim);
  if (first == last) {
    return at_least_1d(self);
  }
  const Shape& sizes = self.sizes();
  return reshape(
      self, concat(concat(subshape(sizes, 0, first), {product(subshape(sizes, first, last + 1))}),
                   subshape(sizes, last + 1)));
}

Tensor unsqueeze(const Tensor& self, int64_t dim) {
  dim = wrap_dim(dim, self.rank() + 1);
  if (self.rank() == 0) {
    return at_least_1d(self);
  }
  Shape sizes = self.sizes();
  sizes.insert(sizes.begin() + dim, 1);
  Ints dims = dim_range(0, self.rank() + 1);
  dims.erase(dims.begin() + dim);
  return prims::broadcast_in_dim(self, sizes, dims);
}

Tensor squeeze_dims(const Tensor& self, const Ints& dim) {
  Ints dims = wrap_dims(dim, self.rank());
  std::erase_if(dims, [&](int64_t d) { return self.rank() == 0 || self.size(d) != 1; });
  return prims::squeeze(self, dims);
}

Tensor squeeze_dim(const Tensor& self, int64_t dim) { return squeeze_dims(self, {dim}); }

Tensor squeeze(const Tensor& self) { return squeeze_dims(self, dim_range(0, self.rank())); }

Values reshape_inputs(Draw& draw, const Domain& domain) {
  const Shape sizes = draw.shape();
  Shape other;
  for (const int64_t dim : draw.permutation(std::ssize(sizes))) {
    if (other.empty() || draw.flag()) {
      other.emplace_back(1);
    }
    other.back() *= sizes[dim];
  }
  if (!other.empty() && product(other) > 0 && draw.flag()) {
    other.front() = -1;
  }
  return {draw.tensor(sizes, domain), other};
}

Values view_inputs(Draw& draw) { return reshape_inputs(draw, {.contiguous = true}); }

}  // namespace

void register_reshaping(Library& library) {
  library.def("alias(Tensor(a) self) -> Tensor(a)", alias)
      .inputs(one_tensor)
      .copying("alias_copy")
      .out();
  library.def("detach(Tensor(a) self) -> Tensor(a)", alias)
      .in_place()
      .inputs(one_tensor)
      .copying("detach_copy")
      .out();
  library.def("lift_fresh(Tensor(a) self) -> Tensor(a)", alias)
      .inputs(one_tensor)
      .copying("lift_fresh_copy")
      .out();
  library.def("expand(Tensor(a) self, SymInt[] size, *, bool implicit=False) -> Tensor(a)", expand)
      .inputs([](Draw& draw) -> Values {
        const Shape sizes = draw.shape();
        return {draw.tensor(draw.broadcastable(sizes)), sizes};
      })
      .copying("expand_copy")
      .out();
  library.def("view(Tensor(a) self, SymInt[] size) -> Tensor(a)", view)
      .inputs(view_inputs)
      .copying("view_copy")
      .out();
  library.def("_unsafe_view(Tensor self, SymInt[] size) -> Tensor", view).inputs(view_inputs);
  library.def("reshape(Tensor(a) self, SymInt[] shape) -> Tensor(a)", reshape)
      .inputs([](Draw& draw) { return reshape_inputs(draw, kAnyValue); });
  library
      .def("flatten.using_ints(Tensor(a) self, int start_dim=0, int end_dim=-1) -> Tensor(a)",
           flatten)
      .inputs(tensor_and_dim);
  library.def("unsqueeze(Tensor(a) self, int dim) -> Tensor(a)", unsqueeze)
      .in_place()
      .inputs([](Draw& draw) -> Values {
        const Tensor x = draw.any_tensor();
        return {x, draw.dim(x.rank() + 1)};
      })
      .copying("unsqueeze_copy")
      .out();
  library.def("squeeze(Tensor(a) self) -> Tensor(a)", squeeze)
      .in_place()
      .inputs(one_tensor)
      .copying("squeeze_copy")
      .out();
  library.def("squeeze.dim(Tensor(a) self, int dim) -> Tensor(a)", squeeze_dim)
      .in_place()
      .inputs(tensor_and_dim)
      .copying("squeeze_copy.dim")
      .out("dim_out");
  library.def("squeeze.dims(Tensor(a) self, int[] dim) -> Tensor(a)", squeeze_dims)
      .in_place()
      .inputs([](Draw& draw) -> Values {
        const Tensor x = draw.any_tensor();
        return {x, draw.dims(x.rank())};
      })
      .copying("squeeze_copy.dims")
      .out("dims_out");
}

}  // namespace primref::refs
