#include <algorithm>
#include <cctype>

#include "decomp/text/overloads.hpp"
#include "decomp/text/syntax.hpp"
#include "primref/graph/shapes.hpp"

namespace primref {
namespace {

using text::joined;

class Printer {
 public:
  Printer(const Graph& graph, Literals literals, std::string indent)
      : graph_(graph),
        literals_(literals),
        indent_(std::move(indent)),
        names_(text::printable_names(graph)),
        inlined_(literals == Literals::Inline ? text::inline_constants(graph)
                                              : std::vector<const Value*>(graph.values.size())) {}

  std::string print(const std::string& first_word, const std::string& last_word) const {
    const std::string separator = ",\n" + indent_ + std::string(first_word.size() + 1, ' ');
    std::string text = indent_ + first_word + "(" + declarations(graph_.inputs, separator) + "):\n";
    for (const Graph::Node& node : graph_.nodes) {
      if (node.kind != NodeKind::Constant || inlined_[node.outputs.front()] == nullptr) {
        text += line(node);
      }
    }
    return text + indent_ + "  " + last_word + " (" + operands(graph_.outputs) + ")\n";
  }

 private:
  std::string line(const Graph::Node& node) const {
    std::string outputs = declarations(node.outputs, ", ");
    std::string attribute;
    if (node.kind == NodeKind::Constant && !node.constant.is_none()) {
      const bool is_named = node.constant.kind() == Value::Kind::DType ||
                            node.constant.kind() == Value::Kind::MemoryFormat;
      attribute = "[value=" +
                  (is_named && literals_ == Literals::Inline ? text::literal_text(node.constant)
                                                             : text::constant_text(node.constant)) +
                  "]";
      if (node.constant.is_tensor() || !graph_.values[node.outputs.front()].type.kind) {
        outputs = "%" + names_[node.outputs.front()] + " : " + to_string(type_of(node.constant));
      }
    }
    std::string text = indent_ + "  " + outputs + (outputs.empty() ? "= " : " = ") + op_name(node) +
                       attribute + "(" + operands(node.inputs) + ")\n";
    for (std::size_t i = 0; i < node.branches.size(); ++i) {
      text += Printer(node.branches[i], literals_, indent_ + "    ")
                  .print("block" + std::to_string(i), "->");
    }
    return text;
  }

  /// The overload is only named if the types would choose another.
  std::string op_name(const Graph::Node& node) const {
    if (node.kind != NodeKind::Call) {
      return node_name(node);
    }
    const Schema& schema = node.op->schema();
    if (choose_overload(schema.name, given_types(graph_, node)) == node.op) {
      return schema.name;
    }
    return schema.name + "." + (schema.overload.empty() ? "default" : schema.overload);
  }

  std::string declarations(const ValueIds& ids, std::string_view separator) const {
    std::vector<std::string> items;
    for (const ValueId id : ids) {
      items.push_back("%" + names_[id] + " : " + to_string(graph_.values[id].type));
    }
    return joined(items, separator);
  }

  std::string operands(const ValueIds& ids) const {
    std::vector<std::string> items;
    for (const ValueId id : ids) {
      items.push_back(inlined_[id] != nullptr ? text::literal_text(*inlined_[id])
                                              : "%" + names_[id]);
    }
    return joined(items);
  }

  const Graph& graph_;
  Literals literals_;
  std::string indent_;
  std::vector<std::string> names_;
  std::vector<const Value*> inlined_;
};

bool is_unprintable(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) == 0 && c != '_' && c != '.';
}

}  // namespace

std::vector<std::string> text::printable_names(const Graph& graph) {
  Names taken;
  std::vector<std::string> names;
  for (const Graph::Variable& value : graph.values) {
    const bool usable = std::ranges::none_of(value.name, is_unprintable) && taken.take(value.name);
    names.push_back(usable ? value.name : "");
  }
  for (std::size_t id = 0; id < names.size(); ++id) {
    if (names[id].empty()) {
      std::string name = graph.values[id].name;
      std::ranges::replace_if(name, is_unprintable, '_');
      names[id] = !name.empty() && taken.take(name) ? name : taken.temporary();
    }
  }
  return names;
}

std::vector<const Value*> text::inline_constants(const Graph& graph) {
  std::vector<const Value*> constants(graph.values.size());
  for (const Graph::Node& node : graph.nodes) {
    if (node.kind == NodeKind::Constant && is_literal_name(graph.values[node.outputs[0]].name) &&
        tensors_in({&node.constant, 1}).empty()) {
      constants[node.outputs[0]] = &node.constant;
    }
  }
  return constants;
}

std::string to_string(const Graph& graph, Literals literals) {
  return Printer(graph, literals, "").print("graph", "return");
}

}  // namespace primref
