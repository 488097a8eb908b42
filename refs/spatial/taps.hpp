// Linear maps along one dimension, in which each output draws on a few inputs. Resampling and
// average pooling apply one to each spatial dimension, and their gradients apply its transpose.
#pragma once

#include "refs/spatial/images.hpp"

namespace primref::refs {

/// `result[i]` is the sum over `k` of `x[positions[i, k]] * weights[i, k]`.
struct Taps {
  /// int64 `[outputs, taps]`. If undefined, the map is the identity.
  Tensor positions;
  /// Of the same shape. If undefined, all are 1.
  Tensor weights;
  /// Whether some outputs have fewer taps, and mark the others with a negative position.
  bool ragged = false;

  Tensor apply(const Tensor& x, int64_t dim) const;
  /// The transposed map, to `size` elements along `dim`.
  Tensor apply_transposed(const Tensor& x, int64_t dim, Dim size) const;
};

/// Applies one map to each spatial dimension.
Tensor apply_taps(Tensor x, const std::vector<Taps>& taps);
/// The transpose of `apply_taps`, to the spatial `sizes`.
Tensor apply_transposed_taps(Tensor x, const std::vector<Taps>& taps, const Shape& sizes);

}  // namespace primref::refs
