// Joining tensors.

#include <algorithm>

#include "primref/ops/shape.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

/// The format that all tensors resemble, or else contiguous.
MemoryFormat common_format(const Tensors& tensors) {
  const MemoryFormat first = suggested_format(tensors.front().layout());
  const bool shared = std::ranges::all_of(
      tensors, [&](const Tensor& x) { return suggested_format(x.layout()) == first; });
  return shared ? first : MemoryFormat::Contiguous;
}

Tensor cat(const Tensors& tensors, int64_t dim) {
  check(!tensors.empty(), "there must be at least one tensor");
  const DType dtype = result_type(tensors);
  Tensors parts;
  for (const Tensor& x : tensors) {
    check(x.rank() > 0, "a 0-d tensor cannot be concatenated");
    // An empty vector fits any shape. Its dtype and format still count.
    if (!known_equal(x.sizes(), {0})) {
      parts.push_back(convert(x, dtype));
    }
  }
  if (parts.empty()) {
    return aten::empty({0}, dtype);
  }
  return finish(prims::cat(parts, wrap_dim(dim, parts.front().rank())), dtype,
                common_format(tensors));
}

Tensors each(const Tensors& tensors, Tensor (*change)(const Tensor&)) {
  check(!tensors.empty(), "there must be at least one tensor");
  Tensors changed(tensors.size());
  std::ranges::transform(tensors, changed.begin(), change);
  return changed;
}

void check_alike(const Tensors& tensors) {
  check(!tensors.empty(), "there must be at least one tensor");
  for (const Tensor& x : tensors) {
    check_shape("each tensor", x, tensors.front().sizes());
  }
}

Tensor stack_unsqueezed(const Tensors& tensors, int64_t dim) {
  check_alike(tensors);
  Tensors slices;
  for (const Tensor& x : tensors) {
    slices.push_back(aten::unsqueeze(x, dim));
  }
  return cat(slices, dim);
}

Tensor stack(const Tensors& tensors, int64_t dim) {
  check_alike(tensors);
  const Shape& sizes = tensors.front().sizes();
  dim = wrap_dim(dim, std::ssize(sizes) + 1);
  if (dim == std::ssize(sizes)) {
    return stack_unsqueezed(tensors, dim);
  }
  // Joining along the next dimension keeps a channels-last layout.
  return aten::unflatten(cat(tensors, dim), dim, {tensors.size(), sizes[dim]});
}

Tensor hstack(const Tensors& tensors) {
  const Tensors parts = each(tensors, at_least_1d);
  return cat(parts, parts.front().rank() == 1 ? 0 : 1);
}

Tensor vstack(const Tensors& tensors) {
  return cat(each(tensors, [](const Tensor& x) { return aten::atleast_2d(x); }), 0);
}

Tensor dstack(const Tensors& tensors) {
  return cat(each(tensors, [](const Tensor& x) { return aten::atleast_3d(x); }), 2);
}

Tensor as_column(const Tensor& x) { return x.rank() < 2 ? aten::reshape(x, {x.numel(), 1}) : x; }

Tensor column_stack(const Tensors& tensors) { return cat(each(tensors, as_column), 1); }

/// Row `i` of dimension `dim` holds chunk `i` of every tensor, flattened and padded with zeros.
Tensor chunk_cat(const Tensors& tensors, int64_t dim, int64_t num_chunks) {
  check(!tensors.empty(), "there must be at least one tensor");
  check(num_chunks > 0, "num_chunks must be positive, but is {}", num_chunks);
  const Tensor& first = tensors.front();
  Tensors rows;
  for (const Tensor& x : tensors) {
    check_dtype("each tensor", x, {first.dtype()});
    check(x.numel() > 0, "no tensor may be empty, but one is {}", x);
    check(dim >= 0 || x.rank() == first.rank(), "dim {} is ambiguous for {} and {}", dim, first, x);
    const Dim chunk = ceil_div(x.size(dim), num_chunks);
    const int64_t at = wrap_dim(dim, x.rank());
    Shape pad(2 * (x.rank() - at), 0);
    pad.back() = chunk * num_chunks - x.size(at);
    rows.push_back(
        aten::reshape(aten::constant_pad_nd(x, pad),
                      concat(subshape(x.sizes(), 0, at),
                             {num_chunks, chunk * product(subshape(x.sizes(), at + 1))})));
  }
  return cat(rows, wrap_dim(dim, first.rank()) + 1);
}

Tensor block_diag(const Tensors& tensors) {
  if (tensors.empty()) {
    return aten::empty({1, 0});
  }
  const Tensors blocks = each(tensors, [](const Tensor& x) {
    check_rank("each tensor", x, 0, 2);
    return aten::atleast_2d(x);
  });
  Shape sizes = {0, 0};
  for (const Tensor& block : blocks) {
    sizes = {sizes[0] + block.size(0), sizes[1] + block.size(1)};
  }
  const Tensor result = aten::zeros(sizes, result_type(tensors));
  Dim row = 0;
  Dim column = 0;
  for (const Tensor& block : blocks) {
    aten::copy_(aten::narrow(aten::narrow(result, 0, row, block.size(0)), 1, column, block.size(1)),
                block);
    row += block.size(0);
    column += block.size(1);
  }
  return result;
}

Values cat_inputs(Draw& draw) {
  const Shape sizes = draw.shape(1);
  const int64_t dim = draw.dim(std::ssize(sizes));
  Tensors parts(draw.integer(1, 4));
  for (Tensor& part : parts) {
    part = draw.tensor(with_size(
        sizes, dim, draw.flag() ? draw.integer(0, 5) : sizes[wrap_dim(dim, std::ssize(sizes))]));
  }
  return {parts, dim};
}

Tensors alike(Draw& draw, const Shape& sizes) {
  Tensors parts(draw.integer(1, 4));
  std::ranges::generate(parts, [&] { return draw.tensor(sizes); });
  return parts;
}

Values stack_inputs(Draw& draw) {
  const Shape sizes = draw.shape();
  return {alike(draw, sizes), draw.dim(std::ssize(sizes) + 1)};
}

Values tensors_alike(Draw& draw) { return {Value(alike(draw, draw.shape()))}; }

Values chunk_cat_inputs(Draw& draw) {
  const Shape sizes = draw.shape(1, 4, 1);
  return {alike(draw, sizes), draw.dim(std::ssize(sizes)), draw.integer(1, 4)};
}

Values block_diag_inputs(Draw& draw) {
  Tensors blocks(draw.integer(1, 3));
  for (Tensor& block : blocks) {
    Shape sizes(draw.integer(0, 2));
    std::ranges::generate(sizes, [&] { return draw.integer(0, 5); });
    block = draw.tensor(sizes);
  }
  return {Value(blocks)};
}

void def_join(Library& library, const std::string& schema, Boxed reference, Values (*rule)(Draw&)) {
  library.def(schema, std::move(reference))
      .out()
      .out_dtype(OutDType::SafeCast)
      .overlap(Overlap::None)
      .inputs(rule);
}

}  // namespace

void register_joining(Library& library) {
  for (const std::string name : {"cat", "concat", "concatenate"}) {
    def_join(library, name + "(Tensor[] tensors, int dim=0) -> Tensor", cat, cat_inputs);
  }
  def_join(library, "stack(Tensor[] tensors, int dim=0) -> Tensor", stack, stack_inputs);
  def_join(library, "_stack(Tensor[] tensors, int dim=0) -> Tensor", stack_unsqueezed,
           stack_inputs);
  def_join(library, "hstack(Tensor[] tensors) -> Tensor", hstack, tensors_alike);
  def_join(library, "vstack(Tensor[] tensors) -> Tensor", vstack, tensors_alike);
  def_join(library, "row_stack(Tensor[] tensors) -> Tensor", vstack, tensors_alike);
  def_join(library, "dstack(Tensor[] tensors) -> Tensor", dstack, tensors_alike);
  def_join(library, "column_stack(Tensor[] tensors) -> Tensor", column_stack, tensors_alike);
  def_join(library, "_chunk_cat(Tensor[] tensors, int dim, int num_chunks) -> Tensor", chunk_cat,
           chunk_cat_inputs);
  library.def("block_diag(Tensor[] tensors) -> Tensor", block_diag).out().inputs(block_diag_inputs);
}

}  // namespace primref::refs
