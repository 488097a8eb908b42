// NumPy's advanced indexing, with integer tensors and masks.

#include <algorithm>

#include "primref/ops/indexing.hpp"
#include "refs/indexing/updates.hpp"
#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

using Indices = std::vector<optional<Tensor>>;

bool is_mask(const optional<Tensor>& index) {
  return index && (index->dtype() == DType::Bool || index->dtype() == DType::UInt8);
}

void check_mask(const Tensor& self, const Tensor& mask, int64_t dim) {
  check(assume_equal(mask.sizes(), subshape(self.sizes(), dim, dim + mask.rank())),
        ErrorKind::Index, "mask {} does not match {} from dimension {}", mask, self, dim);
}

/// An index in range for each indexed dimension. A mask stands for the coordinates that it marks.
Tensors resolve(const Tensor& self, const Indices& indices) {
  Tensors resolved;
  for (const optional<Tensor>& index : indices) {
    const int64_t dim = std::ssize(resolved);
    check(dim + (is_mask(index) ? index->rank() : 1) <= self.rank(), ErrorKind::Index,
          "too many indices for {}", self);
    if (!index) {
      resolved.emplace_back();
    } else if (is_mask(index)) {
      check_mask(self, *index, dim);
      const Tensor marked = aten::nonzero(*index);
      for (int64_t column = 0; column < index->rank(); ++column) {
        resolved.push_back(aten::select(marked, 1, column));
      }
    } else {
      check_dtype("an index", *index, {DType::Bool, DType::UInt8, DType::Int32, DType::Int64});
      resolved.push_back(checked_index(*index, self.size(dim), Negatives::Wrap));
    }
  }
  return resolved;
}

Tensor index(const Tensor& self, const Indices& indices) {
  const AdvancedIndex places(self, resolve(self, indices));
  // Wrapping an expanded index around makes it dense, which must not count for the layout.
  Tensors given;
  for (const optional<Tensor>& each : indices) {
    given.push_back(each.value_or(Tensor()));
  }
  const bool has_mask = std::ranges::any_of(indices, is_mask);
  return with_strides(places.gather(), (has_mask ? places : AdvancedIndex(self, given)).strides());
}

/// If the only index is a mask: that mask, ready to broadcast to `self`.
optional<Tensor> sole_mask(const Tensor& self, const Indices& indices) {
  const auto found = std::ranges::find_if(indices, is_mask);
  if (found == indices.end() || std::ssize(indices) > self.rank() ||
      std::ranges::count_if(indices, &optional<Tensor>::has_value) > 1) {
    return nullopt;
  }
  const Tensor& mask = **found;
  const int64_t dim = found - indices.begin();
  check_mask(self, mask, dim);
  return prims::broadcast_in_dim(convert(mask, DType::Bool), self.sizes(),
                                 dim_range(dim, dim + mask.rank()));
}

void index_put(const Tensor& self, const Indices& indices, const Tensor& values, bool accumulate) {
  if (!accumulate && known(values.numel() == 1)) {
    // `x[mask] = value` need not count the mask, so its plan does not depend on data.
    if (const optional<Tensor> mask = sole_mask(self, indices)) {
      const Tensor value = prims::reshape(convert(values, self.dtype()), {});
      prims::copy_to(self, prims::where(*mask, broadcast_to(value, self.sizes()), self));
      return;
    }
  }
  if (!values.is_number()) {
    check_source_dtype("values", values, self);
  }
  combine_into(self, advanced_places(self, resolve(self, indices)), values,
               accumulate ? "sum" : "replace");
}

void index_put_impl(const Tensor& self, const Indices& indices, const Tensor& values,
                    bool accumulate, bool /*unsafe*/) {
  index_put(self, indices, values, accumulate);
}

/// Indices that may be anything where they are masked, moved into range.
Tensors clamped(const Tensor& self, const Indices& indices) {
  check(std::ssize(indices) <= self.rank(), ErrorKind::Index, "too many indices for {}", self);
  Tensors resolved(indices.size());
  for (int64_t dim = 0; dim < std::ssize(indices); ++dim) {
    if (indices[dim]) {
      check_dtype("an index", *indices[dim], kIndexDTypes);
      const Tensor index = convert(*indices[dim], DType::Int64);
      const Tensor wrapped = aten::where(index < 0, index + self.size(dim), index);
      resolved[dim] = aten::minimum(aten::maximum(wrapped, 0), self.size(dim) - 1);
    }
  }
  return resolved;
}

Tensor unsafe_masked_index(const Tensor& self, const Tensor& mask, const Indices& indices,
                           const Scalar& fill) {
  const Tensor found = AdvancedIndex(self, clamped(self, indices)).gather();
  return finish(aten::where(mask, found, convert(fill, self.dtype())), self.dtype());
}

Tensor unsafe_masked_index_put_accumulate(const Tensor& self, const Tensor& mask,
                                          const Indices& indices, const Tensor& values) {
  check_source_dtype("values", values, self);
  Tensor result = aten::clone(self);
  if (!known(self.numel() == 0)) {
    combine_into(result, advanced_places(self, clamped(self, indices)),
                 aten::where(mask, values, convert(0, self.dtype())), "sum");
  }
  return result;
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

/// The shape that the result of `index_inputs` selects.
Shape selected_sizes(const Values& given) {
  Tensors indices;
  for (const optional<Tensor>& index : given[1].to<Indices>()) {
    indices.push_back(index.value_or(Tensor()));
  }
  return AdvancedIndex(given[0].tensor(), indices).sizes();
}

Values index_put_inputs(Draw& draw) {
  const Values given = index_inputs(draw);
  // Indices may repeat, and a kernel may write in any order, so only one value is ever replaced in.
  const bool accumulate = draw.flag();
  const Shape sizes = accumulate ? draw.broadcastable(selected_sizes(given)) : Shape{};
  return {given[0], given[1], draw.tensor(sizes), accumulate};
}

}  // namespace

void register_advanced(Library& library) {
  library.def("index.Tensor(Tensor self, Tensor?[] indices) -> Tensor", index)
      .out("Tensor_out")
      .overlap(Overlap::None)
      .inputs(index_inputs);
  library.def("_unsafe_index.Tensor(Tensor self, Tensor?[] indices) -> Tensor", index)
      .inputs(index_inputs);
  def_update(library, {.name = "index_put",
                       .arguments = "Tensor?[] indices, Tensor values, bool accumulate=False",
                       .write = index_put,
                       .inputs = index_put_inputs,
                       .format = MemoryFormat::Preserve});
  def_update(
      library,
      {.name = "_index_put_impl",
       .arguments = "Tensor?[] indices, Tensor values, bool accumulate=False, bool unsafe=False",
       .write = index_put_impl,
       .inputs = index_put_inputs,
       .format = MemoryFormat::Preserve});
  library
      .def(
          "_unsafe_index_put(Tensor self, Tensor?[] indices, Tensor values, bool accumulate=False) "
          "-> Tensor",
          [](const Tensor& self, const Indices& indices, const Tensor& values, bool accumulate) {
            return aten::index_put(self, indices, values, accumulate);
          })
      .inputs(index_put_inputs);
  library
      .def(
          "_unsafe_masked_index(Tensor self, Tensor mask, Tensor?[] indices, Scalar fill) -> "
          "Tensor",
          unsafe_masked_index)
      .inputs([](Draw& draw) -> Values {
        const Values given = index_inputs(draw);
        return {given[0], draw.mask(selected_sizes(given)), given[1], draw.scalar()};
      });
  library
      .def(
          "_unsafe_masked_index_put_accumulate(Tensor self, Tensor mask, Tensor?[] indices, Tensor "
          "values) -> Tensor",
          unsafe_masked_index_put_accumulate)
      .inputs([](Draw& draw) -> Values {
        const Values given = index_inputs(draw);
        const Shape sizes = selected_sizes(given);
        return {given[0], draw.mask(sizes), given[1], draw.tensor(sizes)};
      });
}

}  // namespace primref::refs
