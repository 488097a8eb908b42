// NumPy's advanced indexing, with integer tensors and masks.

#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

using Indices = std::vector<optional<Tensor>>;

Tensor nonzero(const Tensor& self) {
  const Tensor found = aten::reshape(convert(self, DType::Bool), {self.numel()});
  const Tensor ones = convert(found, DType::Int64);
  const Dim count = read(aten::sum(ones, {})).item().to_dim();
  // Each element that is found goes to the place after those found before it.
  const Tensor flat = aten::empty({count}, DType::Int64);
  scatter_along(flat, 0, aten::where(found, prims::scan(ones, 0, "sum") - 1, -1),
                prims::iota(self.numel()), "replace");
  Tensors coordinates;
  for (int64_t dim = 0; dim < self.rank(); ++dim) {
    const auto filled = [&](Dim value) { return broadcast_to(value, {count}); };
    coordinates.push_back(
        prims::fmod(prims::div(flat, filled(product(subshape(self.sizes(), dim + 1)))),
                    filled(self.size(dim))));
  }
  return aten::t(coordinates.empty() ? aten::empty({0, count}, DType::Int64)
                                     : aten::stack(coordinates, 0));
}

/// An index in range for each indexed dimension. A mask stands for the coordinates that it marks.
AdvancedIndex resolve(const Tensor& self, const Indices& indices) {
  Tensors resolved;
  for (const optional<Tensor>& index : indices) {
    const int64_t dim = std::ssize(resolved);
    const bool is_mask = index && (index->dtype() == DType::Bool || index->dtype() == DType::UInt8);
    check(dim + (is_mask ? index->rank() : 1) <= self.rank(), ErrorKind::Index,
          "too many indices for {}", self);
    if (!index) {
      resolved.emplace_back();
    } else if (is_mask) {
      check(assume_equal(index->sizes(), subshape(self.sizes(), dim, dim + index->rank())),
            ErrorKind::Index, "mask {} does not match {} from dimension {}", *index, self, dim);
      const Tensor marked = aten::nonzero(*index);
      for (int64_t column = 0; column < index->rank(); ++column) {
        resolved.push_back(aten::select(marked, 1, column));
      }
    } else {
      check_dtype("an index", *index, {DType::Bool, DType::UInt8, DType::Int32, DType::Int64});
      resolved.push_back(checked_index(*index, self.size(dim), Negatives::Wrap));
    }
  }
  return {self, resolved};
}

Tensor index(const Tensor& self, const Indices& indices) {
  const AdvancedIndex places = resolve(self, indices);
  return with_strides(places.gather(), places.strides());
}

Values index_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1, 4, 1));
  const Shape sizes = draw.shape(0, 2);
  Values indices(draw.integer(1, x.rank()));
  for (int64_t dim = 0; dim < std::ssize(indices); ++dim) {
    const auto size = static_cast<double>(x.size(dim).value());
    if (dim + 1 == std::ssize(indices) || draw.flag()) {
      indices[dim] = draw.tensor(draw.broadcastable(sizes), DType::Int64,
                                 {.lowest = -size, .highest = size - 1});
    }
  }
  return {x, indices};
}

}  // namespace

void register_advanced(Library& library) {
  library.def("nonzero(Tensor self) -> Tensor", nonzero)
      .out()
      .overlap(Overlap::None)
      .inputs(one_tensor);
  library.def("index.Tensor(Tensor self, Tensor?[] indices) -> Tensor", index)
      .out("Tensor_out")
      .overlap(Overlap::None)
      .inputs(index_inputs);
}

}  // namespace primref::refs
