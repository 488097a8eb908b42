// Views that show the same elements in another shape.

#include <algorithm>

#include "refs/ref.hpp"
#include "refs/support/reduction.hpp"

namespace primref::refs {
namespace {

Tensor alias(const Tensor& self) { return prims::squeeze(self, {}); }

/// `size` with a -1 replaced by what makes it hold `count` elements.
Shape inferred(Dim count, Shape size) {
  const auto free = std::ranges::find_if(size, [](Dim dim) { return known(dim == -1); });
  if (free != size.end()) {
    const Shape given = size;
    *free = 1;
    check(std::ranges::none_of(size, [](Dim dim) { return known(dim <= 0); }) &&
              assume(count % product(size) == 0),
          "no size for the -1 makes shape {} hold {} elements", given, count);
    *free = count / product(size);
  }
  return size;
}

Tensor view(const Tensor& self, const Shape& size) {
  return prims::reshape(self, inferred(self.numel(), size));
}

Tensor reshape(const Tensor& self, const Shape& shape) {
  const Shape size = inferred(self.numel(), shape);
  const bool viewable = self.layout().is_concrete() && reshaped_strides(self.layout(), size);
  return prims::reshape(viewable ? self : aten::clone(self, MemoryFormat::Contiguous), size);
}

Tensor reshape_copy(const Tensor& self, const Shape& size) {
  return view(aten::clone(self, MemoryFormat::Contiguous), size);
}

Tensor view_as(const Tensor& self, const Tensor& other) { return view(self, other.sizes()); }

Tensor reshape_as(const Tensor& self, const Tensor& other) { return reshape(self, other.sizes()); }

Tensor ravel(const Tensor& self) { return view(aten::contiguous(self), {self.numel()}); }

Tensor unflatten(const Tensor& self, int64_t dim, const Shape& sizes) {
  check(!sizes.empty(), "sizes must not be empty");
  const Shape parts = inferred(self.size(dim), sizes);
  check(product(parts) == self.size(dim), "sizes {} do not multiply to dimension {} of {}", sizes,
        dim, self);
  dim = wrap_dim(dim, self.rank());
  return prims::reshape(
      self, concat(concat(subshape(self.sizes(), 0, dim), parts), subshape(self.sizes(), dim + 1)));
}

/// The last dimension grows or shrinks by the ratio of the two element sizes.
Tensor view_dtype(const Tensor& self, DType dtype) {
  const int64_t from = item_size(self.dtype());
  const int64_t to = item_size(dtype);
  if (from == to) {
    return prims::bitcast(self, dtype);
  }
  check(self.rank() > 0 && !known(self.stride(-1) != 1),
        "to be read as {}, {} needs a last dimension of stride 1, but has strides {}", dtype, self,
        self.strides());
  check(self.size(-1) * from % to == 0, "the rows of {} are not whole elements of {}", self, dtype);
  const Dim length = self.size(-1) * from / to;
  const Tensor grouped = from > to ? self : unflatten(self, -1, {length, to / from});
  return prims::reshape(prims::bitcast(grouped, dtype), with_size(self.sizes(), -1, length));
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

Values any_reshape_inputs(Draw& draw) { return reshape_inputs(draw, kAnyValue); }

/// A tensor, and another with as many elements.
Values tensor_and_model(Draw& draw, const Domain& domain) {
  Shape sizes = draw.shape();
  const Tensor x = draw.tensor(sizes, domain);
  std::ranges::reverse(sizes);
  return {x, draw.tensor(sizes)};
}

Values unflatten_inputs(Draw& draw) {
  const Shape sizes = draw.shape(1, 3);
  const int64_t dim = draw.integer(0, std::ssize(sizes) - 1);
  const int64_t factor = draw.integer(1, 3);
  return {draw.tensor(with_size(sizes, dim, sizes[dim] * factor)), dim,
          Shape{draw.flag() ? Dim(-1) : sizes[dim], factor}};
}

/// To an integer dtype, where any bits are a value, and to no wider one, which needs alignment.
Values view_dtype_inputs(Draw& draw) {
  const DType dtype = draw.choice({DType::UInt8, DType::Int16, DType::Int32, DType::Int64});
  return {draw.tensor(draw.shape(1, 4, 2), {.contiguous = true}),
          item_size(dtype) <= item_size(draw.dtype()) ? dtype : DType::Int8};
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
  library.def("view(Tensor(a) self, SymInt[] size) -> Tensor(a)", view).inputs(view_inputs);
  library.def("view_copy(Tensor self, SymInt[] size) -> Tensor", reshape_copy)
      .out()
      .inputs(any_reshape_inputs);
  library.def("_reshape_copy(Tensor self, SymInt[] size) -> Tensor", reshape_copy)
      .inputs(any_reshape_inputs);
  library.def("view.dtype(Tensor(a) self, ScalarType dtype) -> Tensor(a)", view_dtype)
      .inputs(view_dtype_inputs)
      .copying("view_copy.dtype")
      .out("dtype_out");
  library.def("view_as(Tensor(a) self, Tensor other) -> Tensor(a)", view_as).inputs([](Draw& draw) {
    return tensor_and_model(draw, {.contiguous = true});
  });
  library.def("reshape_as(Tensor(a) self, Tensor other) -> Tensor(a)", reshape_as)
      .inputs([](Draw& draw) { return tensor_and_model(draw, kAnyValue); });
  library.def("ravel(Tensor(a) self) -> Tensor(a)", ravel).inputs(one_tensor);
  library.def("unflatten.int(Tensor(a) self, int dim, SymInt[] sizes) -> Tensor(a)", unflatten)
      .inputs(unflatten_inputs);
  library.def("_unsafe_view(Tensor self, SymInt[] size) -> Tensor", view).inputs(view_inputs);
  library.def("reshape(Tensor(a) self, SymInt[] shape) -> Tensor(a)", reshape)
      .inputs(any_reshape_inputs);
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
