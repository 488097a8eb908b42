// The converse of views: a new tensor in which the part that a view shows is given. The `_scatter`
// ops take the rest from `self`, and the backward ops make it zero.

#include <algorithm>

#include "primref/ops/shape.hpp"
#include "refs/ref.hpp"
#include "refs/shape/view_inputs.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

/// Whether each dimension steps past all that the dimensions of smaller stride reach.
bool has_distinct_elements(const Layout& layout) {
  Ints order = dim_range(0, layout.rank());
  std::ranges::sort(order, {}, [&](int64_t dim) { return layout.strides[dim].value(); });
  Dim reach = 0;
  for (const int64_t dim : order) {
    if (layout.sizes[dim] > 1 && layout.strides[dim] <= reach) {
      return false;
    }
    reach += (layout.sizes[dim] - 1) * layout.strides[dim];
  }
  return true;
}

/// These ops stand in for writes to `self`, so their results keep its strides, gaps included.
Tensor empty_with_strides_of(const Tensor& self) {
  return self.layout().is_concrete() && has_distinct_elements(self.layout())
             ? prims::empty_strided(self.sizes(), self.strides(), self.dtype())
             : aten::empty_like(self);
}

Tensor copy(const Tensor& self, const Tensor& src) {
  return aten::copy_(empty_with_strides_of(self), src);
}

void replace(const Tensor& part, const Tensor& src) {
  check_shape("src", src, part.sizes());
  aten::copy_(part, src);
}

Tensor select_scatter(const Tensor& self, const Tensor& src, int64_t dim, Dim index) {
  const Tensor result = copy(self, self);
  replace(aten::select(result, dim, index), src);
  return result;
}

Tensor slice_scatter(const Tensor& self, const Tensor& src, int64_t dim, optional<Dim> start,
                     optional<Dim> end, Dim step) {
  const Tensor result = copy(self, self);
  replace(aten::slice(result, dim, start, end, step), src);
  return result;
}

Tensor diagonal_scatter(const Tensor& self, const Tensor& src, int64_t offset, int64_t dim1,
                        int64_t dim2) {
  const Tensor result = copy(self, self);
  replace(aten::diagonal(result, offset, dim1, dim2), src);
  return result;
}

/// `self` on a copy of its whole storage.
Tensor with_own_storage(const Tensor& self) {
  const Dim count = self.storage()->bytes() / item_size(self.dtype());
  const Tensor elements = aten::clone(prims::as_strided(self, {count}, {1}, 0));
  return prims::as_strided(elements, self.sizes(), self.strides(), self.offset());
}

Tensor as_strided_scatter(const Tensor& self, const Tensor& src, const Shape& size,
                          const Strides& stride, optional<Dim> storage_offset) {
  const Tensor result = is_expanded(self.layout()) ? aten::clone(self) : with_own_storage(self);
  replace(aten::as_strided(result, size, stride, storage_offset), src);
  return result;
}

Tensor select_backward(const Tensor& grad_output, const Shape& input_sizes, int64_t dim,
                       Dim index) {
  const Tensor result = aten::zeros(input_sizes, grad_output.dtype());
  aten::copy_(aten::select(result, dim, index), grad_output);
  return result;
}

Tensor slice_backward(const Tensor& grad_output, const Shape& input_sizes, int64_t dim, Dim start,
                      Dim end, Dim step) {
  const Tensor result = aten::zeros(input_sizes, grad_output.dtype());
  aten::copy_(aten::slice(result, dim, start, end, step), grad_output);
  return result;
}

Tensor diagonal_backward(const Tensor& grad_output, const Shape& input_sizes, int64_t offset,
                         int64_t dim1, int64_t dim2) {
  const Tensor result = aten::zeros(input_sizes, grad_output.dtype());
  aten::copy_(aten::diagonal(result, offset, dim1, dim2), grad_output);
  return result;
}

/// Windows that overlap add up.
Tensor unfold_backward(const Tensor& grad_in, const Shape& input_sizes, int64_t dim, Dim size,
                       Dim step) {
  const Tensor sums = aten::zeros(input_sizes, compute_dtype(grad_in.dtype()));
  const Tensor windows = aten::unfold(sums, dim, size, step);
  check_shape("grad_in", grad_in, windows.sizes());
  if (known(step >= size)) {
    aten::copy_(windows, grad_in);
  } else {
    dim = wrap_dim(dim, sums.rank());
    Tensors indices(dim + 1);
    indices[dim] = aten::unfold(prims::iota(sums.size(dim)), 0, size, step);
    AdvancedIndex(sums, indices).scatter(aten::movedim(widen(grad_in), -1, dim + 1), "sum");
  }
  return finish(sums, grad_in.dtype());
}

/// A tensor of the shape that the op `view` gives for `arguments`.
Tensor draw_part(Draw& draw, string_view view, const Values& arguments) {
  return draw.tensor(call(view, arguments).tensor().sizes());
}

Values scatter_inputs(Draw& draw, string_view view, Values arguments) {
  arguments.insert(arguments.begin() + 1, draw_part(draw, view, arguments));
  return arguments;
}

Values backward_inputs(Draw& draw, string_view view, Values arguments) {
  const Tensor part = draw_part(draw, view, arguments);
  arguments.front() = Shape(arguments.front().tensor().sizes());
  arguments.insert(arguments.begin(), part);
  return arguments;
}

Values slice_backward_inputs(Draw& draw) {
  Values arguments = slice_inputs(draw);
  std::ranges::replace_if(arguments, &Value::is_none, Value(1));
  return backward_inputs(draw, "aten::slice.Tensor", arguments);
}

}  // namespace

void register_view_updates(Library& library) {
  library.def("copy(Tensor self, Tensor src, bool non_blocking=False) -> Tensor", copy)
      .out()
      .inputs(two_tensors);
  library
      .def("select_scatter(Tensor self, Tensor src, int dim, SymInt index) -> Tensor",
           select_scatter)
      .out()
      .inputs(
          [](Draw& draw) { return scatter_inputs(draw, "aten::select.int", select_inputs(draw)); });
  library
      .def(
          "slice_scatter(Tensor self, Tensor src, int dim=0, SymInt? start=None, SymInt? end=None, "
          "SymInt step=1) -> Tensor",
          slice_scatter)
      .out()
      .inputs([](Draw& draw) {
        return scatter_inputs(draw, "aten::slice.Tensor", slice_inputs(draw));
      });
  library
      .def(
          "diagonal_scatter(Tensor self, Tensor src, int offset=0, int dim1=0, int dim2=1) -> "
          "Tensor",
          diagonal_scatter)
      .out()
      .inputs(
          [](Draw& draw) { return scatter_inputs(draw, "aten::diagonal", diagonal_inputs(draw)); });
  library
      .def(
          "as_strided_scatter(Tensor self, Tensor src, SymInt[] size, SymInt[] stride, SymInt? "
          "storage_offset=None) -> Tensor",
          as_strided_scatter)
      .out()
      .inputs([](Draw& draw) {
        return scatter_inputs(draw, "aten::as_strided", as_strided_inputs(draw));
      });
  library
      .def(
          "select_backward(Tensor grad_output, SymInt[] input_sizes, int dim, SymInt index) -> "
          "Tensor",
          select_backward)
      .out()
      .inputs([](Draw& draw) {
        return backward_inputs(draw, "aten::select.int", select_inputs(draw));
      });
  library
      .def(
          "slice_backward(Tensor grad_output, SymInt[] input_sizes, int dim, SymInt start, SymInt "
          "end, SymInt step) -> Tensor",
          slice_backward)
      .out()
      .inputs(slice_backward_inputs);
  library
      .def(
          "diagonal_backward(Tensor grad_output, SymInt[] input_sizes, int offset, int dim1, int "
          "dim2) -> Tensor",
          diagonal_backward)
      .out()
      .inputs([](Draw& draw) {
        return backward_inputs(draw, "aten::diagonal", diagonal_inputs(draw));
      });
  library
      .def(
          "unfold_backward(Tensor grad_in, SymInt[] input_sizes, int dim, int size, int step) -> "
          "Tensor",
          unfold_backward)
      .out()
      .inputs(
          [](Draw& draw) { return backward_inputs(draw, "aten::unfold", unfold_inputs(draw)); });
}

}  // namespace primref::refs
