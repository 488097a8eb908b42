#include <algorithm>
#include <cmath>

#include "core/strided_loop.hpp"
#include "decomp/rewrite.hpp"
#include "executor/onednn/contractions.hpp"
#include "executor/onednn/primitive.hpp"

namespace primref::onednn {
namespace {

/// The position of `padding` among a convolution's attributes.
constexpr std::size_t kPadding = 1;

Ints channels_last_strides(const Ints& sizes) {
  Ints order = {0};
  for (std::int64_t dim = 2; dim < std::ssize(sizes); ++dim) {
    order.push_back(dim);
  }
  order.push_back(1);
  return to_ints(strides_in_order(to_shape(sizes), order));
}

bool is_zero_fill(const PrimGraph& graph, NodeId id) {
  const Node& node = graph[id];
  if (node.prim == Prim::Convert) {
    return is_zero_fill(graph, node.operands.front().node);
  }
  return node.prim == Prim::Full && node.attribute("value").scalar().equals(0);
}

bool is_finite_constant(const PrimGraph& graph, const Access& weights, const IsFrozen& is_frozen) {
  if (!is_frozen(graph[weights.node]) || weights.dtype != DType::Float32) {
    return false;
  }
  // The weights are dense, so their order does not matter.
  const float* first =
      reinterpret_cast<const float*>(graph[weights.node].storage->data()) + weights.offset;
  return std::all_of(first, first + weights.numel(),
                     [](float weight) { return std::isfinite(weight); });
}

/// Lets the convolution do the work of an explicit padding with zeros. Its result keeps its size,
/// which says how much padding there is at the far ends. An infinite weight would tell a zero from
/// a term that is left out.
void absorb_padding(const PrimGraph& graph, Node& convolution, const IsFrozen& is_frozen) {
  Access& input = convolution.operands[0];
  const Node& update = graph[input.node];
  if (update.prim != Prim::CopyTo || convolution.attribute("transposed").to<bool>()) {
    return;
  }
  const Access& middle = update.operands.front();
  const Access& unpadded = update.operands.back();
  // A later update might overwrite what was padded.
  if (!is_zero_fill(graph, middle.node) || middle.dtype != input.dtype ||
      middle.strides != input.strides || !input.covers(graph[middle.node].numel()) ||
      middle.sizes[0] != input.sizes[0] || middle.sizes[1] != input.sizes[1] ||
      has_update_after(graph, input.node) ||
      !is_finite_constant(graph, convolution.operands[1], is_frozen)) {
    return;
  }
  auto padding = convolution.attributes[kPadding].to<Ints>();
  std::int64_t explained = 0;
  for (std::size_t dim = 2; dim < input.sizes.size(); ++dim) {
    const std::int64_t before = middle.offset / input.strides[dim] % input.sizes[dim];
    if (before + middle.sizes[dim] > input.sizes[dim]) {
      return;
    }
    padding[dim - 2] += before;
    explained += before * input.strides[dim];
  }
  if (explained == middle.offset) {
    convolution.attributes[kPadding] = padding;
    input = unpadded;
  }
}

/// How far past the far end of dimension `d` the last window reaches. That end is the input's, or
/// the result's if the convolution is transposed.
std::int64_t overhang(const Node& node, std::size_t d) {
  const std::int64_t reach =
      (node.operands[1].sizes[d + 2] - 1) * node.attribute("dilation").to<Ints>()[d] + 1;
  std::int64_t windows = node.sizes[d + 2];
  std::int64_t size = node.operands[0].sizes[d + 2];
  if (node.attribute("transposed").to<bool>()) {
    std::swap(windows, size);
  }
  return (windows - 1) * node.attribute("stride").to<Ints>()[d] + reach -
         node.attribute("padding").to<Ints>()[d] - size;
}

/// The result's sizes without the zeros that a large `output_padding` adds, which oneDNN refuses.
Ints reached_sizes(const Node& node) {
  Ints sizes = node.sizes;
  for (std::size_t d = 0; node.attribute("transposed").to<bool>() && d + 2 < sizes.size(); ++d) {
    sizes[d + 2] =
        std::max<std::int64_t>(sizes[d + 2] + std::min<std::int64_t>(overhang(node, d), 0), 1);
  }
  return sizes;
}

dnnl::primitive_desc describe_convolution(const Node& node, const Ints& weight_sizes) {
  const bool transposed = node.attribute("transposed").to<bool>();
  const auto stride = node.attribute("stride").to<Ints>();
  const auto before = node.attribute("padding").to<Ints>();
  Ints gaps = node.attribute("dilation").to<Ints>();
  const Ints& input = node.operands[0].sizes;
  Ints after(stride.size());
  for (std::size_t d = 0; d < stride.size(); ++d) {
    gaps[d] -= 1;
    after[d] = transposed ? overhang(node, d) : std::max<std::int64_t>(overhang(node, d), 0);
  }
  constexpr auto kInference = dnnl::prop_kind::forward_inference;
  constexpr bool kAllowEmpty = true;
  if (transposed) {
    return dnnl::deconvolution_forward::primitive_desc(
        engine(), kInference, dnnl::algorithm::deconvolution_direct, channels_last(input),
        any_layout(weight_sizes), channels_last(node.sizes), stride, gaps, before, after,
        attributes(), kAllowEmpty);
  }
  return dnnl::convolution_forward::primitive_desc(
      engine(), kInference, dnnl::algorithm::convolution_direct, channels_last(input),
      any_layout(weight_sizes), channels_last(node.sizes), stride, gaps, before, after,
      attributes(), kAllowEmpty);
}

}  // namespace

Access in_channels_last(PrimGraph& graph, const Access& images, const std::string& origin) {
  const Ints strides = channels_last_strides(images.sizes);
  return images.dtype == DType::Float32 && has_strides(images, strides)
             ? images
             : add_copy(graph, images, DType::Float32, origin, strides);
}

Access grouped(Access weights, std::int64_t groups, bool transposed) {
  weights.sizes[0] /= groups;
  const std::int64_t group_stride = weights.sizes[0] * weights.strides[0];
  if (transposed) {
    std::swap(weights.sizes[0], weights.sizes[1]);
    std::swap(weights.strides[0], weights.strides[1]);
  }
  if (groups > 1) {
    weights.sizes.insert(weights.sizes.begin(), groups);
    weights.strides.insert(weights.strides.begin(), group_stride);
  }
  return weights;
}

bool is_one_window(const Node& convolution) {
  return !convolution.attribute("transposed").to<bool>() &&
         convolution.numel() == convolution.sizes[0] * convolution.sizes[1] &&
         std::ranges::max(convolution.attribute("padding").to<Ints>()) == 0;
}

NodeId convolution_as_matmul(PrimGraph& graph, const Node& convolution, const IsFrozen& is_frozen) {
  const std::string& origin = convolution.origin;
  const auto groups = convolution.attribute("groups").to<std::int64_t>();
  const auto dilation = convolution.attribute("dilation").to<Ints>();
  const Access& weights = convolution.operands[1];
  Access window = convolution.operands[0];
  for (std::size_t d = 0; d < dilation.size(); ++d) {
    window.sizes[d + 2] = weights.sizes[d + 2];
    window.strides[d + 2] *= dilation[d];
  }
  // `x` with the three `sizes`, in the `order` of a factor.
  const auto matrices = [&](Access x, const Ints& sizes, const Ints& order) {
    std::optional<Strides> strides = reshaped_strides(x.layout(), to_shape(sizes));
    if (!strides) {
      x = add_copy(graph, x, x.dtype, origin);
      strides = contiguous_strides(to_shape(sizes));
    }
    Access factor{x.node, x.dtype, {}, {}, x.offset};
    for (const std::int64_t dim : order) {
      factor.sizes.push_back(sizes[dim]);
      factor.strides.push_back((*strides)[dim].value());
    }
    return factor;
  };
  const std::int64_t depth = weights.numel() / weights.sizes[0];
  const std::int64_t outputs = weights.sizes[0] / groups;
  const Ints sizes = {groups, window.sizes[0], outputs};
  const NodeId product =
      prepare_matmul(graph,
                     {.prim = Prim::Matmul,
                      .dtype = convolution.dtype,
                      .sizes = sizes,
                      .strides = contiguous_strides(sizes),
                      .operands = {matrices(window, {window.sizes[0], groups, depth}, {1, 0, 2}),
                                   matrices(weights, {groups, outputs, depth}, {0, 2, 1})},
                      .origin = origin},
                     is_frozen);
  const Access by_sample{product,
                         convolution.dtype,
                         {window.sizes[0], groups, outputs},
                         {outputs, window.sizes[0] * outputs, 1}};
  return add_copy(
             graph, by_sample, convolution.dtype, origin,
             Ints{convolution.strides[0], outputs * convolution.strides[1], convolution.strides[1]})
      .node;
}

NodeId prepare_convolution(PrimGraph& graph, Node convolution, const IsFrozen& is_frozen) {
  const std::string& origin = convolution.origin;
  convolution.operands[1] = prepare_weights(graph, convolution.operands[1], origin, is_frozen);
  absorb_padding(graph, convolution, is_frozen);
  convolution.operands[0] = in_channels_last(graph, convolution.operands[0], origin);
  const Ints sizes = reached_sizes(convolution);
  const Access result =
      graph.result(graph.add(Prim::Convolution, DType::Float32, sizes, channels_last_strides(sizes),
                             convolution.operands, convolution.attributes, origin));
  if (sizes == convolution.sizes) {
    return add_copy(graph, result, convolution.dtype, origin, convolution.strides).node;
  }
  const Access values = add_copy(graph, result, convolution.dtype, origin);
  Access corner =
      graph.result(graph.add(Prim::Full, convolution.dtype, convolution.sizes, convolution.strides,
                             {}, {convolution.sizes, 0, convolution.dtype}, origin));
  corner.sizes = sizes;
  return graph.add({.prim = Prim::CopyTo,
                    .info = &prim_info(Prim::CopyTo),
                    .dtype = convolution.dtype,
                    .bytes = convolution.bytes,
                    .operands = {corner, values},
                    .origin = origin});
}

std::optional<Step> convolution_step(const PrimGraph& graph, NodeId id, const IsFrozen& is_frozen,
                                     PackedWeights& packed) {
  const Node& node = graph[id];
  Operands operands{node.operands[0],
                    grouped(node.operands[1], node.attribute("groups").to<std::int64_t>(),
                            node.attribute("transposed").to<bool>()),
                    graph.result(id)};
  dnnl::primitive_desc description = describe_convolution(node, operands.weights.sizes);
  // For a kernel as large as the image, oneDNN offers an inner product. With one output channel,
  // that gives wrong values.
  const auto is_faulty = [&] {
    return node.sizes[1] == 1 && std::string_view(description.impl_info_str()).starts_with("ip:");
  };
  if (!description || (is_faulty() && !description.next_impl())) {
    return std::nullopt;
  }
  if (const Node& weights = graph[operands.weights.node]; is_frozen(weights)) {
    operands.packed = packed.get(weights.storage, operands.weights, description.weights_desc(0));
  } else {
    operands.unpacked = describe(operands.weights.sizes, operands.weights.strides);
  }
  return primitive_step(id, "onednn convolution", description, std::move(operands));
}

}  // namespace primref::onednn
