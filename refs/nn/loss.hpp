// What all losses share: the `reduction` argument, and the dtype and layout of the result.
#pragma once

#include "refs/ref.hpp"

namespace primref::refs {

inline constexpr int64_t kNoReduction = 0;
inline constexpr int64_t kMean = 1;
inline constexpr int64_t kSum = 2;

inline void check_reduction(int64_t reduction) {
  check(reduction >= kNoReduction && reduction <= kSum,
        "reduction must be 0 (none), 1 (mean) or 2 (sum), but is {}", reduction);
}

/// `widen`, but in the layout of `x`, which an unreduced loss inherits.
inline Tensor widen_in_layout(const Tensor& x) { return aten::to(x, compute_dtype(x.dtype())); }

/// The promoted dtype of `operands`, or the default floating one for integers.
inline DType loss_dtype(Tensors operands) {
  operands.emplace_back(1.0);
  return result_type(operands);
}

/// `losses`, their mean or their sum, rounded to `dtype`. Unreduced, they keep their layout.
inline Tensor reduce_losses(const Tensor& losses, int64_t reduction, DType dtype) {
  check_reduction(reduction);
  if (reduction == kNoReduction) {
    return with_strides(convert(losses, dtype), preserved_strides(losses.layout()));
  }
  return finish(reduction == kMean ? aten::mean(losses, {}) : aten::sum(losses, {}), dtype);
}

/// The gradient of each of `count` losses, from that of their reduction.
inline Tensor unreduce(const Tensor& grad, int64_t reduction, Dim count) {
  check_reduction(reduction);
  return reduction == kMean ? grad / count : grad;
}

inline int64_t draw_reduction(Draw& draw) { return draw.integer(kNoReduction, kSum); }

}  // namespace primref::refs
