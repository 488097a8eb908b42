#include "decomp/graph/liveness.hpp"
#include "primref/core/context.hpp"
#include "primref/graph.hpp"

namespace primref {
namespace {

Values call_node(const Operator& op, Arguments inputs) {
  Values arguments;
  try {
    arguments = bind_arguments(op.schema(), inputs);
  } catch (const Error& error) {
    throw error.within(op.name());
  }
  const Value result = Context::current().call(op, arguments);
  const std::size_t count = op.schema().returns.size();
  return count > 1 ? result.list() : Values(count, result);
}

}  // namespace

std::vector<std::size_t> last_uses(const Graph& graph) {
  std::vector<std::size_t> last(graph.values.size(), 0);
  for (std::size_t position = 0; position < graph.nodes.size(); ++position) {
    for (const ValueId input : graph.nodes[position].inputs) {
      last[input] = position;
    }
  }
  for (const ValueId output : graph.outputs) {
    last[output] = graph.nodes.size();
  }
  return last;
}

ValueId Graph::add_value(std::string name, ValueType type) {
  constexpr std::size_t kMaxValues = 1 << 22;
  check(values.size() < kMaxValues, "the graph has more than the limit of {} values", kMaxValues);
  values.push_back({std::move(name), std::move(type)});
  return static_cast<ValueId>(values.size() - 1);
}

Values evaluate(const Graph::Node& node, Arguments inputs) {
  switch (node.kind) {
    case Graph::Node::Kind::Call:
      return call_node(*node.op, inputs);
    case Graph::Node::Kind::Constant:
      return Values(1, node.constant);
    case Graph::Node::Kind::ListConstruct:
    case Graph::Node::Kind::TupleConstruct:
      return Values(1, Values(inputs.begin(), inputs.end()));
    case Graph::Node::Kind::If: {
      const bool holds = read(inputs.front().to<Tensor>()).item().to_bool();
      return replay(node.branches.at(holds ? 0 : 1), inputs.subspan(1));
    }
    default:
      return inputs.front().list();
  }
}

Values replay(const Graph& graph, Arguments inputs) {
  check(inputs.size() == graph.inputs.size(), "the graph takes {} inputs, but got {}",
        graph.inputs.size(), inputs.size());
  Values values(graph.values.size());
  const auto assign = [&](const std::vector<ValueId>& ids, Arguments given) {
    check(given.size() == ids.size(), "expected {} values, but got {}", ids.size(), given.size());
    for (std::size_t i = 0; i < ids.size(); ++i) {
      values[ids[i]] = given[i];
    }
  };
  const auto collect = [&](const std::vector<ValueId>& ids) {
    Values collected;
    collected.reserve(ids.size());
    for (const ValueId id : ids) {
      collected.push_back(values[id]);
    }
    return collected;
  };

  const std::vector<std::size_t> last_use = last_uses(graph);
  assign(graph.inputs, inputs);
  for (std::size_t position = 0; position < graph.nodes.size(); ++position) {
    const Graph::Node& node = graph.nodes[position];
    assign(node.outputs, evaluate(node, collect(node.inputs)));
    for (const ValueId input : node.inputs) {
      if (last_use[input] == position) {
        values[input] = {};  // A tensor that no handle reaches need not be kept, or even computed.
      }
    }
  }
  return collect(graph.outputs);
}

}  // namespace primref
