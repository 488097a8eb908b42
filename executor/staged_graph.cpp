#include "executor/staged_graph.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "decomp/graph/liveness.hpp"

namespace primref {
namespace {

using Nodes = std::span<const Graph::Node>;

/// For each node, whether it looks at data. A wrong answer costs time, and changes no result.
std::vector<bool> reading_nodes(const Graph& graph) {
  std::set<std::string> seen;
  // Export names the sizes that come from data u0, u1, ...
  const auto has_new_size = [&](ValueId id) {
    bool found = false;
    for (const Dim size : graph.values[id].type.sizes.value_or(Shape())) {
      found |= !size.is_concrete() && to_string(size).starts_with('u') &&
               seen.insert(to_string(size)).second;
    }
    return found;
  };
  const auto any_is = [&](const std::vector<ValueId>& ids, Value::Kind kind) {
    return std::ranges::any_of(ids, [&](ValueId id) { return graph.values[id].type.kind == kind; });
  };
  std::vector<bool> reads;
  for (const Graph::Node& node : graph.nodes) {
    const bool takes_a_number_out =
        node.op != nullptr && !node.op->name().starts_with("aten::sym_") &&
        any_is(node.inputs, Value::Kind::Tensor) && any_is(node.outputs, Value::Kind::Scalar);
    reads.push_back(std::ranges::count_if(node.outputs, has_new_size) > 0 || takes_a_number_out ||
                    node.kind == Graph::Node::Kind::If);
  }
  return reads;
}

/// `nodes` as a graph of their own. What they use from outside is added to `inputs`, unless it is
/// `frozen`, when it becomes a constant.
Graph extract(Nodes nodes, const Values& frozen, const std::vector<ValueId>& outputs,
              std::vector<ValueId>& inputs) {
  Graph part;
  std::unordered_map<ValueId, ValueId> renamed;
  const auto rename = [&](ValueId id) { return renamed[id] = part.add_value(to_string(id)); };
  for (Graph::Node node : nodes) {
    for (ValueId& id : node.inputs) {
      if (!renamed.contains(id) && frozen[id].is_none()) {
        inputs.push_back(id);
        part.inputs.push_back(rename(id));
      } else if (!renamed.contains(id)) {
        part.nodes.push_back(
            {.kind = Graph::Node::Kind::Constant, .constant = frozen[id], .outputs = {rename(id)}});
      }
      id = renamed[id];
    }
    std::ranges::transform(node.outputs, node.outputs.begin(), rename);
    part.nodes.push_back(std::move(node));
  }
  for (const ValueId id : outputs) {
    part.outputs.push_back(renamed[id]);
  }
  return part;
}

Values pick(const Values& values, std::span<const ValueId> ids) {
  Values picked;
  picked.reserve(ids.size());
  for (const ValueId id : ids) {
    picked.push_back(values[id]);
  }
  return picked;
}

}  // namespace

bool StagedGraph::is_needed_for(const Graph& graph) {
  return std::ranges::contains(reading_nodes(graph), true);
}

StagedGraph::StagedGraph(const Graph& graph, const Values& frozen, Runtime& runtime)
    : value_count_(graph.values.size()), inputs_(graph.inputs), outputs_(graph.outputs) {
  check(frozen.size() == inputs_.size(), "a graph takes {} inputs, but gets {}", inputs_.size(),
        frozen.size());
  Values known(value_count_);
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    known[inputs_[i]] = frozen[i];
  }
  const std::vector<bool> reads = reading_nodes(graph);
  const std::vector<std::size_t> last_use = last_uses(graph);
  for (std::size_t first = 0, end = 1; first < graph.nodes.size(); first = end++) {
    while (end < graph.nodes.size() && !reads[first] && !reads[end]) {
      ++end;
    }
    const Nodes nodes = Nodes(graph.nodes).subspan(first, end - first);
    const auto is_live = [&](ValueId id) { return last_use[id] >= end; };
    Stage& stage = stages_.emplace_back();
    if (const Graph::Node& choice = nodes.front(); choice.kind == Graph::Node::Kind::If) {
      stage.inputs = choice.inputs;
      stage.outputs = choice.outputs;
      for (const Graph& branch : choice.branches) {
        stage.branches.emplace_back(branch, pick(known, std::span(choice.inputs).subspan(1)),
                                    runtime);
      }
    } else {
      for (const Graph::Node& node : nodes) {
        std::ranges::copy_if(node.outputs, std::back_inserter(stage.outputs), is_live);
      }
      const Graph part = extract(nodes, known, stage.outputs, stage.inputs);
      stage.function.emplace([part](Arguments inputs) { return replay(part, inputs); }, runtime);
    }
    std::ranges::remove_copy_if(stage.inputs, std::back_inserter(stage.released), is_live);
  }
}

Values StagedGraph::run(Arguments inputs, Explanation* explanation) const {
  Values values(value_count_);
  const auto assign = [&](const std::vector<ValueId>& ids, Arguments given) {
    check(given.size() == ids.size(), "expected {} values, but got {}", ids.size(), given.size());
    for (std::size_t i = 0; i < ids.size(); ++i) {
      values[ids[i]] = given[i];
    }
  };
  assign(inputs_, inputs);
  for (const Stage& stage : stages_) {
    assign(stage.outputs, run(stage, pick(values, stage.inputs), explanation));
    for (const ValueId id : stage.released) {
      values[id] = {};
    }
  }
  return pick(values, outputs_);
}

Values StagedGraph::run(const Stage& stage, const Values& inputs, Explanation* explanation) {
  if (!stage.function) {
    const bool holds = read(inputs.front().to<Tensor>()).item().to_bool();
    return stage.branches.at(holds ? 0 : 1).run(Arguments(inputs).subspan(1), explanation);
  }
  if (explanation == nullptr) {
    return (*stage.function)(inputs).list();
  }
  Explanation part;
  const Value outputs = (*stage.function)(inputs, part);
  explanation->append(part);
  return outputs.list();
}

}  // namespace primref
