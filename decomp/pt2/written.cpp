#include "decomp/pt2/written.hpp"

#include <algorithm>

namespace primref::pt2 {
namespace {

using Node = Graph::Node;

bool is_named(const Node& node, std::string_view part) {
  return node.op->schema().name.contains(part);
}

/// Whether a result may share memory with input `i`.
bool passes_on(const Node& node, std::size_t i) {
  if (node.kind != Node::Kind::Call) {
    return true;
  }
  // These composites may return their operands, though their schemas do not say so.
  constexpr std::array<std::string_view, 9> kUnmarked = {
      "atleast_", "broadcast_tensors", "cartesian_prod", "dropout", "einsum",
      "meshgrid", "sum_to_size",       "type_as",        "unsafe_"};
  return node.op->schema().arguments[i].type.any_alias() != nullptr ||
         std::ranges::any_of(kUnmarked,
                             [&](std::string_view part) { return is_named(node, part); });
}

bool is_false(const Value* constant) { return constant != nullptr && constant->is(false); }

/// `constants` has the value of each constant, by `ValueId`.
bool writes(const Node& call, std::size_t i, const std::vector<const Value*>& constants) {
  const Schema& schema = call.op->schema();
  if (!schema.arguments[i].name.starts_with("running_") || schema.arguments[i].is_written()) {
    return schema.arguments[i].is_written();
  }
  // Batch and instance norm update their running statistics, though their schemas do not say so.
  const auto flag = schema.index_of(is_named(call, "instance") ? "use_input_stats" : "training");
  return flag ? !is_false(constants[call.inputs[*flag]]) : is_named(call, "update_stats");
}

}  // namespace

std::vector<bool> written_inputs(const Graph& graph) {
  std::vector<const Value*> constants(graph.values.size(), nullptr);
  for (const Node& node : graph.nodes) {
    if (node.kind == Node::Kind::Constant) {
      constants[node.outputs.front()] = &node.constant;
    }
  }
  // Going backwards, a write to a view reaches whatever the view came from.
  std::vector<bool> written(graph.values.size(), false);
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const bool result_is_written =
        std::ranges::any_of(node->outputs, [&](ValueId id) { return written[id]; }) ||
        std::ranges::any_of(node->branches, [](const Graph& branch) {
          return std::ranges::contains(written_inputs(branch), true);
        });
    for (std::size_t i = 0; i < node->inputs.size(); ++i) {
      if ((result_is_written && passes_on(*node, i)) ||
          (node->kind == Node::Kind::Call && writes(*node, i, constants))) {
        written[node->inputs[i]] = true;
      }
    }
  }
  std::vector<bool> flags;
  flags.reserve(graph.inputs.size());
  for (const ValueId input : graph.inputs) {
    flags.push_back(written[input]);
  }
  return flags;
}

}  // namespace primref::pt2
