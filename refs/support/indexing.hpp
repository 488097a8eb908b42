// Indexing on `prims::gather` and `prims::scatter`, which check no index themselves.
#pragma once

#include <cstdint>
#include <string_view>

#include "primref/core/tensor.hpp"

namespace primref::refs {

enum class Negatives : std::uint8_t { Refuse, Wrap };

/// `index` as int64 in [0, `size`). The op fails when it runs if an element is out of range.
Tensor checked_index(const Tensor& index, Dim size, Negatives negatives = Negatives::Refuse);

/// `result[..., i, ...] = source[..., index[..., i, ...], ...]`, with the shape of `index`. In the
/// other dimensions `source` is at least as large. Indices are clamped.
Tensor gather_along(const Tensor& source, std::int64_t dim, const Tensor& index);
/// The converse, in place. `values` has the shape of `index`, and indices out of range are skipped.
void scatter_along(const Tensor& target, std::int64_t dim, const Tensor& index,
                   const Tensor& values, std::string_view combine);

/// `x[i, j, ...]` with int64 tensors that broadcast together, as NumPy's advanced indexing has it.
class AdvancedIndex {
 public:
  /// An undefined tensor among `indices`, or a missing one, keeps that dimension whole.
  AdvancedIndex(const Tensor& x, const Tensors& indices);

  /// The shape of the indexed elements.
  const Shape& sizes() const { return sizes_; }
  /// The strides that eager gives them.
  Strides strides() const;

  Tensor gather() const;
  /// Writes to `x`. `values` has the shape `sizes()`.
  void scatter(const Tensor& values, std::string_view combine) const;

 private:
  /// `x` and the indices, as the prims take them.
  Tensor indexed_;
  /// The other dimensions of the tensor, in their places in the result.
  Layout unindexed_;
  Tensors indices_;
  Shape sizes_;
};

}  // namespace primref::refs
