// Typed handles of convolution and pooling.
#pragma once

#include <vector>

#include "primref/ops/basic.hpp"

#pragma GCC visibility push(default)
namespace primref::aten {

inline constexpr Op<Tensor(Tensor input, Tensor weight, optional<Tensor> bias, Ints stride,
                           Ints padding, Ints dilation, bool transposed, Ints output_padding,
                           int64_t groups)>
    convolution{"aten::convolution"};
/// The gradients of the input, the weight and the bias. Those that the mask leaves out are
/// undefined.
inline constexpr Op<Tensors(Tensor grad_output, Tensor input, Tensor weight,
                            optional<Shape> bias_sizes, Ints stride, Ints padding, Ints dilation,
                            bool transposed, Ints output_padding, int64_t groups,
                            std::vector<bool> output_mask)>
    convolution_backward{"aten::convolution_backward"};
inline constexpr Op<Tensor(Tensor input, Tensor weight, optional<Tensor> bias, Ints stride,
                           Ints padding, Ints dilation, int64_t groups)>
    conv2d{"aten::conv2d"};

inline constexpr Op<Tensor(Tensor self, Ints kernel_size, Ints stride, Ints padding, Ints dilation,
                           bool ceil_mode)>
    max_pool2d{"aten::max_pool2d"};
inline constexpr Op<Tensor(Tensor self, Shape output_size)> adaptive_avg_pool2d{
    "aten::adaptive_avg_pool2d"};

}  // namespace primref::aten
#pragma GCC visibility pop
