#include "decomp/pt2/assembler.hpp"

#include <algorithm>

namespace primref::pt2 {

std::string op_name_for(std::string_view target) {
  constexpr std::string_view kOps = "torch.ops.";
  constexpr std::string_view kDefault = ".default";
  if (!target.starts_with(kOps)) {
    return "sym::" + number_op_for(target);
  }
  target.remove_prefix(kOps.size());
  target.remove_suffix(target.ends_with(kDefault) ? kDefault.size() : 0);
  std::string name(target);
  const std::size_t dot = name.find('.');
  return dot == std::string::npos ? name : name.replace(dot, 1, "::");
}

std::string number_op_for(std::string_view function) {
  function.remove_prefix(function.rfind('.') + 1);  // Wraps to 0 if there is no module.
  for (const std::string_view prefix : {"_", "sym_"}) {
    function.remove_prefix(function.starts_with(prefix) ? prefix.size() : 0);
  }
  function.remove_suffix(function.ends_with('_') ? 1 : 0);
  return std::string(function);
}

ValueId Assembler::add_value(std::string_view name, ValueType type) {
  const std::string number = to_string(graph.values.size());
  std::string unique = name.empty() ? number : std::string(name);
  while (!names_.insert(unique).second) {
    unique += "." + number;
  }
  return graph.add_value(std::move(unique), std::move(type));
}

ValueId Assembler::add_input(std::string_view name, ValueType type) {
  return graph.inputs.emplace_back(add_value(name, std::move(type)));
}

ValueId Assembler::constant(Value value) {
  const ValueId id = add_value("_" + to_string(graph.values.size()));  // Printed where it is used.
  graph.nodes.push_back(
      {.kind = Graph::Node::Kind::Constant, .constant = std::move(value), .outputs = {id}});
  return id;
}

ValueId Assembler::list(std::vector<ValueId> items) {
  const ValueId id = add_value();
  graph.nodes.push_back(
      {.kind = Graph::Node::Kind::ListConstruct, .inputs = std::move(items), .outputs = {id}});
  return id;
}

void Assembler::unpack(ValueId list, std::vector<ValueId> items) {
  graph.nodes.push_back(
      {.kind = Graph::Node::Kind::ListUnpack, .inputs = {list}, .outputs = std::move(items)});
}

std::vector<ValueId> Assembler::call(const Operator& op, const NamedValues& arguments,
                                     std::vector<ValueId> outputs) {
  constexpr ValueId kAbsent = -1;
  const Schema& schema = op.schema();
  std::vector<ValueId> inputs(schema.arguments.size(), kAbsent);
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    const auto& [name, value] = arguments[position];
    const std::size_t index =
        name.empty() ? position : schema.index_of(name).value_or(inputs.size());
    check(index < inputs.size(), "{} has no argument '{}'", op.name(),
          name.empty() ? to_string(position) : name);
    inputs[index] = value;
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Argument& argument = schema.arguments[i];
    if (inputs[i] == kAbsent) {
      check(argument.default_value.has_value(), "{} lacks argument '{}'", op.name(), argument.name);
      inputs[i] = constant(*argument.default_value);
    }
  }
  check(outputs.size() <= schema.returns.size(), "{} has {} results, not {}", op.name(),
        schema.returns.size(), outputs.size());
  while (outputs.size() < schema.returns.size()) {
    outputs.push_back(add_value());
  }
  graph.nodes.push_back({.op = &op, .inputs = std::move(inputs), .outputs = outputs});
  return outputs;
}

}  // namespace primref::pt2
