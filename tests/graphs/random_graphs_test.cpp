// Each pass keeps the results and the input mutations of random graphs with views and in-place ops.

#include <gtest/gtest.h>

#include <algorithm>

#include "primref/graph/alias_analysis.hpp"
#include "primref/graph/passes.hpp"
#include "primref/graph/text.hpp"
#include "tests/graphs/runs.hpp"
#include "validate/cases/random.hpp"

namespace primref::test {
namespace {

constexpr int kGraphs = 150;
constexpr int kNodes = 14;

/// `{0}` is the result, and `{1}` and `{2}` are earlier values.
constexpr auto kStatements = std::to_array<std::string_view>({
    "{0} = aten::add({1}, {2})",
    "{0} = aten::mul({1}, 2)",
    "{0} = aten::neg({1})",
    "{0} = aten::sum({1}, [0], True)",
    "{0} = aten::clone({1})",
    "{0} = aten::full([4, 4], 3.0)",
    "{0}l = prim::ListConstruct({1}, {2})\n{0} = aten::maximum({1}, {2})\n{0}c = aten::cat({0}l)",
    "{0} = aten::t({1})",
    "{0} = aten::select({1}, 0, 1)",
    "{0} = aten::slice({1}, -1, 0, 4, 2)",
    "{0} = aten::reshape({1}, [2, -1])",
    "{0} = aten::unsqueeze({1}, 0)",
    "{0} = aten::diagonal({1})",
    "{0} = aten::contiguous({1})",
    "{0} = aten::expand({1}, [4, 4])",
    "{0} = aten::unfold({1}, 0, 2, 2)",
    "{0}l = aten::chunk({1}, 2)\n{0}, {0}b = prim::ListUnpack({0}l)",
    "{0} = aten::add_({1}, {2})",
    "{0} = aten::mul_({1}, 2)",
    "{0} = aten::neg_({1})",
    "{0} = aten::copy_({1}, {2})",
    "{0} = aten::fill_({1}, 5)",
    "{0} = aten::t_({1})",
    "{0}i = aten::arange(1, 2)\n{0} = aten::index_fill_({1}, 0, {0}i, 7)",
    "{0} = aten::sub.out({1}, 1, 1, {2})",
});

Values inputs() {
  std::vector<Scalar> counted;
  for (int i = 0; i < 16; ++i) {
    counted.emplace_back(i - 5);
  }
  const Tensor x = Tensor::of(DType::Float32, {4, 4}, counted);
  std::ranges::reverse(counted);
  return {x, Tensor::of(DType::Float32, {4, 4}, counted)};
}

/// Adds random statements, and keeps those that run.
Graph random_graph(std::uint64_t seed) {
  validate::Random random(seed);
  std::string text = "graph(%v0 : Float(4, 4), %v1 : Float(4, 4)):\n";
  int count = 2;
  const auto earlier = [&] {
    return "%v" +
           to_string(random.between(random.one_in(2) ? 0 : std::max(count - 3, 0), count - 1));
  };
  std::array<std::string, 2> operands;
  std::string_view statement;
  while (count < kNodes) {
    if (statement.empty() || !random.one_in(5)) {  // A repeat is a common subexpression.
      statement = kStatements[random.between(0, kStatements.size() - 1)];
      operands = {earlier(), earlier()};
    }
    const std::string longer =
        text + format_message(statement, {"%v" + to_string(count), operands[0], operands[1]}) +
        "\n";
    try {
      const Graph trial = parse_graph(longer + "return ()");
      const Function run([&](Arguments x) { return replay(trial, x); }, interpreter());
      run(inputs());
      text = longer;
      ++count;
    } catch (const Error&) {
      statement = {};
    }
  }
  return parse_graph(text + "return (" + earlier() + ", " + earlier() + ", " + earlier() + ")");
}

Graph changed(Graph graph, void (*pass)(Graph&)) {
  pass(graph);
  return graph;
}

Graph on_symbols(Graph graph) {
  for (const ValueId input : graph.inputs) {
    graph.values[input].type.sizes = Shape(2, Dim::symbol("N"));
  }
  return graph;
}

/// Whether all that `graph` writes, it writes by copies at its end.
bool is_functional(const Graph& graph) {
  const AliasAnalysis aliases(graph);
  const auto writes = [&](const Graph::Node& node) { return !aliases.written_by(node).empty(); };
  return std::ranges::all_of(graph.nodes, [&](const Graph::Node& node) {
    return !writes(node) ||
           (node.op->name() == "aten::copy_" && aliases.is_external(node.inputs[0]));
  });
}

TEST(RandomGraphs, EachPassKeepsResultsAndInputMutations) {
  const ContextScope scope(interpreter());
  int functional = 0;
  for (int seed = 0; seed < kGraphs; ++seed) {
    const Graph graph = random_graph(seed);
    const Values expected = outcome(graph, inputs());
    const Graph pure = remove_mutation(graph);
    functional += is_functional(pure) ? 1 : 0;
    const std::vector<std::pair<const char*, Graph>> results = {
        {"text", parse_graph(to_string(graph, Literals::Nodes))},
        {"prims", decompose(graph)},
        {"prims on symbols", decompose(on_symbols(graph))},
        {"keeping", decompose(graph, ops_named({"add", "t_", "select"}))},
        {"core", decompose_to_core_aten(graph)},
        {"mutation", pure},
        {"mutation on symbols", remove_mutation(on_symbols(graph))},
        {"constants", changed(graph, propagate_constants)},
        {"subexpressions", changed(graph, eliminate_common_subexpressions)},
        {"subexpressions of prims", changed(decompose(graph), eliminate_common_subexpressions)},
        {"dead code", changed(graph, eliminate_dead_code)},
    };
    for (const auto& [name, result] : results) {
      std::string fault;
      try {
        // A second run shows any write to a constant.
        fault = difference(outcome(result, inputs()), expected) +
                difference(outcome(result, inputs()), expected);
      } catch (const Error& error) {
        fault = error.what();
      }
      ASSERT_EQ(fault, "") << name << "\n" << to_string(graph) << to_string(result);
    }
  }
  // The others change the layout of an input, or resize an `out` argument.
  EXPECT_GT(functional, kGraphs / 2);
}

}  // namespace
}  // namespace primref::test
