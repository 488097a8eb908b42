#include "decomp/rewrite.hpp"

#include <utility>

#include "decomp/index_map.hpp"

namespace primref {

void rewrite(PrimGraph& graph, const Rewrite& replace) {
  std::vector<Node> old_nodes = std::exchange(graph.nodes, {});
  graph.nodes.reserve(old_nodes.size());
  std::vector<NodeId> renumbered;
  renumbered.reserve(old_nodes.size());
  for (Node& node : old_nodes) {
    for (Access& operand : node.operands) {
      operand.node = renumbered[operand.node];
    }
    renumbered.push_back(replace(graph, std::move(node)));
  }
  for (NodeId& output : graph.outputs) {
    output = renumbered[output];
  }
}

Access add_copy(PrimGraph& graph, const Access& source, DType dtype, const std::string& origin,
                std::optional<Ints> strides) {
  return graph.result(graph.add(Prim::Convert, dtype, source.sizes,
                                strides ? *std::move(strides) : contiguous_strides(source.sizes),
                                {source}, {dtype}, origin));
}

bool has_strides(const Access& access, const Ints& strides) {
  for (std::size_t dim = 0; dim < strides.size(); ++dim) {
    if (access.sizes[dim] > 1 && access.strides[dim] != strides[dim]) {
      return false;
    }
  }
  return true;
}

bool has_update_after(const PrimGraph& graph, NodeId id) {
  return std::ranges::any_of(std::span(graph.nodes).subspan(id + 1), &Node::is_update);
}

std::optional<Access> before_conversion(const PrimGraph& graph, const Access& access) {
  const Node& node = graph[access.node];
  if (node.prim != Prim::Convert || node.dtype != access.dtype) {
    return std::nullopt;
  }
  const Access& source = node.operands.front();
  const auto places = DenseSpace(node.sizes, node.strides, {source.strides})
                          .through(access.sizes, {access.strides, access.offset});
  if (!places) {
    return std::nullopt;
  }
  return Access{source.node, source.dtype, access.sizes, places->front().strides,
                source.offset + places->front().offset};
}

std::optional<Access> still_before_conversion(const PrimGraph& graph, const Access& access) {
  const std::optional<Access> source = before_conversion(graph, access);
  return source && !has_update_after(graph, access.node) ? source : std::nullopt;
}

}  // namespace primref
