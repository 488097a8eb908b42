#include "decomp/passes/rewriter.hpp"

#include <range/v3/view/zip.hpp>

#include <algorithm>

namespace primref {
namespace {

void state_strides(ValueType& type) {
  if (type.sizes && !type.strides && is_concrete(*type.sizes)) {
    type.strides = contiguous_strides(*type.sizes);
  }
  for (ValueType& element : type.elements) {
    state_strides(element);
  }
}

Graph with_input_strides(Graph graph) {
  for (const ValueId input : graph.inputs) {
    state_strides(graph.values[input].type);
  }
  return graph;
}

}  // namespace

Rewriter::Rewriter(const Graph& source, OpFilter keep)
    : source_(with_input_strides(source)),
      aliases_(source_, AliasAnalysis::Inputs::Distinct),
      inference_(source_, cache_),
      recorder_(Context::current(), std::move(keep)),
      ids_(source.values.size()),
      views_(source.values.size()),
      is_shared_(source.values.size()),
      is_named_(source.values.size()) {
  for (const ValueId input : source.inputs) {
    recorder_.graph.inputs.push_back(recorder_.graph.add_value("", source_.values[input].type));
    define(input, recorder_.graph.inputs.back(), 0);
    is_shared_[input] = true;
  }
}

void Rewriter::for_each_node(const Visit& visit) {
  for (Graph::Node& node : source_.nodes) {
    facts_.clear();
    for (const ValueId input : node.inputs) {
      facts_.push_back(inference_.fact(input));
    }
    inference_.step(node);
    visit(node);
    recorder_.forget_tensors();
    for (const ValueIds* ids : {&node.inputs, &node.outputs}) {
      for (std::size_t i = 0; node.kind != NodeKind::Call && i < ids->size(); ++i) {
        is_shared_[inference_.handle((*ids)[i])] = true;
      }
    }
  }
  inference_.finish();
}

Graph Rewriter::finish() && {
  for (const ValueId output : source_.outputs) {
    recorder_.graph.outputs.push_back(id(output));
  }
  eliminate_dead_code(recorder_.graph);
  Names names;
  for (const Graph::Variable& value : source_.values) {
    names.take(value.name);
  }
  return std::move(recorder_).finish(std::move(names));
}

ValueId& Rewriter::id(ValueId old) {
  std::optional<ValueId>& view = views_[inference_.handle(old)];
  return view ? *view : ids_[old];
}

void Rewriter::pass_name(ValueId old, ValueId id) {
  const auto is_number = [](const std::string& name) {
    return name.find_first_not_of("0123456789") == std::string::npos;
  };
  std::string& name = recorder_.graph.values[id].name;
  if (!is_named_[old] &&
      (name.empty() || (is_number(name) && !is_number(source_.values[old].name)))) {
    name = source_.values[old].name;
    is_named_[old] = true;
  }
}

/// Values from `first_new` on were made for this node, so one of them may take its name.
void Rewriter::define(ValueId old, ValueId id, std::size_t first_new) {
  ids_[old] = id;
  if (static_cast<std::size_t>(id) >= first_new) {
    pass_name(old, id);
  }
  if (const Fact* fact = inference_.fact(old); fact->has_symbols && !fact->items) {
    Fact sized = *fact;
    sized.type.dtype = DType::Bool;  // Only the sizes matter.
    recorder_.bind_symbols(instantiate(sized), id);
  }
}

void Rewriter::copy(const Graph::Node& node, std::vector<Graph> blocks) {
  Graph::Node copied = node;
  for (ValueId& input : copied.inputs) {
    input = id(input);
  }
  if (!blocks.empty()) {
    copied.branches = std::move(blocks);
  }
  std::vector<ValueType> types;
  for (const ValueId output : node.outputs) {
    types.push_back(source_.values[output].type);
  }
  const ValueIds* items = is_unpack(node) ? recorder_.items_of(copied.inputs.front()) : nullptr;
  const ValueIds outputs = items != nullptr ? *items : recorder_.add(copied, std::move(types));
  for (const auto [old_id, new_id] : ranges::views::zip(node.outputs, outputs)) {
    define(old_id, new_id, 0);
  }
}

Value Rewriter::stand_in(const Fact& fact, ValueId id) {
  Value value = instantiate(fact);
  recorder_.bind(value, id);
  return value;
}

Value Rewriter::stand_in(ValueId old) { return stand_in(*inference_.fact(old), id(old)); }

bool Rewriter::has_concrete_layouts() const {
  return std::ranges::all_of(facts_,
                             [](const Fact* x) { return x->has_layout && !x->has_symbols; });
}

bool Rewriter::try_replace(const Graph::Node& node, const Body& body) {
  if (!std::ranges::all_of(facts_, &Fact::is_complete)) {
    return false;
  }
  const Recorder::Mark mark = recorder_.mark();
  Values inputs;
  for (std::size_t i = 0; i < facts_.size(); ++i) {
    inputs.push_back(stand_in(*facts_[i], id(node.inputs[i])));
  }
  try {
    const ContextScope scope(recorder_);
    ValueIds outputs;
    for (const Value& result : body(inputs)) {
      outputs.push_back(recorder_.id_of(result));
    }
    if (can_express(node, inputs, mark)) {
      for (const auto [old_id, new_id] : ranges::views::zip(node.outputs, outputs)) {
        define(old_id, new_id, mark.values);
      }
      return true;
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Undecided) {
      throw;
    }
  }
  recorder_.roll_back(mark);
  return false;
}

/// Prims cannot grow a storage, or change the layout of a tensor that others know. Nor is it known
/// where in its storage an input lies. If all is well, this notes the layouts that changed.
bool Rewriter::can_express(const Graph::Node& node, const Values& inputs,
                           const Recorder::Mark& mark) {
  const auto recorded = std::span(recorder_.graph.nodes).subspan(mark.nodes);
  const auto is_external = [&](ValueId input) { return aliases_.is_external(input); };
  const auto is_as_strided = [](const Graph::Node& next) {
    return next.op != nullptr && next.op->primitive == static_cast<std::size_t>(Prim::AsStrided);
  };
  if (std::ranges::any_of(node.inputs, is_external) &&
      std::ranges::any_of(recorded, is_as_strided)) {
    return false;
  }
  std::vector<std::pair<ValueId, ValueId>> changed;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!may_write(*node.op, i)) {
      continue;
    }
    const ValueId handle = inference_.handle(node.inputs[i]);
    const bool is_view = node.op->functional != nullptr && node.op->functional->schema().is_view();
    for (const Tensor& tensor : tensors_in({&inputs[i], 1})) {
      if (!tensor.storage()->bytes().is_unknown()) {
        return false;
      }
    }
    const auto layout_of = [&](const Fact* fact) {
      return cache_.pool.edit(fact, [](Fact& leaf) { leaf.element.reset(); });
    };
    if (is_view || cache_.pool.of(inputs[i]) != layout_of(facts_[i])) {
      if (is_shared_[handle] || inputs[i].is_list()) {
        return false;
      }
      changed.emplace_back(handle, recorder_.id_of(inputs[i]));
    }
  }
  for (const auto& [handle, view] : changed) {
    views_[handle] = view;
  }
  return true;
}

}  // namespace primref
