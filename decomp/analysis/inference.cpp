#include "decomp/analysis/inference.hpp"

#include <range/v3/view/drop.hpp>
#include <range/v3/view/zip.hpp>

#include <algorithm>
#include <cctype>
#include <numeric>

#include "core/expression.hpp"
#include "primref/graph/alias_analysis.hpp"

namespace primref {
namespace {

using ranges::views::drop;
using ranges::views::zip;

constexpr std::int64_t kLowest = std::numeric_limits<std::int64_t>::min();

bool is_symbol(Dim dim) {
  const Atom* atom = symbolic::as_atom(dim);
  return atom != nullptr && atom->kind == Atom::Kind::Symbol;
}

bool mentions(Dim dim, Dim symbol) {
  bool found = false;
  symbolic::substitute(dim, [&](Dim next) {
    found = found || next.is(symbol);
    return next;
  });
  return found;
}

ValueIds each_its_own(const Graph& graph) {
  ValueIds ids(graph.values.size());
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

}  // namespace

Inference::Inference(Graph& graph, InferenceCache& cache)
    : graph_(graph),
      cache_(cache),
      root_(*this),
      handles_(each_its_own(graph)),
      facts_(graph.values.size()),
      constructs_(graph.values.size()) {
  cache.match_context();
  for (const ValueId input : graph.inputs) {
    facts_[input] = cache.pool.substitute(cache.pool.of(graph.values[input].type), [&](Dim symbol) {
      symbol_names_.insert(to_string(symbol));
      return symbol;
    });
  }
  for (const ValueId input : graph.inputs) {
    // An integer input is a symbol, under its own name if that can be one.
    const auto& [name, type] = graph.values[input];
    const bool is_named = type.category == Category::Integer && !name.empty() &&
                          std::isalpha(static_cast<unsigned char>(name.front())) != 0 &&
                          !name.contains('.') && symbol_names_.insert(name).second;
    facts_[input] =
        is_named ? cache.pool.of(Dim::symbol(name, kLowest)) : name_gaps(facts_[input], name);
  }
}

Inference::Inference(Graph& block, Inference& outer, const Graph::Node& node)
    : graph_(block),
      cache_(outer.cache_),
      root_(outer.root_),
      scope_("block" + std::to_string(root_.next_scope_++) + "."),
      handles_(each_its_own(block)),
      facts_(block.values.size()),
      constructs_(block.values.size()),
      trusts_elements_(outer.trusts_elements_) {
  check(
      block.inputs.size() + 1 == node.inputs.size() && block.outputs.size() == node.outputs.size(),
      "a block does not match the inputs and outputs of its node");
  for (const auto [inside, outside] : zip(block.inputs, node.inputs | drop(1))) {
    define(inside, outer.fact(outside));
  }
}

const Fact* Inference::fact(ValueId id) {
  const Fact* found = facts_[handles_[id]];
  if (const Graph::Node* construct = constructs_[handles_[id]]) {
    Facts items(construct->inputs.size());
    std::ranges::transform(construct->inputs, items.begin(), [&](ValueId item) {
      // Lists within lists are taken as they were made, which keeps deep nesting cheap.
      return constructs_[handles_[item]] != nullptr ? facts_[handles_[item]] : fact(item);
    });
    return items == found->items ? found : cache_.pool.list(std::move(items), found->type.is_tuple);
  }
  if (found->element && !trusts_elements_) {
    found = cache_.pool.edit(found, [](Fact& leaf) { leaf.element.reset(); });
  }
  if (!found->has_symbols || settled_.empty()) {
    return found;
  }
  const Fact*& refined = refined_[found];
  if (refined == nullptr) {
    refined = cache_.pool.substitute(found, [&](Dim symbol) { return resolve(symbol); });
  }
  return refined;
}

void Inference::step(Graph::Node& node) {
  try {
    arguments_.clear();
    for (const ValueId input : node.inputs) {
      arguments_.push_back(fact(input));
    }
    if (node.kind == NodeKind::Call) {
      step_call(node);
    } else if (node.kind == NodeKind::Constant) {
      define(node.outputs.front(), constant(node.constant));
    } else if (is_construct(node)) {
      define(node.outputs.front(),
             cache_.pool.list(arguments_, node.kind == NodeKind::TupleConstruct));
      constructs_[node.outputs.front()] = &node;
    } else if (is_unpack(node)) {
      step_unpack(node);
    } else {
      step_if(node);
    }
  } catch (const Error& error) {
    std::string_view message = error.what();
    const std::string prefix = node_name(node) + ": ";
    message.remove_prefix(message.starts_with(prefix) ? prefix.size() : 0);
    throw Error(error.kind(), std::string(message)).within(describe(graph_, node));
  }
}

const Fact* Inference::constant(const Value& value) {
  if (!value.is_tensor() || !value.tensor().has_data() || value.tensor().rank() > 0 ||
      value.tensor().dtype() != DType::Int64) {
    return cache_.pool.of(value);
  }
  return cache_.pool.edit(cache_.pool.of(value),
                          [&](Fact& leaf) { leaf.element = value.tensor().item().to_dim(); });
}

void Inference::step_call(const Graph::Node& node) {
  const Operator& op = *node.op;
  const Outcome& outcome =
      cache_.infer(op, arguments_, [this](std::int64_t lowest) { return fresh_symbol(lowest); });
  for (const Condition& condition : outcome.assumed) {
    assume(condition, node);
  }
  for (std::size_t i = 0; i < arguments_.size() && trusts_elements_; ++i) {
    const std::optional<DType> dtype = arguments_[i]->type.dtype;
    trusts_elements_ = arguments_[i]->value || (dtype && !is_exact(*dtype)) || !may_write(op, i);
  }
  for (const auto& [argument, changed] : outcome.changed) {
    change(node.inputs[argument], changed);
  }
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    const ValueId output = node.outputs[i];
    if (outcome.same_as[i] >= 0) {
      define_same(output, node.inputs[outcome.same_as[i]]);
    } else {
      // Of a kernel without a shape rule, the graph's own word is all there is.
      define(output,
             op.has_reference() ? outcome.results[i] : cache_.pool.of(graph_.values[output].type));
    }
  }
}

void Inference::step_unpack(const Graph::Node& node) {
  const Fact& whole = *arguments_.front();
  const std::size_t count = whole.items ? whole.items->size() : node.outputs.size();
  check(count == node.outputs.size(), "{} values cannot be unpacked into {}", count,
        node.outputs.size());
  const Graph::Node* construct = constructs_[handles_[node.inputs.front()]];
  for (std::size_t i = 0; i < count; ++i) {
    if (construct != nullptr) {
      define_same(node.outputs[i], construct->inputs[i]);
    } else if (whole.items) {
      define(node.outputs[i], (*whole.items)[i]);
    } else {
      define(node.outputs[i],
             cache_.pool.of(whole.type.elements.empty() ? ValueType{} : whole.type.elements[0]));
    }
  }
}

void Inference::step_if(Graph::Node& node) {
  Facts results(node.outputs.size());
  for (Graph& block : node.branches) {
    // What a block assumes need only hold if it runs, so that stays within it.
    Inference inner(block, *this, node);
    for (Graph::Node& inner_node : block.nodes) {
      inner.step(inner_node);
    }
    inner.settled_.clear();
    for (auto&& [result, output] : zip(results, block.outputs)) {
      const Fact* given = inner.fact(output);
      result = result == nullptr ? given : cache_.pool.either(result, given);
    }
    for (const auto [inside, outside] : zip(block.inputs, node.inputs | drop(1))) {
      change(outside, cache_.pool.either(fact(outside), inner.fact(inside)));
    }
    trusts_elements_ = trusts_elements_ && inner.trusts_elements_;
  }
  for (const auto [output, result] : zip(node.outputs, results)) {
    define(output, result);
  }
}

void Inference::define(ValueId id, const Fact* given) {
  Graph::Variable& variable = graph_.values[id];
  facts_[id] = name_gaps(given, variable.name);
  const ValueType& type = fact(id)->type;
  // An empty list cannot tell the type of its items.
  if (!given->items || !given->items->empty() || variable.type.kind != Value::Kind::List) {
    variable.type = type;
  }
}

void Inference::define_same(ValueId id, ValueId earlier) {
  handles_[id] = handles_[earlier];
  graph_.values[id].type = fact(id)->type;
}

void Inference::change(ValueId id, const Fact* given) {
  const Graph::Node* construct = constructs_[handles_[id]];
  for (std::size_t i = 0; construct != nullptr && i < construct->inputs.size(); ++i) {
    change(construct->inputs[i], (*given->items)[i]);
  }
  if (construct == nullptr) {
    facts_[handles_[id]] =
        !given->has_gaps
            ? given
            : name_gaps(given, graph_.values[id].name + "." + std::to_string(root_.next_scope_++));
  }
}

/// Gives each unknown size a symbol, so that it is at least equal to itself.
const Fact* Inference::name_gaps(const Fact* given, const std::string& name) {
  if (!given->has_gaps) {
    return given;
  }
  int item = 0;
  return cache_.pool.edit(given, [&](Fact& leaf) {
    const std::string place =
        "%" + scope_ + name + (given->items ? "[" + std::to_string(item++) + "]" : "");
    if (leaf.type.category == Category::Integer && !leaf.value) {
      leaf.value = Dim::symbol(place, kLowest);
    }
    for (std::size_t dim = 0; leaf.type.sizes && dim < leaf.type.sizes->size(); ++dim) {
      if (Dim& size = (*leaf.type.sizes)[dim]; size.is_unknown()) {
        size = Dim::symbol(format_message("size({}, {})", {place, dim}));
      }
    }
  });
}

Dim Inference::fresh_symbol(std::int64_t lowest) {
  std::string name;
  do {
    name = "u" + std::to_string(root_.next_symbol_++);
  } while (root_.symbol_names_.contains(name));
  return Dim::symbol(name, lowest);
}

void Inference::assume(const Condition& condition, const Graph::Node& node) {
  std::string key;
  for (const Dim side : {condition.left(), condition.right()}) {
    side.is_concrete() ? append_key(key, side.value()) : append_key(key, side.expression());
  }
  append_key(key, condition.relation());
  if (condition.left().is_unknown() || condition.right().is_unknown() ||
      !assumed_.insert(std::move(key)).second) {
    return;
  }
  assumptions_.push_back({condition, describe(graph_, node)});
  if (condition.relation() != Condition::Relation::Equal) {
    return;
  }
  const auto resolved = [&](Dim dim) {
    return symbolic::substitute(dim, [&](Dim symbol) { return resolve(symbol); });
  };
  const Dim left = resolved(condition.left());
  const Dim right = resolved(condition.right());
  check(!known(left != right), "it needs {}, which contradicts what is assumed already", condition);
  // A name that the user chose gives way only to a number.
  for (const auto& [symbol, value] : {std::pair{right, left}, {left, right}}) {
    if (is_symbol(symbol) && (value.is_concrete() || is_anonymous(symbol)) &&
        !mentions(value, symbol)) {
      settled_.emplace(symbol.expression(), value);
      refined_ = decltype(refined_)();
      return;
    }
  }
}

Dim Inference::resolve(Dim symbol) const {
  const auto found = settled_.find(symbol.expression());
  return found == settled_.end()
             ? symbol
             : symbolic::substitute(found->second, [&](Dim next) { return resolve(next); });
}

std::vector<Assumption> Inference::finish() {
  const auto replace = [&](Dim symbol) { return resolve(symbol); };
  for (const auto& [condition, node] : assumptions_) {
    const Condition settled(symbolic::substitute(condition.left(), replace), condition.relation(),
                            symbolic::substitute(condition.right(), replace));
    check(settled.decide().value_or(true), "{}: it needs {}, but other nodes make that {}", node,
          condition, settled);
  }
  return std::move(assumptions_);
}

}  // namespace primref
