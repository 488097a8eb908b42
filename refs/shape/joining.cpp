// Joining tensors.

#include <algorithm>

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

Tensor stack(const Tensors& tensors, int64_t dim) {
  Tensors slices;
  for (const Tensor& x : tensors) {
    check_shape("each tensor", x, tensors.front().sizes());
    slices.push_back(aten::unsqueeze(x, dim));
  }
  return cat(slices, dim);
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

Values stack_inputs(Draw& draw) {
  const Shape sizes = draw.shape();
  Tensors parts(draw.integer(1, 4));
  std::ranges::generate(parts, [&] { return draw.tensor(sizes); });
  return {parts, draw.dim(std::ssize(sizes) + 1)};
}

}  // namespace

void register_joining(Library& library) {
  library.def("cat(Tensor[] tensors, int dim=0) -> Tensor", cat)
      .out()
      .out_dtype(OutDType::SafeCast)
      .overlap(Overlap::None)
      .inputs(cat_inputs);
  library.def("stack(Tensor[] tensors, int dim=0) -> Tensor", stack)
      .out()
      .out_dtype(OutDType::SafeCast)
      .overlap(Overlap::None)
      .inputs(stack_inputs);
}

}  // namespace primref::refs
