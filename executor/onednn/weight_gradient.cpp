// The gradient of a convolution by its weights. As a prim it is a convolution with a kernel as
// large as an image, on which oneDNN's forward primitive takes up to 30 times as long.

#include <algorithm>

#include "decomp/op_call.hpp"
#include "decomp/rewrite.hpp"
#include "executor/kernels/kernels.hpp"
#include "executor/onednn/contractions.hpp"
#include "executor/onednn/primitive.hpp"

namespace primref::onednn {
namespace {

/// The arguments of `convolution_backward`.
enum Position : std::uint8_t {
  kGradient,
  kInput,
  kWeight,
  kBiasSizes,
  kStride,
  kPadding,
  kDilation,
  kTransposed,
  kOutputPadding,
  kGroups,
  kOutputMask,
};

/// The kernel slides over the fine side, and the coarse one has an element for each window.
struct Geometry {
  explicit Geometry(Arguments arguments)
      : fine(arguments[kTransposed].to<bool>() ? kGradient : kInput),
        coarse(fine == kInput ? kGradient : kInput) {
    const Ints kernel = to_ints(arguments[kWeight].tensor().sizes());
    const Ints windows = to_ints(arguments[coarse].tensor().sizes());
    for (std::size_t d = 0; d + 2 < kernel.size(); ++d) {
      const auto entry = [&](Position list) {
        const auto values = arguments[list].to<Ints>();
        return values.size() == 1 ? values.front() : values[d];
      };
      stride.push_back(entry(kStride));
      padding.push_back(entry(kPadding));
      gaps.push_back(entry(kDilation) - 1);
      reach.push_back((windows[d + 2] - 1) * stride[d] + (kernel[d + 2] - 1) * (gaps[d] + 1) + 1 -
                      padding[d]);
    }
  }

  Position fine;
  Position coarse;
  Ints stride;
  Ints padding;
  Ints gaps;
  /// Where the last window ends on the fine side.
  Ints reach;
};

}  // namespace

bool is_convolution_backward(const Operator& op) {
  return op.name() == "aten::convolution_backward";
}

bool suits_weight_gradient(Arguments arguments) {
  const Tensor& weight = arguments[kWeight].tensor();
  // On AVX2, oneDNN's kernel for a single tap gives wrong sums or never returns.
  const bool has_one_tap = weight.numel() == weight.size(0) * weight.size(1);
  return compute_dtype(weight.dtype()) == DType::Float32 && !has_one_tap &&
         !kernels::has_few_channels(weight.size(0).value(), weight.size(1).value(),
                                    arguments[kGroups].to<std::int64_t>()) &&
         arguments[kOutputMask].to<std::vector<bool>>() == std::vector{false, true, false} &&
         std::ranges::min(Geometry(arguments).reach) > 0;
}

NodeId prepare_weight_gradient(PrimGraph& graph, Node node) {
  if (node.prim == Prim::Result) {
    const DType dtype = std::exchange(node.dtype, DType::Float32);
    const Ints strides = std::exchange(node.strides, contiguous_strides(node.sizes));
    node.bytes = node.numel() * item_size(node.dtype);
    return add_copy(graph, graph.result(graph.add(node)), dtype, node.origin, strides).node;
  }
  const Geometry geometry(node.call->arguments);
  Access fine = node.operands[geometry.fine];
  const Access coarse = node.operands[geometry.coarse];
  for (std::size_t d = 0; d < geometry.stride.size(); ++d) {
    // oneDNN refuses a whole step beyond the last window, as a large `output_padding` makes.
    fine.sizes[d + 2] = std::min(fine.sizes[d + 2], geometry.reach[d] + geometry.stride[d] - 1);
  }
  node.operands = {in_channels_last(graph, fine, node.origin),
                   in_channels_last(graph, coarse, node.origin)};
  return graph.add(std::move(node));
}

Step weight_gradient_step(const PrimGraph& graph, NodeId id) {
  const Node& node = graph[id];
  const Geometry geometry(node.call->arguments);
  const auto groups = node.call->arguments[kGroups].to<std::int64_t>();
  Operands operands{node.operands[0], grouped(graph.result(id + 1), groups, false),
                    node.operands[1]};
  operands.unpacked = describe(operands.weights.sizes, operands.weights.strides);
  Ints after = geometry.reach;
  for (std::size_t d = 0; d < after.size(); ++d) {
    after[d] -= operands.source.sizes[d + 2];
  }
  const dnnl::memory::desc source = channels_last(operands.source.sizes);
  const dnnl::memory::desc weights = any_layout(operands.weights.sizes);
  const dnnl::memory::desc target = channels_last(operands.target.sizes);
  constexpr auto kDirect = dnnl::algorithm::convolution_direct;
  const dnnl::convolution_forward::primitive_desc forward(
      engine(), dnnl::prop_kind::forward_training, kDirect, source, weights, target,
      geometry.stride, geometry.gaps, geometry.padding, after, attributes());
  const dnnl::convolution_backward_weights::primitive_desc description(
      engine(), kDirect, source, weights, target, geometry.stride, geometry.gaps, geometry.padding,
      after, forward, attributes());
  Step step = primitive_step(id, "onednn weight gradient", description, std::move(operands));
  step.nodes.push_back(id + 1);
  step.buffers.push_back(node.operands[1].node);
  return step;
}

}  // namespace primref::onednn
