// `prims::convolution` on row-major arrays.
#pragma once

#include <utility>
#include <vector>

#include "decomp/prim_graph.hpp"
#include "executor/interpreter/scalar_ops.hpp"

namespace primref::interpreter {

/// One product within a pair of channels: positions in the input, the kernel and the result.
struct Tap {
  std::int64_t input;
  std::int64_t kernel;
  std::int64_t result;
};

/// Every product that position `kernel` of the kernel takes part in.
std::vector<Tap> taps_of(const Node& convolution, std::int64_t kernel);

template <class T>
std::vector<T> convolve(const Node& node, const std::vector<T>& x, const std::vector<T>& weight) {
  const Access& input = node.operands[0];
  const Access& weights = node.operands[1];
  const bool transposed = node.attribute("transposed").to<bool>();
  const auto groups = node.attribute("groups").to<std::int64_t>();
  const std::int64_t inputs = input.sizes[1];
  const std::int64_t outputs = node.sizes[1];
  const std::int64_t input_area = input.numel() / input.sizes[0] / inputs;
  const std::int64_t result_area = node.numel() / node.sizes[0] / outputs;
  const std::int64_t kernel_area = weights.numel() / weights.sizes[0] / weights.sizes[1];

  std::vector<T> result(node.numel());
  for (std::int64_t k = 0; k < kernel_area; ++k) {
    const std::vector<Tap> taps = taps_of(node, k);
    for (std::int64_t n = 0; n < node.sizes[0]; ++n) {
      for (std::int64_t o = 0; o < outputs; ++o) {
        for (std::int64_t in_group = 0; in_group < inputs / groups; ++in_group) {
          const std::int64_t c = o / (outputs / groups) * (inputs / groups) + in_group;
          const std::int64_t filter = transposed ? c * (outputs / groups) + o % (outputs / groups)
                                                 : o * (inputs / groups) + in_group;
          for (const Tap& tap : taps) {
            multiply_add(result[(n * outputs + o) * result_area + tap.result],
                         x[(n * inputs + c) * input_area + tap.input],
                         weight[filter * kernel_area + tap.kernel]);
          }
        }
      }
    }
  }
  return result;
}

}  // namespace primref::interpreter
