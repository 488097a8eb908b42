// Matrix products and convolutions on oneDNN.
//
// oneDNN is only right and fast in float32 and on certain layouts. So each prim is first rewritten,
// with copies that then fuse into their neighbours, to a form that its step can take.
#pragma once

#include <functional>
#include <optional>

#include "executor/backend.hpp"

namespace primref::onednn {

class PackedWeights;

/// Whether a node is a constant that may be packed while planning.
using IsFrozen = std::function<bool(const Node&)>;

NodeId prepare_matmul(PrimGraph& graph, Node matmul, const IsFrozen& is_frozen);
/// Whether a convolution has one window, which lies within the image. So has the gradient of a
/// single tap.
bool is_one_window(const Node& convolution);
/// Such a convolution is a matrix product for each group.
NodeId convolution_as_matmul(PrimGraph& graph, const Node& convolution, const IsFrozen& is_frozen);
NodeId prepare_convolution(PrimGraph& graph, Node convolution, const IsFrozen& is_frozen);

/// On oneDNN, or on `kernels::gemm_step` where oneDNN lacks the dtype or is slower.
Step matmul_step(const PrimGraph& graph, NodeId id, const IsFrozen& is_frozen,
                 PackedWeights& packed);
/// Empty if oneDNN declines.
std::optional<Step> convolution_step(const PrimGraph& graph, NodeId id, const IsFrozen& is_frozen,
                                     PackedWeights& packed);

bool is_convolution_backward(const Operator& op);
/// Whether a valid call of it asks for the weights' gradient alone, in a dtype that oneDNN serves.
bool suits_weight_gradient(Arguments arguments);
/// Takes the `Call` node of such a call, and then its `Result`.
NodeId prepare_weight_gradient(PrimGraph& graph, Node node);
Step weight_gradient_step(const PrimGraph& graph, NodeId id);

/// `images` in float32 and channels-last, through a copy if need be.
Access in_channels_last(PrimGraph& graph, const Access& images, const std::string& origin);
/// The weights as oneDNN has them: [groups, outputs, inputs, ...], without groups if there is one.
Access grouped(Access weights, std::int64_t groups, bool transposed);
/// `weights` in float32 and dense, or else as the frozen half-precision constant that it is widened
/// from. Packing widens that, and no plan keeps a copy in between.
Access prepare_weights(PrimGraph& graph, const Access& weights, const std::string& origin,
                       const IsFrozen& is_frozen);

}  // namespace primref::onednn
