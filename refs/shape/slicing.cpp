// Views of part of a tensor.

#include "refs/ref.hpp"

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

Values slice_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1));
  const int64_t dim = draw.dim(x.rank());
  const int64_t reach = x.size(dim).value() + 2;
  return {x, dim, draw.maybe(draw.integer(-reach, reach)), draw.maybe(draw.integer(-reach, reach)),
          draw.integer(1, 3)};
}

Values select_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1, 4, 1));
  const int64_t dim = draw.dim(x.rank());
  return {x, dim, draw.integer(-x.size(dim).value(), x.size(dim).value() - 1)};
}

Values narrow_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1));
  const int64_t dim = draw.dim(x.rank());
  const int64_t start = draw.integer(0, x.size(dim).value());
  return {x, dim, start, draw.integer(0, x.size(dim).value() - start)};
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
}

}  // namespace primref::refs
