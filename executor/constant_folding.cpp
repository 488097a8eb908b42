#include "executor/constant_folding.hpp"

#include <algorithm>

#include "decomp/simplify.hpp"
#include "executor/fusion/gathers.hpp"
#include "executor/plan.hpp"

namespace primref {
namespace {

/// Every plan holds its own copy of what it folds, and there may be a thousand plans.
constexpr std::int64_t kMostFoldedBytes = 256 << 10;

std::vector<bool> foldable_nodes(const PrimGraph& graph) {
  const std::vector<NodeId> overwriter = graph.overwriters();
  std::vector<bool> foldable = frozen_constants(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const bool is_pure =
        (node.is_computed() && node.prim != Prim::RandomKey) || node.prim == Prim::AssertAll;
    if (is_pure && overwriter[id] == kNoNode && node.bytes <= kMostFoldedBytes &&
        !std::ranges::contains(graph.outputs, id)) {
      foldable[id] = std::ranges::all_of(
          node.operands, [&](const Access& operand) { return foldable[operand.node]; });
    }
  }
  return foldable;
}

}  // namespace

std::vector<bool> frozen_constants(const PrimGraph& graph) {
  const std::vector<NodeId> overwriter = graph.overwriters();
  std::vector<bool> frozen(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    frozen[id] = graph[id].prim == Prim::Constant && graph[id].storage->is_frozen() &&
                 overwriter[id] == kNoNode;
  }
  return frozen;
}

void fold_constants(PrimGraph& graph, const Backend& backend) {
  const std::vector<bool> foldable = foldable_nodes(graph);
  const auto is_settled_check = [&](NodeId id) {
    return foldable[id] && graph[id].prim == Prim::AssertAll;
  };
  std::vector<bool> is_wanted(graph.size(), false);
  bool has_work = false;
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const Access& operand : graph[id].operands) {
      // A fill or a count is cheaper to compute than to load.
      if (!foldable[id] && foldable[operand.node] && !graph[operand.node].operands.empty() &&
          !fusion::as_count(graph, operand.node)) {
        has_work = is_wanted[operand.node] = true;
      }
    }
    has_work = has_work || is_settled_check(id);
  }
  if (!has_work || std::ranges::all_of(
                       graph.nodes, [&](const Node& node) { return node.prim != Prim::Input; })) {
    return;  // Without inputs there is nothing to gain, and the graph below has none.
  }

  PrimGraph constant_part;
  for (NodeId id = 0; id < graph.size(); ++id) {
    constant_part.add(foldable[id] ? graph[id] : Node{.prim = Prim::EmptyStrided});
    if (is_wanted[id]) {
      constant_part.outputs.push_back(id);
    }
  }
  const std::vector<NodeId> folded = constant_part.outputs;
  Resources resources;
  std::vector<Memory> values = Plan(std::move(constant_part), backend).run({}, resources);

  for (std::size_t i = 0; i < folded.size(); ++i) {
    Node& node = graph[folded[i]];
    node = {.prim = Prim::Constant,
            .bytes = node.bytes,
            .storage = std::make_shared<Storage>(std::move(values[i]), node.bytes, false)};
    node.storage->freeze();
  }
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (is_settled_check(id)) {
      graph[id] = {.prim = Prim::EmptyStrided};
    }
  }
  remove_dead_nodes(graph);
}

}  // namespace primref
