#include "decomp/prim_graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "primref/core/registry.hpp"

namespace primref {
namespace {

std::int64_t count(const Ints& sizes) {
  return std::ranges::fold_left(sizes, std::int64_t{1}, std::multiplies{});
}

}  // namespace

std::int64_t Access::numel() const { return count(sizes); }

Layout Access::layout() const { return {to_shape(sizes), to_shape(strides), offset}; }

bool Access::covers(std::int64_t count) const {
  return offset == 0 && numel() == count && is_non_overlapping_and_dense(layout());
}

bool Node::is_computed() const {
  return !is_leaf() && !is_update() && prim != Prim::EmptyStrided && prim != Prim::AssertAll &&
         prim != Prim::Call && prim != Prim::Result;
}

std::int64_t Node::numel() const { return count(sizes); }

std::string_view Node::name() const {
  if (info != nullptr) {
    return prim_name(*info);
  }
  if (!is_leaf()) {
    return prim == Prim::Call ? "call" : "result";
  }
  return prim == Prim::Input ? "input" : "constant";
}

const Value& Node::attribute(std::string_view name) const {
  auto value = attributes.begin();
  for (const Argument& argument :
       builtin_ops().get("prims::" + std::string(this->name())).schema().arguments) {
    if (argument.name == name) {
      return *value;
    }
    value += argument.type.innermost().kind == Type::Kind::Tensor ? 0 : 1;
  }
  fail("prims::{} has no attribute '{}'", this->name(), name);
}

NodeId PrimGraph::add(Node node) {
  nodes.push_back(std::move(node));
  return size() - 1;
}

NodeId PrimGraph::add(Prim prim, DType dtype, Ints sizes, Ints strides,
                      std::vector<Access> operands, Values attributes, std::string origin) {
  const std::int64_t bytes = count(sizes) * item_size(dtype);
  return add({.prim = prim,
              .info = &prim_info(prim),
              .dtype = dtype,
              .sizes = std::move(sizes),
              .strides = std::move(strides),
              .bytes = bytes,
              .operands = std::move(operands),
              .attributes = std::move(attributes),
              .origin = std::move(origin)});
}

Access PrimGraph::result(NodeId id) const {
  return {id, nodes[id].dtype, nodes[id].sizes, nodes[id].strides, 0};
}

std::vector<NodeId> PrimGraph::first_versions() const {
  std::vector<NodeId> first(nodes.size());
  for (NodeId id = 0; id < size(); ++id) {
    first[id] = nodes[id].is_update() ? first[nodes[id].operands.front().node] : id;
  }
  return first;
}

std::vector<NodeId> PrimGraph::overwriters() const {
  std::vector<NodeId> overwriter(nodes.size(), kNoNode);
  for (NodeId id = 0; id < size(); ++id) {
    if (nodes[id].is_update()) {
      overwriter[nodes[id].operands.front().node] = id;
    }
  }
  return overwriter;
}

Ints contiguous_strides(const Ints& sizes) { return to_ints(contiguous_strides(to_shape(sizes))); }

std::string to_string(const PrimGraph& graph) {
  std::string text;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    text += fmt::format("%{} = {}", id, node.name());
    for (const Access& operand : node.operands) {
      text += format_message(" %{}{}:{}+{}",
                             {operand.node, operand.sizes, operand.strides, operand.offset});
    }
    for (const Value& attribute : node.attributes) {
      text += " " + to_string(attribute);
    }
    text += node.is_computed()
                ? format_message(" -> {}{}:{}\n", {node.dtype, node.sizes, node.strides})
                : "\n";
  }
  return text + "return " + to_string(graph.outputs) + "\n";
}

}  // namespace primref
