#include "executor/onednn/backend.hpp"

#include <unordered_set>

#include "decomp/layouts.hpp"
#include "decomp/op_call.hpp"
#include "decomp/simplify.hpp"
#include "decomp/tracer.hpp"
#include "executor/complex_parts.hpp"
#include "executor/constant_folding.hpp"
#include "executor/fusion/fuser.hpp"
#include "executor/fusion/gathers.hpp"
#include "executor/fusion/loop_kernel.hpp"
#include "executor/fusion/rewrites.hpp"
#include "executor/interpreter/interpreter.hpp"
#include "executor/kernels/kernels.hpp"
#include "executor/onednn/contractions.hpp"
#include "executor/onednn/primitive.hpp"

namespace primref {
namespace {

/// Holds for the nodes of any later form of `graph` too.
onednn::IsFrozen frozen_test(const PrimGraph& graph) {
  std::unordered_set<const Storage*> written;
  for (const Node& node : graph.nodes) {
    if (node.is_update()) {
      written.insert(graph[node.operands.front().node].storage.get());
    }
  }
  return [written = std::move(written)](const Node& node) {
    return node.prim == Prim::Constant && node.storage->is_frozen() &&
           !written.contains(node.storage.get());
  };
}

/// Whether `node` is a call of a whole op that this backend has claimed.
bool is_claimed(const Node& node, bool (*is_op)(const Operator&)) {
  return node.call && !node.call->kernel && is_op(*node.call->op);
}

/// Brings a node into the form that its kernel takes.
NodeId prepare(PrimGraph& graph, Node node, const onednn::IsFrozen& is_frozen) {
  if (node.is_update()) {
    return fusion::isolate_update(graph, std::move(node));
  }
  const Node& call = node.prim == Prim::Result ? graph[node.operands.front().node] : node;
  if (is_claimed(call, onednn::is_convolution_backward)) {
    return onednn::prepare_weight_gradient(graph, std::move(node));
  }
  if (is_complex(node.dtype)) {
    return graph.add(std::move(node));
  }
  if (node.is_in(PrimGroup::Reduction)) {
    return node.numel() == node.operands.front().numel()
               ? fusion::reduction_as_map(graph, node)
               : fusion::reduce_across_first(graph, std::move(node));
  }
  switch (node.prim) {
    case Prim::Matmul:
      return onednn::prepare_matmul(graph, std::move(node), is_frozen);
    case Prim::Convolution:
      if (onednn::is_one_window(node)) {
        return onednn::convolution_as_matmul(graph, node, is_frozen);
      }
      return kernels::suits_direct_convolution(node)
                 ? kernels::prepare_direct_convolution(graph, node)
                 : onednn::prepare_convolution(graph, std::move(node), is_frozen);
    case Prim::Scan:
    case Prim::Argsort:
      return kernels::prepare_ordering(graph, std::move(node));
    case Prim::Gather:
      return fusion::combine_indices(graph, std::move(node));
    case Prim::Cat:
      return fusion::is_cat_of_halves(graph, node) ? fusion::cat_as_where(graph, node)
                                                   : graph.add(std::move(node));
    default:
      return graph.add(std::move(node));
  }
}

class OneDnnBackend final : public Backend, public Claimant {
 public:
  std::string_view name() const override { return "onednn"; }

  bool may_take(const Operator& op) const override {
    return kernels::is_fourier_transform(op) || kernels::is_nonzero_static(op) ||
           onednn::is_convolution_backward(op);
  }

  bool takes(const Operator& op, Arguments arguments, const Tensors& results) const override {
    if (kernels::is_nonzero_static(op)) {
      return kernels::suits_positions_kernel(arguments, results.front());
    }
    return kernels::is_fourier_transform(op)
               ? kernels::suits_fourier_kernel(arguments, results.front())
               : onednn::suits_weight_gradient(arguments);
  }

  std::vector<Step> lower(PrimGraph& graph) const override {
    fold_constants(graph, *this);
    split_complex_numbers(graph);
    kernels::narrow_scans(graph);
    const onednn::IsFrozen is_frozen = frozen_test(graph);
    rewrite(graph,
            [&](PrimGraph& into, Node node) { return prepare(into, std::move(node), is_frozen); });
    remove_dead_nodes(graph);
    choose_layouts(graph);
    simplify(graph);
    kernels::absorb_gathered_rows(graph);

    std::vector<Step> steps;
    for (fusion::Group& group : fusion::fuse(graph)) {
      std::optional<Step> step = group.loop ? fusion::loop_step(graph, *std::move(group.loop))
                                            : own_step(graph, group.root, is_frozen);
      steps.push_back(step ? *std::move(step) : fallback_step(graph, group.root));
    }
    return steps;
  }

 private:
  std::optional<Step> own_step(const PrimGraph& graph, NodeId id,
                               const onednn::IsFrozen& is_frozen) const {
    if (is_claimed(graph[id], kernels::is_fourier_transform)) {
      return kernels::fourier_step(graph, id);
    }
    if (is_claimed(graph[id], kernels::is_nonzero_static)) {
      return kernels::positions_step(graph, id);
    }
    if (is_claimed(graph[id], onednn::is_convolution_backward)) {
      return onednn::weight_gradient_step(graph, id);
    }
    if (is_complex(graph[id].dtype)) {
      return std::nullopt;
    }
    switch (graph[id].prim) {
      case Prim::Matmul:
        return onednn::matmul_step(graph, id, is_frozen, packed_);
      case Prim::Convolution:
        return kernels::suits_direct_convolution(graph[id])
                   ? kernels::direct_convolution_step(graph, id)
                   : onednn::convolution_step(graph, id, is_frozen, packed_);
      case Prim::Scan:
        return kernels::scan_step(graph, id);
      case Prim::Argsort:
        return kernels::argsort_step(graph, id);
      case Prim::Scatter:
        return kernels::scatter_step(graph, id);
      default:
        return std::nullopt;
    }
  }

  mutable onednn::PackedWeights packed_;
};

}  // namespace

std::unique_ptr<Backend> make_onednn_backend() { return std::make_unique<OneDnnBackend>(); }

}  // namespace primref
