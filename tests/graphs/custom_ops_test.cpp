#include "primref/custom_ops.hpp"

#include "primref/core/registry.hpp"
#include "primref/graph/alias_analysis.hpp"
#include "primref/graph/passes.hpp"
#include "primref/graph/shapes.hpp"
#include "primref/graph/text.hpp"
#include "primref/selection.hpp"
#include "tests/graphs/runs.hpp"
#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

using std::int64_t;

static_assert(lists_op("foofoo::bar.template,foo::another",
                       "foofoo::bar.template(Tensor x) -> ()"));
static_assert(lists_op("aten::mul,aten::add", "aten::add.Tensor"));
static_assert(!lists_op("aten::add.Scalar", "aten::add.Tensor"));
static_assert(!lists_op("foofoo::bar.template", "foo::bar.template"));
static_assert(!lists_op("aten::add", "aten::addmm"));
static_assert(!lists_op("", "aten::add"));

Tensor same(const Tensor& x) { return x; }

std::string schema_text(const Registration& registration) {
  return to_string(registration.op()->schema());
}

TEST(CustomOps, InfersASchema) {
  const auto function = [](const std::vector<std::optional<Tensor>>&, std::optional<double>,
                           const Ints& ints,
                           const std::vector<double>& reals) { return std::tuple(ints, reals); };
  const Registration op = register_ref("foo::bar.template", function);
  EXPECT_EQ(schema_text(op),
            "foo::bar.template(Tensor?[] _0, float? _1, int[] _2, float[] _3) -> (int[], float[])");
  EXPECT_EQ(to_string(call("foo::bar.template", {Values{Value()}, Value(), Ints{1, 2}, Ints{3}})),
            "[[1, 2], [3.0]]");
}

TEST(CustomOps, RefusesASchemaWhoseDefaultWouldMultiply) {
  EXPECT_TRUE(refuses([] { parse_schema("foo::bar(int[1000]?[1000][1000] x=5) -> ()"); },
                      "a list of fixed length cannot hold another"));
  const Schema schema = parse_schema("foo::bar(int[2][] x=[5]) -> ()");
  EXPECT_EQ(to_string(schema.arguments[0].default_value.value_or(Value())), "[[5, 5]]");
}

TEST(CustomOps, ChecksASchemaAgainstTheFunction) {
  const auto refused = [](const char* schema, const char* message) {
    return refuses([&] { std::ignore = register_ref(schema, same); }, message);
  };
  EXPECT_TRUE(refused("foo::a(int x) -> Tensor",
                      "argument 0 is int in the schema, but Tensor in the function"));
  EXPECT_TRUE(refused("foo::a(Tensor x, int y) -> Tensor",
                      "number of arguments is 2 in the schema, but 1"));
  EXPECT_TRUE(refused("foo::a(Tensor x) -> ()", "number of results is 0"));
  EXPECT_TRUE(refused("a(Tensor x) -> Tensor", "needs a namespace"));
  EXPECT_TRUE(refused("aten::neg(Tensor self) -> Tensor", "already registered"));
}

TEST(CustomOps, LastAsLongAsTheirHandles) {
  const Function twice(
      [](Arguments x) { return call("foo::scale", {call("foo::scale", {x[0]})}); });
  const auto captured = std::make_shared<int>();
  Graph graph;
  for (const int factor : {2, 3}) {
    const Registration op =
        register_ref("foo::scale", [factor, captured](const Tensor& x) { return x * factor; });
    EXPECT_TRUE(holds(twice({floats({1})}).tensor(), {factor * factor}));
    graph = parse_graph("graph(%x): %y = foo::scale(%x) return (%y)");
  }
  EXPECT_EQ(captured.use_count(), 1);
  EXPECT_TRUE(refuses([&] { twice({floats({1})}); }, "foo::scale has no reference"));
  EXPECT_TRUE(refuses([&] { replay(graph, Values{floats({1})}); }, "no longer registered"));
}

TEST(CustomOps, AreFoundByNameAndCalledOnAStack) {
  const Registration tensors =
      register_ref("foo::f.tensors", [](const Tensors& x) { return Tensors{x[1], x[0]}; });
  const Registration numbers =
      register_ref("foo::f.numbers(complex[] z, int n) -> (complex[], int)",
                   [](const std::vector<Scalar>& z, int64_t n) { return std::tuple(z, n + 1); });
  EXPECT_EQ(registered_ops().overloads("foo::f"), (std::vector{tensors.op(), numbers.op()}));
  EXPECT_TRUE(holds(
      call_overloaded("foo::f", {Tensors{floats({1}), floats({2})}}).list()[0].tensor(), {2}));

  Values stack = {"below", Values{Scalar::complex(1, 2)}, 4};
  call_on_stack(*numbers.op(), stack);
  EXPECT_EQ(to_string(stack), R"(["below", [1.0+2.0j], 5])");
  EXPECT_TRUE(refuses([&] { call_on_stack(*tensors.op(), stack); }, "must be Tensor[]"));
  EXPECT_EQ(stack.size(), 3);
}

TEST(CustomOps, ARefFusesDecomposesAndHasShapes) {
  const Registration op =
      register_ref("foo::f(Tensor x) -> Tensor", [](const Tensor& x) { return aten::exp(x) * x; });
  Explanation plan;
  Runtime::default_runtime().call(*op.op(), Values{floats({0, 1})}, plan);
  EXPECT_EQ(plan.steps.size(), 1);
  Graph graph = parse_graph("graph(%x : Float(N)): %y = foo::f(%x) return (%y)");
  infer_shapes(graph);
  EXPECT_EQ(to_string(graph.values[graph.outputs[0]].type), "Float(N)");
  EXPECT_NE(to_string(decompose(graph)).find("%y : Float(N) = prims::mul("), std::string::npos);
}

TEST(CustomOps, AKernelIsOneStepOfACachedPlan) {
  int traces = 0;
  const Registration op = register_kernel(
      "foo::step(Tensor(a!) count, Tensor x) -> (Tensor(a!), Tensor, Tensor)",
      [](const Tensor& count, const Tensor& x) {
        *count.data_as<float>() += 1;
        return std::tuple(count, x * count.item(), x);
      },
      [&](const Tensor& count, const Tensor& x) {
        ++traces;
        return std::tuple(count, x, x);
      });
  Runtime strict({.strict = true});
  for (Runtime* runtime : {&strict, &interpreter()}) {
    const Function function(
        [](Arguments x) -> Value {
          const Tensor before = x[0].tensor() * 10;
          const Values results = call("foo::step", {x[0], x[1].tensor() + 1}).list();
          return results[0].tensor() + results[1].tensor() + before;
        },
        *runtime);
    traces = 0;
    const Tensor count = floats({1});
    EXPECT_TRUE(holds(function({count, floats({0, 2})}).tensor(), {14, 18}));
    EXPECT_TRUE(holds(function({count, floats({0, 2})}).tensor(), {26, 32}));
    EXPECT_EQ(traces, 1);
    EXPECT_TRUE(holds(function({count, floats({})}).tensor(), {}));
    EXPECT_TRUE(holds(count, {4}));
  }
}

TEST(CustomOps, AKernelMustKeepToItsShapeRule) {
  const Registration op = register_kernel(
      "foo::f(Tensor x) -> Tensor", [](const Tensor&) { return floats({1}); }, same);
  EXPECT_TRUE(refuses([] { call("foo::f", {floats({1, 2})}); },
                      "foo::f: the kernel gave float32[1], but its shape rule float32[2]"));
}

TEST(CustomOps, AKernelWithoutAShapeRuleRunsBetweenPlans) {
  const Registration op = register_kernel("foo::clear_first", [](const Tensor& x) {
    *x.data_as<float>() = 0;
    return x.numel().value();
  });
  const Function function([](Arguments x) -> Value {
    const Tensor y = x[0].tensor() + 1;
    const Scalar count = call("foo::clear_first", {y}).scalar();
    return y * count;
  });
  EXPECT_TRUE(holds(function({floats({1, 2})}).tensor(), {0, 6}));
  EXPECT_TRUE(holds(function({floats({1, 4})}).tensor(), {0, 10}));
}

TEST(CustomOps, AnInferredSchemaIsTakenToWriteAndAliasEverything) {
  const auto first = [](const Tensor& x, const Tensor&) { return x; };
  const Registration inferred = register_kernel("foo::inferred", first);
  const Registration stated = register_kernel("foo::stated(Tensor x, Tensor y) -> Tensor", first);
  Graph graph = parse_graph(R"(
    graph(%x):
      %a = aten::neg(%x)
      %b = aten::neg(%x)
      %c = foo::stated(%a, %b)
      %d = foo::inferred(%a, %b)
      return (%x))");
  const AliasAnalysis aliases(graph);
  for (const ValueId input : graph.nodes[3].inputs) {
    EXPECT_TRUE(aliases.writes_to(graph.nodes[3], input));
    EXPECT_TRUE(aliases.may_alias(graph.nodes[3].outputs[0], input));
    EXPECT_FALSE(aliases.writes_to(graph.nodes[2], input));
    EXPECT_FALSE(aliases.may_alias(graph.nodes[2].outputs[0], input));
  }
  eliminate_dead_code(graph);
  ASSERT_EQ(graph.nodes.size(), 3);
  EXPECT_EQ(graph.nodes.back().op, inferred.op());
}

}  // namespace
}  // namespace primref::test
