// What layer, group and batch norm share: statistics, the affine step and the gradient.
#pragma once

#include <initializer_list>
#include <optional>
#include <vector>

#include "primref/core/draw.hpp"
#include "primref/core/tensor.hpp"

namespace primref::refs {

/// The mean of `x` over `dims`, which stay with size 1.
Tensor average(const Tensor& x, const Ints& dims);

/// Taken in two passes: the mean of squares less the squared mean cancels when the mean is large.
struct Moments {
  Tensor mean;
  /// `x - mean`.
  Tensor centred;
  /// Without Bessel's correction.
  Tensor variance;
};

Moments moments_of(const Tensor& x, const Ints& dims);

/// The dtype that all `parameters` must share, and that the statistics are returned in: the
/// input's, or float32 beside a half precision input.
DType parameter_dtype(const Tensor& input, std::initializer_list<std::optional<Tensor>> parameters);

/// `parameter`, widened and in shape `sizes`. It may have any shape with as many elements.
std::optional<Tensor> parameter_as(std::string_view name, const std::optional<Tensor>& parameter,
                                   const Shape& sizes);

/// `x * weight + bias`, leaving out what is missing.
Tensor affine(const Tensor& x, const std::optional<Tensor>& weight,
              const std::optional<Tensor>& bias = std::nullopt);

/// The gradient of `x`, from that of `normalized = (x - mean) * rstd` with moments over `dims`.
Tensor normalization_gradient(const Tensor& grad, const Tensor& normalized, const Tensor& rstd,
                              const Ints& dims);

/// Refuses an `output_mask` that does not have `count` entries.
void check_output_mask(const std::vector<bool>& output_mask, std::int64_t count);

Values draw_output_mask(Draw& draw, std::int64_t count);

}  // namespace primref::refs
