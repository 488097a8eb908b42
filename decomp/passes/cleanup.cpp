// Dead code, common subexpressions and constant propagation.

#include <range/v3/view/zip.hpp>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "decomp/analysis/abstract_context.hpp"
#include "decomp/analysis/facts.hpp"
#include "primref/graph/alias_analysis.hpp"
#include "primref/graph/passes.hpp"
#include "prims/prim.hpp"

namespace primref {
namespace {

/// A constant is not folded into more elements than this, or than its inputs have.
constexpr std::int64_t kMaxFoldedElements = 1 << 20;

/// Whether running `node` may matter for more than its results and what it writes.
bool has_hidden_effects(const Graph::Node& node) {
  if (node.kind != NodeKind::Call) {
    return std::ranges::any_of(node.branches, [](const Graph& block) {
      return std::ranges::any_of(block.nodes, has_hidden_effects);
    });
  }
  const Operator* op = node.op;
  if (op->has_inferred_schema || (node.outputs.empty() && !op->schema().is_mutating()) ||
      op->primitive == static_cast<std::size_t>(Prim::RandomKey)) {
    return true;
  }
  for (; op != nullptr; op = op->functional) {
    if (op->determinism == Determinism::Random) {
      return true;
    }
  }
  return false;
}

/// Whether another run of `node` on the same data can stand in for it.
bool is_pure(const Graph::Node& node, const AliasAnalysis& aliases) {
  return node.kind != NodeKind::If && !has_hidden_effects(node) &&
         aliases.written_by(node).empty() &&
         std::ranges::none_of(node.outputs, [&](ValueId id) { return aliases.is_written(id); });
}

/// Marks on the locations of alias analysis.
class LocationSet {
 public:
  LocationSet(const Graph& graph, const AliasAnalysis& aliases)
      : aliases_(aliases), marked_(graph.values.size()) {}

  void add(const ValueIds& values) {
    for (const ValueId value : values) {
      for (const auto location : aliases_.locations(value)) {
        marked_[location] = true;
      }
    }
  }

  bool meets(const AliasAnalysis::Locations& locations) const {
    return std::ranges::any_of(locations, [&](auto location) { return marked_[location]; });
  }

  bool meets_any_of(const ValueIds& values) const {
    return std::ranges::any_of(values, [&](ValueId id) { return meets(aliases_.locations(id)); });
  }

 private:
  const AliasAnalysis& aliases_;
  std::vector<bool> marked_;
};

/// Drops the nodes that are not `kept`, and the values that no node gives any more.
void compact(Graph& graph, const std::vector<bool>& kept) {
  Graph result;
  ValueIds renumbered(graph.values.size());
  const auto define = [&](ValueIds ids) {
    for (ValueId& id : ids) {
      result.values.push_back(std::move(graph.values[id]));
      id = renumbered[id] = static_cast<ValueId>(result.values.size() - 1);
    }
    return ids;
  };
  const auto use = [&](ValueIds ids) {
    std::ranges::transform(ids, ids.begin(), [&](ValueId id) { return renumbered[id]; });
    return ids;
  };
  result.inputs = define(graph.inputs);
  for (std::size_t position = 0; position < graph.nodes.size(); ++position) {
    if (kept[position]) {
      Graph::Node& node = result.nodes.emplace_back(std::move(graph.nodes[position]));
      node.inputs = use(std::move(node.inputs));
      node.outputs = define(std::move(node.outputs));
    }
  }
  result.outputs = use(graph.outputs);
  graph = std::move(result);
}

std::int64_t count_elements(Arguments values) {
  std::int64_t count = 0;
  for (const Tensor& tensor : tensors_in(values)) {
    count += tensor.numel().value();
  }
  return count;
}

/// Empty if the results are too large, or if the node fails: it must then fail when the graph runs.
std::optional<Values> try_folding(const Graph::Node& node, const Values& inputs) {
  try {
    if (node.kind == NodeKind::Call) {
      AbstractContext shapes_only(Context::current());
      const ContextScope scope(shapes_only);
      if (count_elements(evaluate(node, inputs)) >
          std::max(kMaxFoldedElements, count_elements(inputs))) {
        return std::nullopt;
      }
    }
    Values results = evaluate(node, inputs);
    return results.size() == node.outputs.size() ? std::optional(results) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

void eliminate_dead_code(Graph& graph) {
  const AliasAnalysis aliases(graph);
  std::vector<bool> is_used(graph.values.size());
  LocationSet observed(graph, aliases);
  const auto use = [&](const ValueIds& ids) {
    observed.add(ids);
    for (const ValueId id : ids) {
      is_used[id] = true;
    }
  };
  use(graph.outputs);
  for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
    if (aliases.is_external(id)) {
      observed.add({id});
    }
  }
  std::vector<bool> kept(graph.nodes.size());
  for (std::size_t position = graph.nodes.size(); position-- > 0;) {
    const Graph::Node& node = graph.nodes[position];
    kept[position] = std::ranges::any_of(node.outputs, [&](ValueId id) { return is_used[id]; }) ||
                     has_hidden_effects(node) || observed.meets(aliases.written_by(node));
    if (kept[position]) {
      use(node.inputs);
    }
  }
  compact(graph, kept);
}

void eliminate_common_subexpressions(Graph& graph) {
  const AliasAnalysis aliases(graph);
  LocationSet returned(graph, aliases);
  returned.add(graph.outputs);
  std::vector<std::int64_t> writes(graph.values.size());
  ValueIds replacement(graph.values.size());
  std::iota(replacement.begin(), replacement.end(), 0);
  std::unordered_map<std::string, const Graph::Node*> seen;
  std::vector<bool> kept(graph.nodes.size(), true);
  FactPool constants;

  for (std::size_t position = 0; position < graph.nodes.size(); ++position) {
    Graph::Node& node = graph.nodes[position];
    std::string key = {static_cast<char>(node.kind)};
    append_key(key, node.op);
    append_key(key, constants.of(node.constant));
    for (const auto location : aliases.written_by(node)) {
      ++writes[location];
    }
    for (ValueId& input : node.inputs) {
      append_key(key, input = replacement[input]);
      for (const auto location : aliases.locations(input)) {
        append_key(key, writes[location]);
      }
    }
    // A list of tensors is the same list whatever is written to them.
    if ((!is_construct(node) && !is_pure(node, aliases)) ||
        !tensors_in({&node.constant, 1}).empty()) {
      continue;
    }
    const Graph::Node& first = *seen.try_emplace(std::move(key), &node).first->second;
    // The caller may write to one result, and must not see another change.
    if (&first != &node && first.outputs.size() == node.outputs.size() &&
        (is_construct(node) || !returned.meets_any_of(node.outputs) ||
         !returned.meets_any_of(first.outputs))) {
      if (returned.meets_any_of(node.outputs)) {
        returned.add(first.outputs);
      }
      for (const auto [repeated, original] : ranges::views::zip(node.outputs, first.outputs)) {
        replacement[repeated] = original;
      }
      kept[position] = false;
    }
  }
  for (ValueId& output : graph.outputs) {
    output = replacement[output];
  }
  compact(graph, kept);
}

void propagate_constants(Graph& graph) {
  const AliasAnalysis aliases(graph);
  // Each run must return tensors of its own.
  LocationSet returned(graph, aliases);
  returned.add(graph.outputs);
  std::vector<std::optional<Value>> constants(graph.values.size());
  const auto is_constant = [&](ValueId id) { return constants[id] && !aliases.is_written(id); };
  std::vector<Graph::Node> nodes;

  for (const Graph::Node& node : graph.nodes) {
    std::optional<Values> results;
    if (std::ranges::all_of(node.inputs, is_constant) && is_pure(node, aliases) &&
        (node.kind != NodeKind::Call || !returned.meets_any_of(node.outputs))) {
      Values inputs;
      for (const ValueId input : node.inputs) {
        inputs.push_back(*constants[input]);
      }
      results = try_folding(node, inputs);
    }
    const auto is_list_of_tensors = [](const Value& x) {
      return x.is_list() && !tensors_in(x.list()).empty();
    };
    // The text form has no constant for a list of tensors.
    const bool is_folded = results && std::ranges::none_of(*results, is_list_of_tensors);
    for (std::size_t i = 0; results && i < results->size(); ++i) {
      constants[node.outputs[i]] = (*results)[i];
      if (is_folded) {
        nodes.push_back(
            {.kind = NodeKind::Constant, .constant = (*results)[i], .outputs = {node.outputs[i]}});
      }
    }
    if (!is_folded) {
      nodes.push_back(node);
    }
  }
  graph.nodes = std::move(nodes);
}

}  // namespace primref
