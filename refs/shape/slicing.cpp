// Views of part of a tensor.

#include "refs/ref.hpp"
#include "refs/shape/view_inputs.hpp"

namespace primref::refs {
namespace {

/// A position that counts from the end if it is negative.
Dim from_either_end(Dim position, Dim size) {
  return known(position >= 0) ? position : select(position < 0, position + size, position);
}

Tensor slice(const Tensor& self, int64_t dim, optional<Dim> start, optional<Dim> end, Dim step) {
  check(self.rank() > 0, ErrorKind::Index, "a 0-d tensor cannot be sliced");
  check(step > 0, "step must be positive, but is {}", step);
  dim = wrap_dim(dim, self.rank());
  const Dim size = self.size(dim);
  const Dim first = min(max(from_either_end(start.value_or(0), size), 0), size);
  const Dim last = min(max(from_either_end(end.value_or(size), size), first), size);
  return prims::slice(self, dim, first, ceil_div(last - first, step), step);
}

Tensor select_position(const Tensor& self, int64_t dim, Dim index) {
  const Dim size = self.size(dim);
  check(assume(index >= -size) && assume(index < size), ErrorKind::Index,
        "index {} is out of range for dimension {} of {}", index, dim, self);
  dim = wrap_dim(dim, self.rank());
  return prims::squeeze(prims::slice(self, dim, from_either_end(index, size), 1, 1), {dim});
}

Tensor narrow(const Tensor& self, int64_t dim, Dim start, Dim length) {
  check(self.rank() > 0, "a 0-d tensor cannot be narrowed");
  const Dim size = self.size(dim);
  const Dim first = from_either_end(start, size);
  check(assume(first >= 0) && assume(length >= 0) && assume(first <= size - length),
        ErrorKind::Index, "{} elements from {} do not fit in dimension {} of {}", length, start,
        dim, self);
  return prims::slice(self, wrap_dim(dim, self.rank()), first, length, 1);
}

Tensor narrow_from_tensor(const Tensor& self, int64_t dim, const Tensor& start, Dim length) {
  check_rank("start", start, 0);
  check_dtype("start", start, kInteger);
  return narrow(self, dim, read(start).item().to_dim(), length);
}

Tensor diagonal(const Tensor& self, int64_t offset, int64_t dim1, int64_t dim2) {
  const Ints dims = wrap_dims({dim1, dim2}, self.rank());
  const int64_t cut = dims[offset > 0 ? 1 : 0];
  const Dim skipped = offset > 0 ? min(offset, self.size(cut)) : -max(offset, -self.size(cut));
  return prims::diagonal(prims::slice(self, cut, skipped, self.size(cut) - skipped, 1), dims[0],
                         dims[1]);
}

Tensor unfold(const Tensor& self, int64_t dimension, Dim size, Dim step) {
  const Tensor windows =
      prims::window(at_least_1d(self), wrap_dim(dimension, self.rank()), size, step);
  return self.rank() == 0 ? select_position(windows, 0, 0) : windows;
}

Tensor as_strided(const Tensor& self, const Shape& size, const Strides& stride,
                  optional<Dim> storage_offset) {
  return prims::as_strided(self, size, stride, storage_offset.value_or(self.offset()));
}

Tensor reshape_alias(const Tensor& self, const Shape& size, const Strides& stride) {
  return as_strided(self, size, stride, nullopt);
}

Values narrow_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1));
  const int64_t dim = draw.dim(x.rank());
  const int64_t start = draw.integer(0, x.size(dim).value());
  return {x, dim, start, draw.integer(0, x.size(dim).value() - start)};
}

Values narrow_from_tensor_inputs(Draw& draw) {
  Values arguments = narrow_inputs(draw);
  arguments[2] = draw.indices({}, arguments[2].to<Dim>() + 1);
  return arguments;
}

}  // namespace

void register_slicing(Library& library) {
  library
      .def(
          "slice.Tensor(Tensor(a) self, int dim=0, SymInt? start=None, SymInt? end=None, SymInt "
          "step=1) -> Tensor(a)",
          slice)
      .inputs(slice_inputs)
      .copying("slice_copy.Tensor")
      .out("Tensor_out");
  library.def("select.int(Tensor(a) self, int dim, SymInt index) -> Tensor(a)", select_position)
      .inputs(select_inputs)
      .copying("select_copy.int")
      .out("int_out");
  library.def("narrow(Tensor(a) self, int dim, SymInt start, SymInt length) -> Tensor(a)", narrow)
      .inputs(narrow_inputs)
      .copying("narrow_copy")
      .out();
  library
      .def("narrow.Tensor(Tensor(a) self, int dim, Tensor start, SymInt length) -> Tensor(a)",
           narrow_from_tensor)
      .inputs(narrow_from_tensor_inputs);
  library
      .def("diagonal(Tensor(a) self, int offset=0, int dim1=0, int dim2=1) -> Tensor(a)", diagonal)
      .inputs(diagonal_inputs)
      .copying("diagonal_copy")
      .out();
  library
      .def("linalg_diagonal(Tensor(a) A, *, int offset=0, int dim1=-2, int dim2=-1) -> Tensor(a)",
           diagonal)
      .inputs(diagonal_inputs);
  library.def("unfold(Tensor(a) self, int dimension, int size, int step) -> Tensor(a)", unfold)
      .inputs(unfold_inputs)
      .copying("unfold_copy")
      .out();
  library
      .def(
          "as_strided(Tensor(a) self, SymInt[] size, SymInt[] stride, SymInt? storage_offset=None) "
          "-> Tensor(a)",
          as_strided)
      .in_place()
      .inputs(as_strided_inputs)
      .copying("as_strided_copy")
      .out();
  library
      .def("_reshape_alias(Tensor(a) self, SymInt[] size, SymInt[] stride) -> Tensor(a)",
           reshape_alias)
      .inputs(as_strided_inputs)
      .copying("_reshape_alias_copy")
      .out();
}

}  // namespace primref::refs
