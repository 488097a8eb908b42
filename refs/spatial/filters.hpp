// The filters of resampling, as taps along one dimension.
#pragma once

#include "refs/spatial/taps.hpp"

namespace primref::refs {

enum class Filter : std::uint8_t {
  Nearest,
  NearestExact,
  Linear,
  Cubic,
  // These widen when they shrink an image, so that every input contributes.
  AntialiasedLinear,
  AntialiasedCubic,
  AntialiasedLanczos,
};

constexpr bool is_nearest(Filter filter) { return filter <= Filter::NearestExact; }
constexpr bool is_antialiased(Filter filter) { return filter >= Filter::AntialiasedLinear; }

/// The resampling of one dimension.
struct Resampling {
  Dim input_size;
  Dim output_size;
  /// Whether the centres of the end pixels coincide, instead of their outer edges.
  bool align_corners = false;
  /// Outputs per input. Unless positive, the ratio of the sizes serves.
  double scale = 0;
};

/// Positions and weights are computed in `dtype`.
Taps filter_taps(Filter filter, const Resampling& resampling, DType dtype);

/// Resamples uint8 `x` along `dim` in fixed point, bit for bit as eager and Pillow do.
Tensor resample_bytes(const Tensor& x, int64_t dim, Filter filter, const Resampling& resampling);

/// The parameter of Keys' cubic, wherever it is not antialiased.
inline constexpr double kCubicSharpness = -0.75;
/// Keys' cubic at a `distance` of at least 0.
Tensor cubic_weight(const Tensor& distance, double sharpness);
/// Its derivative.
Tensor cubic_slope(const Tensor& distance, double sharpness);

}  // namespace primref::refs
