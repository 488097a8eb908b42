#include "decomp/text/syntax.hpp"

namespace primref {
namespace {

/// As a DOT string. Entities such as `&lt;` would be decoded, so `&` is escaped too.
std::string label(std::string_view text) {
  std::string quoted = "label=\"";
  for (const char c : text) {
    if (c == '\n' || c == '&') {
      quoted += c == '&' ? "&amp;" : "\\n";
    } else {
      quoted += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
    }
  }
  return quoted + '"';
}

/// Adds a box for each node, and an arrow for each use of a value. Ids start with `prefix`.
void draw(const Graph& graph, const std::string& prefix, std::string& dot) {
  const auto declaration = [&](ValueId id) {
    return "%" + graph.values[id].name + " : " + to_string(graph.values[id].type);
  };
  // For each value, the box that gives it, or else the literal that stands for it.
  std::vector<std::string> source(graph.values.size());
  std::vector<std::string> literal(graph.values.size());
  const auto add_box = [&](const std::string& box, const std::string& name, const ValueIds& inputs,
                           const ValueIds& outputs, std::string_view shape) {
    std::vector<std::string> operands;
    for (const ValueId input : inputs) {
      operands.push_back(source[input].empty() ? literal[input] : "%" + graph.values[input].name);
      dot += source[input].empty() ? "" : "  " + source[input] + " -> " + box + ";\n";
    }
    std::string text = name + (inputs.empty() ? "" : "(" + text::joined(operands) + ")");
    for (const ValueId output : outputs) {
      text += (text.empty() ? "" : "\n") + declaration(output);
      source[output] = box;
    }
    dot += format_message("  {} [shape={}, {}];\n", {box, shape, label(text)});
  };

  for (const ValueId input : graph.inputs) {
    add_box(prefix + "input" + std::to_string(input), "", {}, {input}, "ellipse");
  }
  for (std::size_t position = 0; position < graph.nodes.size(); ++position) {
    const Graph::Node& node = graph.nodes[position];
    const std::string box = prefix + "node" + std::to_string(position);
    if (node.kind == NodeKind::Constant && !node.constant.is_tensor()) {
      literal[node.outputs.front()] = text::literal_text(node.constant);
      continue;
    }
    add_box(box, node_name(node), node.inputs, node.outputs, "box");
    for (std::size_t i = 0; i < node.branches.size(); ++i) {
      const std::string branch = box + "_block" + std::to_string(i) + "_";
      dot += "  subgraph cluster_" + branch + " {\n";
      draw(node.branches[i], branch, dot);
      dot += format_message("  }}\n  {}return -> {} [style=dashed];\n", {branch, box});
    }
  }
  add_box(prefix + "return", "return", graph.outputs, {}, "ellipse");
}

}  // namespace

std::string to_graphviz(const Graph& graph) {
  std::string dot = "digraph primref {\n  node [fontname=\"monospace\"];\n";
  draw(graph, "", dot);
  return dot + "}\n";
}

}  // namespace primref
