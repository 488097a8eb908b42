// Finding, reading and writing the elements that a mask marks.

#include "refs/indexing/places.hpp"
#include "refs/reduction/lines.hpp"
#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

/// The row-major positions of the first `count` elements that are not zero, and then any.
Tensor marked_positions(const Tensor& self, Dim count) {
  const Tensor found = running_count(aten::flatten(convert(self, DType::Bool)), 0);
  const Tensor flat = aten::zeros({count}, DType::Int64);
  // Each element goes to the place after those found before it, where a marked one comes last.
  const Tensor before = aten::slice(found, 0, 0, -1);
  scatter_along(flat, 0, before, prims::iota(before.size(0)) + 1, "replace");
  return flat;
}

Tensor marked_count(const Tensor& self) { return aten::sum(convert(self, DType::Bool), {}); }

Tensor marked_positions(const Tensor& self) {
  const Dim count = read(marked_count(self)).item().to_dim();
  // In a call of its own, which a backend may claim.
  const Tensor rows = aten::nonzero_static(aten::flatten(convert(self, DType::Bool)), count, 0);
  return aten::select(rows, 1, 0);
}

/// A row of coordinates for each of the positions `flat`, stored column by column.
Tensor coordinate_rows(const Tensor& flat, const Shape& sizes) {
  if (sizes.size() == 1) {
    return aten::t(aten::unsqueeze(flat, 0));
  }
  return aten::t(sizes.empty() ? aten::empty({0, flat.size(0)}, DType::Int64)
                               : aten::stack(unravel(flat, sizes), 0));
}

Tensor nonzero(const Tensor& self) { return coordinate_rows(marked_positions(self), self.sizes()); }

Tensors nonzero_numpy(const Tensor& self) {
  const Tensor rows = aten::nonzero(at_least_1d(self));
  Tensors columns;
  for (int64_t dim = 0; dim < at_least_1d(self).rank(); ++dim) {
    columns.push_back(aten::select(rows, 1, dim));
  }
  return columns;
}

Tensor nonzero_static(const Tensor& self, Dim size, int64_t fill_value) {
  check(size >= 0, "size must not be negative, but is {}", size);
  const Tensor is_found = prims::iota(size) < marked_count(self);
  const Tensor rows = coordinate_rows(marked_positions(self, size), self.sizes());
  return finish(aten::where(along(is_found, 0, 2), rows, fill_value), DType::Int64);
}

Tensor masked_select(const Tensor& self, const Tensor& mask) {
  check_dtype("mask", mask, kBool);
  const Shape sizes = broadcast_shapes(self.sizes(), mask.sizes());
  return gather_along(aten::flatten(broadcast_to(self, sizes)), 0,
                      marked_positions(broadcast_to(mask, sizes)));
}

Tensor masked_scatter(const Tensor& self, const Tensor& mask, const Tensor& source) {
  check_dtype("mask", mask, kBool);
  check_dtype("source", source, {self.dtype()});
  const Shape sizes = broadcast_shapes(self.sizes(), mask.sizes());
  const Tensor marked = aten::flatten(broadcast_to(mask, sizes));
  const Tensor needed = aten::sum(marked, {});
  check_values(needed <= source.numel(), needed,
               "the mask marks {} elements, but source has " + to_string(source.numel()));
  const Tensor next = gather_along(aten::flatten(source), 0, running_count(marked, 0) - 1);
  return finish(aten::where(mask, prims::reshape(next, sizes), self), self.dtype());
}

Tensor masked_select_backward(const Tensor& grad, const Tensor& input, const Tensor& mask) {
  const Tensor shape = broadcast_to(input, broadcast_shapes(input.sizes(), mask.sizes()));
  return with_strides(masked_scatter(aten::zeros(input.sizes(), input.dtype()), mask, grad),
                      preserved_strides(shape.layout()));
}

Tensor masked_scatter_backward(const Tensor& grad_output, const Tensor& mask, const Shape& sizes) {
  check_dtype("mask", mask, kBool);
  const Tensor marked = broadcast_to(mask, grad_output.sizes());
  const Dim count = product(sizes);
  const Tensor taken = gather_along(aten::flatten(grad_output), 0, marked_positions(marked, count));
  const Tensor is_found = prims::iota(count) < marked_count(marked);
  return prims::reshape(aten::where(is_found, taken, convert(0, taken.dtype())), sizes);
}

Values tensor_and_mask(Draw& draw) {
  const Tensor x = draw.any_tensor();
  return {x, draw.mask(draw.broadcastable(x.sizes()))};
}

/// With a source that is long enough for any mask.
Values masked_scatter_inputs(Draw& draw) {
  Values values = tensor_and_mask(draw);
  values.emplace_back(draw.tensor({values[0].tensor().numel()}));
  return values;
}

}  // namespace

void register_masks(Library& library) {
  library.def("nonzero(Tensor self) -> Tensor", nonzero)
      .out()
      .overlap(Overlap::None)
      .inputs(one_tensor);
  library.def("argwhere(Tensor self) -> Tensor", nonzero).inputs(one_tensor);
  library.def("nonzero_numpy(Tensor self) -> Tensor[]", nonzero_numpy).inputs(one_tensor);
  library
      .def("nonzero_static(Tensor self, *, SymInt size, int fill_value=-1) -> Tensor",
           nonzero_static)
      .out()
      .inputs([](Draw& draw) -> Values {
        return {draw.any_tensor(), draw.size(), draw.integer(-1, 1)};
      });
  library.def("masked_select(Tensor self, Tensor mask) -> Tensor", masked_select)
      .out()
      .overlap(Overlap::None)
      .inputs(tensor_and_mask);
  library.def("masked_scatter(Tensor self, Tensor mask, Tensor source) -> Tensor", masked_scatter)
      .in_place()
      .out()
      .inputs(masked_scatter_inputs);
  library
      .def("masked_select_backward(Tensor grad, Tensor input, Tensor mask) -> Tensor",
           masked_select_backward)
      .inputs([](Draw& draw) -> Values {
        const Values given = masked_scatter_inputs(draw);
        return {given[2], given[0], given[1]};
      });
  library
      .def("masked_scatter_backward(Tensor grad_output, Tensor mask, SymInt[] sizes) -> Tensor",
           masked_scatter_backward)
      .inputs([](Draw& draw) {
        Values values = tensor_and_mask(draw);
        values.emplace_back(values[0].tensor().sizes());
        return values;
      });
}

}  // namespace primref::refs
