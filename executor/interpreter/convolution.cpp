#include "executor/interpreter/convolution.hpp"

namespace primref::interpreter {

std::vector<Tap> taps_of(const Node& convolution, std::int64_t kernel) {
  const auto stride = convolution.attribute("stride").to<Ints>();
  const auto padding = convolution.attribute("padding").to<Ints>();
  const auto dilation = convolution.attribute("dilation").to<Ints>();
  const bool transposed = convolution.attribute("transposed").to<bool>();
  const Ints& kernel_sizes = convolution.operands[1].sizes;
  const Ints kernel_strides = contiguous_strides(kernel_sizes);

  std::vector<Tap> taps = {{0, kernel, 0}};
  for (std::size_t d = 0; d < stride.size(); ++d) {
    const std::int64_t input_size = convolution.operands[0].sizes[d + 2];
    const std::int64_t result_size = convolution.sizes[d + 2];
    const std::int64_t k = kernel / kernel_strides[d + 2] % kernel_sizes[d + 2];
    std::vector<Tap> longer;
    for (const Tap& tap : taps) {
      for (std::int64_t p = 0; p < (transposed ? input_size : result_size); ++p) {
        const std::int64_t q = p * stride[d] + k * dilation[d] - padding[d];
        if (q >= 0 && q < (transposed ? result_size : input_size)) {
          longer.push_back({tap.input * input_size + (transposed ? p : q), kernel,
                            tap.result * result_size + (transposed ? q : p)});
        }
      }
    }
    taps = std::move(longer);
  }
  return taps;
}

}  // namespace primref::interpreter
