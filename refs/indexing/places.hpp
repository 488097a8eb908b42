// The ways in which an index names elements. Each serves an op that reads and the ops that write.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "primref/core/tensor.hpp"

namespace primref::refs {

inline constexpr DTypeSet kIndexDTypes = {DType::Int32, DType::Int64};

/// Some elements of any tensor that has the shape of `at_least_1d(self)`.
struct Places {
  /// The shape in which the elements are read and written.
  Shape sizes;
  std::function<Tensor(const Tensor& x)> gather;
  std::function<void(const Tensor& x, const Tensor& values, std::string_view combine)> scatter;
};

/// `self[..., index[..., i, ...], ...]`, as `gather` and `scatter` have it.
Places element_places(const Tensor& self, std::int64_t dim, const Tensor& index);
/// Whole slices along `dim`, as `index_select` and `index_add` have it.
Places slice_places(const Tensor& self, std::int64_t dim, const Tensor& index);
/// Row-major positions, which may count from the end, as `take` and `put` have it.
Places flat_places(const Tensor& self, const Tensor& index);
/// Those of `AdvancedIndex(self, indices)`.
Places advanced_places(const Tensor& self, const Tensors& indices);

/// The coordinates that the row-major positions `flat` have in a tensor of shape `sizes`.
Tensors unravel(const Tensor& flat, const Shape& sizes);

}  // namespace primref::refs
