#include "decomp/layouts.hpp"

#include <algorithm>
#include <numeric>

#include "decomp/index_map.hpp"

namespace primref {
namespace {

bool takes_any_layout(const Node& node) {
  return node.is_in(PrimGroup::Elementwise) || node.is_in(PrimGroup::Reduction) ||
         node.is_in(PrimGroup::Memory) || node.is_in(PrimGroup::Host) ||
         node.is_in(PrimGroup::Indexing) || node.prim == Prim::AssertAll;
}

/// Dense strides for `sizes` in the order of `model`, unless that is broadcast and so has none.
std::optional<Ints> strides_like(const Ints& sizes, const Access& model) {
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (sizes[dim] > 1 && (model.sizes[dim] == 1 || model.strides[dim] == 0)) {
      return std::nullopt;
    }
  }
  Ints order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{},
                           [&](std::int64_t dim) { return model.strides[dim]; });
  return to_ints(strides_in_order(to_shape(sizes), order));
}

class LayoutChooser {
 public:
  explicit LayoutChooser(PrimGraph& graph)
      : graph_(graph),
        first_version_(graph.first_versions()),
        readers_(graph.size()),
        is_fixed_(graph.size()) {
    for (Node& node : graph.nodes) {
      for (Access& operand : node.operands) {
        const NodeId storage = first_version_[operand.node];
        readers_[storage].push_back(&operand);
        is_fixed_[storage] =
            is_fixed_[storage] || !takes_any_layout(node) || operand.dtype != graph[storage].dtype;
      }
    }
    for (const NodeId output : graph.outputs) {
      is_fixed_[first_version_[output]] = true;
    }
  }

  void run() {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const Node& node = graph_[id];
      if (node.prim == Prim::CopyTo && graph_[node.operands.front().node].prim == Prim::Full) {
        follow(node.operands.front().node, node.operands.back());  // Padding.
      } else if (node.is_computed() && takes_any_layout(node) && node.prim != Prim::Gather) {
        std::ignore = std::ranges::any_of(
            node.operands, [&](const Access& operand) { return follow(id, operand); });
      }
    }
  }

 private:
  /// False if `model` has no order to follow.
  bool follow(NodeId id, const Access& model) {
    Node& node = graph_[id];
    if (is_fixed_[id] || model.sizes.size() != node.sizes.size()) {
      return true;
    }
    const std::optional<Ints> strides = strides_like(node.sizes, model);
    if (strides && *strides != node.strides && try_redirect_readers(id, *strides)) {
      node.strides = *strides;
    }
    return strides.has_value();
  }

  bool try_redirect_readers(NodeId id, const Ints& strides) {
    const DenseSpace space(graph_[id].sizes, graph_[id].strides, {strides});
    std::vector<Affine> redirected;
    for (const Access* reader : readers_[id]) {
      const auto places = space.through(reader->sizes, {reader->strides, reader->offset});
      if (!places) {
        return false;
      }
      redirected.push_back(places->front());
    }
    for (std::size_t i = 0; i < redirected.size(); ++i) {
      readers_[id][i]->strides = std::move(redirected[i].strides);
      readers_[id][i]->offset = redirected[i].offset;
    }
    return true;
  }

  PrimGraph& graph_;
  std::vector<NodeId> first_version_;
  /// By the first version of the storage that they read.
  std::vector<std::vector<Access*>> readers_;
  std::vector<bool> is_fixed_;
};

}  // namespace

void choose_layouts(PrimGraph& graph) { LayoutChooser(graph).run(); }

}  // namespace primref
