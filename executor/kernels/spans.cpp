#include "executor/kernels/spans.hpp"

#include <functional>
#include <span>

namespace primref::kernels {
namespace {

constexpr std::int64_t kSlabElements = 4096;

/// The number of steps from 0 to reach `distance`, as a number in [0, `most`].
std::int64_t steps_to(std::int64_t distance, std::int64_t step, std::int64_t most) {
  return std::clamp<std::int64_t>((distance + step - 1) / step, 0, most);
}

/// A span for each tap, or each result, along spatial dimension `d`.
std::vector<Span> spans_along(const Node& node, std::size_t d, const Ints& partner_sizes) {
  const Access& x = node.operands[0];
  const bool transposed = node.attribute("transposed").to<bool>();
  const std::int64_t padding = node.attribute("padding").to<Ints>()[d];
  const std::int64_t size = (transposed ? node.sizes : x.sizes)[d + 2];
  std::int64_t windows = (transposed ? x.sizes : node.sizes)[d + 2];
  std::int64_t stride = node.attribute("stride").to<Ints>()[d];
  std::int64_t taps = node.operands[1].sizes[d + 2];
  std::int64_t dilation = node.attribute("dilation").to<Ints>()[d];
  if (has_long_kernel(node)) {
    std::swap(windows, taps);
    std::swap(stride, dilation);
  }
  const std::int64_t partner_stride = contiguous_strides(partner_sizes)[d + 2];
  std::vector<Span> spans;
  for (std::int64_t tap = 0; tap < taps; ++tap) {
    const std::int64_t shift = tap * dilation - padding;
    const std::int64_t first = steps_to(-shift, stride, windows);
    Span span{steps_to(size - shift, stride, windows) - first, first * stride + shift, stride,
              first};
    if (transposed) {
      std::swap(span.source, span.partner);
      std::swap(span.source_step, span.partner_step);
    }
    spans.push_back({span.count, span.source * x.strides[d + 2],
                     span.source_step * x.strides[d + 2], span.partner * partner_stride,
                     span.partner_step * partner_stride});
  }
  return spans;
}

}  // namespace

Span Span::within(std::int64_t first, std::int64_t last) const {
  const std::int64_t skipped = steps_to(first - partner, partner_step, count);
  return {steps_to(last - partner, partner_step, count) - skipped, source + skipped * source_step,
          source_step, partner + skipped * partner_step, partner_step};
}

std::int64_t area_of(const Ints& sizes) {
  return std::ranges::fold_left(std::span(sizes).subspan(2), std::int64_t{1}, std::multiplies{});
}

bool has_long_kernel(const Node& convolution) {
  return !convolution.attribute("transposed").to<bool>() &&
         area_of(convolution.operands[1].sizes) > area_of(convolution.sizes);
}

Spans::Spans(const Node& convolution) : first_dim_(spans_.size() + 2 - convolution.sizes.size()) {
  const Ints& partner =
      has_long_kernel(convolution) ? convolution.operands[1].sizes : convolution.sizes;
  for (std::size_t d = 0; d < spans_.size(); ++d) {
    spans_[d] =
        d < first_dim_ ? std::vector<Span>(1) : spans_along(convolution, d - first_dim_, partner);
  }
  area_ = area_of(partner);
  const std::int64_t slice = contiguous_strides(partner)[2];
  slab_size_ = std::max<std::int64_t>(kSlabElements / slice, 1) * slice;
}

}  // namespace primref::kernels
