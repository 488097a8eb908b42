#include <algorithm>
#include <array>
#include <numeric>

#include "decomp/passes/rewriter.hpp"
#include "primref/core/op.hpp"
#include "primref/core/registry.hpp"

namespace primref {
namespace {

using Chosen = std::function<bool(const Graph::Node&, const AliasAnalysis&)>;

/// Ops whose result tells the strides of their argument.
constexpr auto kStrideReaders = std::to_array<std::string_view>(
    {"aten::as_strided", "aten::as_strided_", "aten::as_strided_copy", "aten::as_strided_scatter",
     "aten::is_contiguous", "aten::stride", "aten::sym_is_contiguous", "aten::sym_stride",
     "aten::view_as_complex"});
/// Ops that give a view for some strides, and a copy or an error for others.
constexpr auto kViewsByStrides = std::to_array<std::string_view>(
    {"aten::_unsafe_view", "aten::contiguous", "aten::flatten", "aten::ravel", "aten::reshape",
     "aten::reshape_as", "aten::to", "aten::unflatten", "aten::view", "aten::view_as"});

bool is_among(std::span<const std::string_view> names, const Graph::Node& node) {
  return node.op != nullptr && std::ranges::contains(names, node.op->schema().name);
}

/// With symbolic sizes the refs cannot follow eager's strides. So it matters where those show.
class StrideUses {
 public:
  StrideUses(const Graph& graph, const AliasAnalysis& aliases)
      : aliases_(aliases), shows_(graph.values.size()) {
    for (const Graph::Node& node : graph.nodes) {
      if (is_among(kStrideReaders, node) ||
          (is_among(kViewsByStrides, node) && aliases.is_written(node.inputs.front()))) {
        for (const auto location : aliases.locations(node.inputs.front())) {
          shows_[location] = true;
        }
      }
    }
  }

  /// Whether the strides of a result of `node` may change what the graph computes.
  bool matter_for(const Graph::Node& node) const {
    return is_among(kStrideReaders, node) || std::ranges::any_of(node.outputs, [&](ValueId output) {
             return std::ranges::any_of(aliases_.locations(output),
                                        [&](auto location) { return shows_[location]; });
           });
  }

 private:
  const AliasAnalysis& aliases_;
  std::vector<bool> shows_;
};

/// Runs the ref of `node`. A view of a tensor that nothing writes may as well be one of a copy, and
/// a copy is sure to allow the view.
Values call_reference(const Graph::Node& node, Arguments inputs, bool has_concrete_layouts) {
  const std::string& name = node.op->name();
  if (has_concrete_layouts ||
      (name != "aten::view" && name != "aten::view_as" && name != "aten::_unsafe_view")) {
    return evaluate(node, inputs);
  }
  Values copied(inputs.begin(), inputs.end());
  copied.front() = call("prims::convert", {inputs.front(), inputs.front().tensor().dtype()});
  return evaluate(node, copied);
}

/// Whether `node` is a view prim that shows just what its argument does.
bool is_idle_view(const Graph& graph, const Graph::Node& node) {
  const PrimInfo* info = node.op != nullptr ? prim_info(*node.op) : nullptr;
  if (info == nullptr || info->group != PrimGroup::View || info->prim == Prim::AsStrided ||
      info->prim == Prim::Slice) {
    return false;
  }
  const ValueType& before = graph.values[node.inputs.front()].type;
  const ValueType& after = graph.values[node.outputs.front()].type;
  return before.dtype == after.dtype && before.strides && after.strides &&
         known_equal(*before.sizes, *after.sizes) && known_equal(*before.strides, *after.strides);
}

/// Refs are written for the general case, and often make such views. Those that `source` names
/// stay, and all do if an op is left that might change a layout.
void skip_idle_views(Graph& graph, const Graph& source) {
  std::unordered_set<std::string_view> named;
  for (const Graph::Variable& value : source.values) {
    named.insert(value.name);
  }
  const auto is_mutating_op = [](const Graph::Node& node) {
    return node.op != nullptr ? !node.op->primitive && node.op->schema().is_mutating()
                              : !node.branches.empty();
  };
  if (std::ranges::any_of(graph.nodes, is_mutating_op)) {
    return;
  }
  ValueIds replacement(graph.values.size());
  std::iota(replacement.begin(), replacement.end(), 0);
  for (Graph::Node& node : graph.nodes) {
    for (ValueId& input : node.inputs) {
      input = replacement[input];
    }
    if (is_idle_view(graph, node) && !named.contains(graph.values[node.outputs.front()].name)) {
      replacement[node.outputs.front()] = node.inputs.front();
    }
  }
  eliminate_dead_code(graph);
}

}  // namespace

OpFilter ops_named(const std::vector<std::string>& names) {
  const Registry& registry = Context::current().registry();
  std::unordered_set<const Operator*> ops;
  for (const std::string& given : names) {
    const std::string name = given.contains("::") ? given : "aten::" + given;
    std::vector<const Operator*> found = registry.overloads(name);
    if (const Operator* op = registry.find(name)) {
      found.push_back(op);
    }
    check(!found.empty(), "there is no op {}", name);
    ops.insert(found.begin(), found.end());
  }
  return [ops = std::move(ops)](const Operator& op) { return ops.contains(&op); };
}

Graph decompose_nodes(const Graph& graph, const OpFilter& keep, const Chosen& chosen) {
  Rewriter rewriter(graph, keep);
  const StrideUses strides(rewriter.source(), rewriter.aliases());
  rewriter.for_each_node([&](const Graph::Node& node) {
    const bool is_concrete = rewriter.has_concrete_layouts();
    if (node.kind == NodeKind::Call && !node.op->primitive && !node.op->kernel &&
        !(keep && keep(*node.op)) && chosen(node, rewriter.aliases()) &&
        (is_concrete || !strides.matter_for(node)) &&
        rewriter.try_replace(
            node, [&](Arguments inputs) { return call_reference(node, inputs, is_concrete); })) {
      return;
    }
    std::vector<Graph> blocks;
    for (const Graph& block : node.branches) {
      blocks.push_back(is_concrete ? decompose_nodes(block, keep, chosen) : block);
    }
    rewriter.copy(node, std::move(blocks));
  });
  return std::move(rewriter).finish();
}

Graph decompose(const Graph& graph, const OpFilter& keep) {
  Graph result =
      decompose_nodes(graph, keep, [](const Graph::Node&, const AliasAnalysis&) { return true; });
  skip_idle_views(result, graph);
  return result;
}

Graph decompose(const std::function<Value(Arguments)>& body, const Values& examples,
                const OpFilter& keep) {
  Recorder recorder(Context::current(), [](const Operator&) { return true; });
  Values arguments;
  for (const Value& example : examples) {
    arguments.push_back(map_tensors(example, [&](const Tensor& x) {
      Tensor input = Tensor::abstract(x.dtype(), x.sizes(), x.strides());
      Graph& graph = recorder.graph;
      graph.inputs.push_back(
          graph.add_value("x" + std::to_string(graph.inputs.size()), type_of(input)));
      recorder.bind(input, graph.inputs.back());
      return input;
    }));
  }
  {
    const ContextScope scope(recorder);
    const Value result = body(arguments);
    for (const Value& output :
         result.is_list() ? result.list() : Values(!result.is_none(), result)) {
      const ValueId id = recorder.id_of(output);
      recorder.graph.outputs.push_back(id);
    }
  }
  return decompose(std::move(recorder).finish({}), keep);
}

}  // namespace primref
