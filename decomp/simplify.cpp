#include "decomp/simplify.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "decomp/op_call.hpp"
#include "decomp/rewrite.hpp"

namespace primref {
namespace {

std::size_t hash_of(const Node& node) {
  auto hash = static_cast<std::size_t>(node.prim);
  const auto mix = [&](std::size_t value) { hash = (hash ^ value) * 0x100000001b3; };
  mix(node.bytes);
  for (const Access& operand : node.operands) {
    mix(operand.node);
    mix(operand.offset);
  }
  for (const Value& attribute : node.attributes) {
    mix(attribute.is_scalar() ? std::hash<double>{}(attribute.scalar().to_double()) : 0);
  }
  return hash;
}

bool same_computation(const Node& a, const Node& b) {
  return a.info == b.info && a.dtype == b.dtype && a.sizes == b.sizes && a.strides == b.strides &&
         a.operands == b.operands && std::ranges::equal(a.attributes, b.attributes, &Value::is);
}

/// Whether `node` is a copy whose buffer has the same bytes as its operand's.
bool is_plain_copy(const PrimGraph& graph, const Node& node) {
  if (node.prim != Prim::Convert) {
    return false;
  }
  const Access& source = node.operands.front();
  return has_strides(source, node.strides) && source.dtype == node.dtype && source.offset == 0 &&
         graph[source.node].is_computed() && graph[source.node].bytes == node.bytes;
}

void merge_equal_nodes(PrimGraph& graph) {
  const std::vector<NodeId> overwriter = graph.overwriters();
  std::vector<bool> is_output(graph.size(), false);
  for (const NodeId output : graph.outputs) {
    is_output[output] = true;
  }
  std::vector<NodeId> replacement(graph.size());
  std::iota(replacement.begin(), replacement.end(), 0);
  std::unordered_multimap<std::size_t, NodeId> seen;

  for (NodeId id = 0; id < graph.size(); ++id) {
    Node& node = graph[id];
    for (Access& operand : node.operands) {
      operand.node = replacement[operand.node];
    }
    if (!node.is_computed() || node.prim == Prim::RandomKey || overwriter[id] != kNoNode) {
      continue;
    }
    // A buffer that is overwritten cannot stand in for another, and outputs must not alias.
    const auto try_replace_by = [&](NodeId other) {
      if (replacement[id] == id && overwriter[other] == kNoNode &&
          !(is_output[id] && is_output[other])) {
        replacement[id] = other;
        is_output[other] = is_output[other] || is_output[id];
      }
    };
    if (is_plain_copy(graph, node)) {
      try_replace_by(node.operands.front().node);
    }
    const std::size_t hash = hash_of(node);
    for (auto [entry, end] = seen.equal_range(hash); entry != end; ++entry) {
      if (same_computation(node, graph[entry->second])) {
        try_replace_by(entry->second);
      }
    }
    if (replacement[id] == id) {
      seen.emplace(hash, id);
    }
  }
  for (NodeId& output : graph.outputs) {
    output = replacement[output];
  }
}

}  // namespace

void simplify(PrimGraph& graph) {
  merge_equal_nodes(graph);
  remove_dead_nodes(graph);
}

void remove_dead_nodes(PrimGraph& graph) {
  const std::vector<NodeId> first_version = graph.first_versions();
  std::vector<bool> live(graph.size(), false);
  for (const NodeId output : graph.outputs) {
    live[output] = true;
  }
  for (NodeId id = graph.size(); id-- > 0;) {
    const Node& node = graph[id];
    if (live[id] || node.prim == Prim::AssertAll || (node.call && node.call->has_effects()) ||
        (node.is_update() && graph[first_version[id]].is_leaf())) {
      live[id] = true;
      for (const Access& operand : node.operands) {
        live[operand.node] = true;
      }
    }
  }
  std::vector<Node> old_nodes = std::exchange(graph.nodes, {});
  std::vector<NodeId> renumbered(old_nodes.size(), kNoNode);
  for (std::size_t id = 0; id < old_nodes.size(); ++id) {
    if (live[id]) {
      for (Access& operand : old_nodes[id].operands) {
        operand.node = renumbered[operand.node];
      }
      renumbered[id] = graph.add(std::move(old_nodes[id]));
    }
  }
  for (NodeId& output : graph.outputs) {
    output = renumbered[output];
  }
}

}  // namespace primref
