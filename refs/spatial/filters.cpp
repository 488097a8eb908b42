#include "refs/spatial/filters.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace primref::refs {
namespace {

/// How far a filter reaches to each side, in pixels, before it is widened.
int64_t radius(Filter filter) {
  if (filter == Filter::Linear || filter == Filter::AntialiasedLinear) {
    return 1;
  }
  return filter == Filter::AntialiasedLanczos ? 3 : 2;
}

Tensor sinc(const Tensor& x) {
  const Tensor angle = x * std::numbers::pi;
  return aten::where(x == 0, 1, aten::sin(angle) / angle);
}

Tensor weight_at(Filter filter, const Tensor& offset) {
  constexpr double kAntialiasedSharpness = -0.5;
  const Tensor distance = aten::abs(offset);
  switch (filter) {
    case Filter::Cubic:
      return cubic_weight(distance, kCubicSharpness);
    case Filter::AntialiasedCubic:
      return cubic_weight(distance, kAntialiasedSharpness);
    case Filter::AntialiasedLanczos:
      return aten::where(distance < 3, sinc(distance) * sinc(distance / 3), 0);
    default:
      return aten::maximum(1 - distance, 0);
  }
}

bool uses_scale(const Resampling& resampling) {
  return resampling.scale > 0 && !resampling.align_corners;
}

/// The lengths that correspond in input and output.
std::pair<Dim, Dim> spans(const Resampling& resampling) {
  const auto [input, output, align_corners, scale] = resampling;
  return align_corners ? std::pair(select(output > 1, input - 1, 0), max(output - 1, 1))
                       : std::pair(input, output);
}

/// The distance between two outputs, in input pixels.
Tensor pitch(const Resampling& resampling, DType dtype) {
  const auto [input, output] = spans(resampling);
  return uses_scale(resampling) ? convert(1 / resampling.scale, dtype)
                                : convert(input, dtype) / convert(output, dtype);
}

/// `[outputs, 1]`: where point `within` of each output pixel lies in the input. Pixel `i` runs from
/// `i` to `i + 1`.
Tensor source_points(const Resampling& resampling, double within, DType dtype) {
  const Tensor index = along(convert(prims::iota(resampling.output_size), dtype), 0, 2);
  return (index + within) * pitch(resampling, dtype);
}

Tensor floor_to_index(const Tensor& x) { return convert(aten::floor(x), DType::Int64); }

Taps nearest_taps(Filter filter, const Resampling& resampling) {
  // Eager rounds in float32, which decides the pixel at a boundary. That fails on longer lines.
  constexpr int64_t kExactInFloat32 = 1 << 23;
  const bool is_long = known(max(resampling.input_size, resampling.output_size) > kExactInFloat32);
  const Tensor points = source_points(resampling, filter == Filter::Nearest ? 0 : 0.5,
                                      is_long ? DType::Float64 : DType::Float32);
  return {.positions = aten::minimum(floor_to_index(points), resampling.input_size - 1)};
}

/// The image continues with its edge pixels.
Taps interpolating_taps(Filter filter, const Resampling& resampling, DType dtype) {
  const Dim last = resampling.input_size - 1;
  Tensor point = resampling.align_corners ? source_points(resampling, 0, dtype)
                                          : source_points(resampling, 0.5, dtype) - 0.5;
  if (filter == Filter::Linear) {
    point = aten::maximum(point, 0);
  }
  const Tensor below = aten::minimum(floor_to_index(point), last);
  const Tensor fraction = aten::minimum(point - convert(below, dtype), 1);
  const Tensor steps = prims::iota(2 * radius(filter)) - (radius(filter) - 1);
  return {.positions = aten::minimum(aten::maximum(below + steps, 0), last),
          .weights = weight_at(filter, convert(steps, dtype) - fraction)};
}

/// An upper bound on the pixels that a widened filter covers.
Dim most_taps(Filter filter, const Resampling& resampling) {
  const auto [input, output] = spans(resampling);
  constexpr double kBeyondAnySize = 1e18;
  const double scaled = std::ceil(static_cast<double>(radius(filter)) / resampling.scale);
  const Dim reach = uses_scale(resampling)
                        ? Dim(static_cast<int64_t>(std::min(scaled, kBeyondAnySize)))
                        : ceil_div(input * radius(filter), output);
  return min(max(reach, radius(filter)) * 2 + 1, resampling.input_size);
}

/// The filter is cut off at the image's edges, and scaled so that its weights add up to 1.
Taps antialiased_taps(Filter filter, const Resampling& resampling, DType dtype) {
  const Tensor centre = source_points(resampling, 0.5, dtype);
  const Tensor width = aten::maximum(pitch(resampling, dtype), 1);
  const Tensor reach = width * radius(filter);
  const Tensor start = aten::maximum(floor_to_index(centre - reach + 0.5), 0);
  const Tensor end = aten::minimum(floor_to_index(centre + reach + 0.5), resampling.input_size);
  const Tensor positions = start + prims::iota(most_taps(filter, resampling));
  const Tensor offsets = (convert(positions, dtype) - centre + 0.5) * (1 / width);
  const Tensor weights = aten::where(positions < end, weight_at(filter, offsets), 0);
  const Tensor total = prims::sum(weights, {1});
  return {.positions = aten::where(positions < end, positions, -1),
          .weights = aten::where(total == 0, weights, weights / total),
          .ragged = true};
}

/// Moves the weights of taps that share a position, as at an edge, to the last of them. Also gives
/// the running totals on the way there.
std::pair<Tensor, Tensor> merged_weights(const Taps& taps) {
  const Tensor tap = prims::iota(taps.positions.size(1));
  const Tensor shares = aten::unsqueeze(taps.positions, 2) == aten::unsqueeze(taps.positions, 1);
  const Tensor is_later = tap > along(tap, 0, 2);
  const Tensor running =
      aten::sum(aten::where(shares & ~is_later, aten::unsqueeze(taps.weights, 1), 0), {2});
  return {aten::where(aten::amax(shares & is_later, {2}), 0, running), running};
}

/// The number of fraction bits with which the `largest` weight still fits in 16 bits.
Tensor fraction_bits(const Tensor& largest) {
  constexpr int64_t kMostBits = 22;
  const Tensor one = prims::full({kMostBits}, 1, DType::Int64);
  const Tensor units = prims::shift_left(one, prims::iota(kMostBits) + 1);
  return aten::sum(convert(units, largest.dtype()) * largest + 0.5 < (1 << 15), {0});
}

}  // namespace

Taps filter_taps(Filter filter, const Resampling& resampling, DType dtype) {
  if (is_nearest(filter)) {
    return nearest_taps(filter, resampling);
  }
  return is_antialiased(filter) ? antialiased_taps(filter, resampling, dtype)
                                : interpolating_taps(filter, resampling, dtype);
}

Tensor resample_bytes(const Tensor& x, int64_t dim, Filter filter, const Resampling& resampling) {
  Taps taps = filter_taps(filter, resampling, DType::Float64);
  const auto [weights, peaks] =
      is_antialiased(filter) ? std::pair(taps.weights, taps.weights) : merged_weights(taps);
  const Tensor bits = fraction_bits(aten::amax(peaks, {0, 1}));
  const Tensor unit = prims::shift_left(convert(1, DType::Int64), bits);
  const Tensor scaled = weights * unit;
  taps.weights = convert(aten::where(scaled < 0, scaled - 0.5, scaled + 0.5), DType::Int32);
  const Tensor total = taps.apply(convert(x, DType::Int32), dim) + aten::floor_divide(unit, 2);
  const Tensor rounded =
      prims::shift_right(total, broadcast_to(convert(bits, DType::Int32), total.sizes()));
  return convert(aten::minimum(aten::maximum(rounded, 0), 255), DType::UInt8);
}

Tensor cubic_weight(const Tensor& distance, double sharpness) {
  const Tensor& x = distance;
  const double a = sharpness;
  return aten::where(x >= 2, 0,
                     aten::where(x < 1, (x * (a + 2) - (a + 3)) * x * x + 1,
                                 ((x * a - 5 * a) * x + 8 * a) * x - 4 * a));
}

Tensor cubic_slope(const Tensor& distance, double sharpness) {
  const Tensor& x = distance;
  const double a = sharpness;
  return aten::where(x >= 2, 0,
                     aten::where(x < 1, (x * (3 * (a + 2)) - 2 * (a + 3)) * x,
                                 (x * (3 * a) - 10 * a) * x + 8 * a));
}

}  // namespace primref::refs
