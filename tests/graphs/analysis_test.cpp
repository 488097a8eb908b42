#include <algorithm>

#include "core/expression.hpp"
#include "primref/graph/alias_analysis.hpp"
#include "primref/graph/shapes.hpp"
#include "primref/graph/text.hpp"
#include "tests/support/expectations.hpp"
#include "validate/cases/random.hpp"

namespace primref::test {
namespace {

/// The type of `%r`, and then what is assumed.
std::string inferred(const std::string& inputs, const std::string& nodes) {
  Graph graph = parse_graph("graph(" + inputs + "):\n" + nodes + "\nreturn (%r)");
  std::string assumed;
  for (const Assumption& assumption : infer_shapes(graph)) {
    assumed += " if " + to_string(assumption.condition);
  }
  return to_string(graph.values[graph.outputs.front()].type) + assumed;
}

std::string call_on(const std::vector<std::string>& types, const std::string& call) {
  std::string inputs;
  for (std::size_t i = 0; i < types.size(); ++i) {
    inputs +=
        (i == 0 ? "%" : ", %") + std::string(1, static_cast<char>('a' + i)) + " : " + types[i];
  }
  return inferred(inputs, "%r = aten::" + call);
}

TEST(Shapes, MeanOverNegativeDims) {
  EXPECT_EQ(call_on({"Float(B, 4, C)"}, "mean(%a, [-1, -3], True)"), "Float(1, 4, 1)");
  EXPECT_EQ(call_on({"Float(B, 4, *)"}, "mean(%a, [-2])"), "Float(B, *)");
}

TEST(Shapes, AddmmBroadcastsItsBias) {
  EXPECT_EQ(call_on({"Float(1)", "Float(M, K)", "Float(K, N)"}, "addmm(%a, %b, %c)"),
            "Float(M, N)");
  EXPECT_TRUE(
      refuses([] { call_on({"Float(3)", "Float(M, K)", "Float(K, 4)"}, "addmm(%a, %b, %c)"); },
              "%r = aten::addmm: "));
}

TEST(Shapes, MatmulOfEveryRankPairing) {
  const std::vector<std::string> left = {"Float(K)", "Float(M, K)", "Float(B, M, K)"};
  const std::vector<std::string> right = {"Float(K)", "Float(K, N)", "Float(A, 1, K, N)"};
  const std::vector<std::string> products = {"",           "N",    "A, 1, N", "M",         "M, N",
                                             "A, 1, M, N", "B, M", "B, M, N", "A, B, M, N"};
  for (std::size_t i = 0; i < products.size(); ++i) {
    EXPECT_EQ(call_on({left[i / 3], right[i % 3]}, "matmul(%a, %b)"), "Float(" + products[i] + ")");
  }
}

TEST(Shapes, SliceBounds) {
  const auto sliced = [](const std::string& size, const std::string& bounds) {
    return call_on({"Float(" + size + ")"}, "slice(%a, 0, " + bounds + ")");
  };
  EXPECT_EQ(sliced("N", "None, None"), "Float(N)");
  EXPECT_EQ(sliced("2*N", "0, 9223372036854775807"), "Float(2*N)");
  EXPECT_EQ(sliced("N", "-9223372036854775808, 9223372036854775807"), "Float(N)");
  EXPECT_EQ(sliced("N", "None, 5"), "Float(min(N, 5))");
  EXPECT_EQ(sliced("N", "None, -1"), "Float(max(N - 1, 0))");
  EXPECT_EQ(sliced("N", "None, None, 2"), "Float(((N + 1)//2))");
  EXPECT_EQ(sliced("10", "-3, 99, 2"), "Float(2)");
  EXPECT_EQ(sliced("10", "7, 2"), "Float(0)");
}

TEST(Shapes, SelectAndIndexSelect) {
  EXPECT_EQ(call_on({"Float(3, N)"}, "select(%a, 0, -3)"), "Float(N)");
  EXPECT_EQ(call_on({"Float(3, N)"}, "select(%a, -1, 2)"), "Float(3) if 2 < N");
  EXPECT_TRUE(refuses([] { call_on({"Float(3, N)"}, "select(%a, 0, 3)"); }, "out of range"));
  EXPECT_EQ(call_on({"Float(3, N)", "Long()"}, "index_select(%a, 0, %b)"), "Float(1, N)");
}

TEST(Shapes, EitherOfTwoSymbolsMayBeOne) {
  EXPECT_EQ(call_on({"Float(A)", "Float(B)"}, "add(%a, %b)"),
            "Float(broadcast(A, B)) if broadcast(B, A) == broadcast(A, B)");
  EXPECT_EQ(call_on({"Float(A)", "Float(5)"}, "add(%a, %b)"), "Float(5) if broadcast(A, 5) == 5");
  EXPECT_EQ(call_on({"Float(*)"}, "add(%a, %a)"), "Float(*)");
}

TEST(Shapes, UnknownRankAndDType) {
  EXPECT_EQ(call_on({"FloatTensor"}, "relu(%a)"), "FloatTensor");
  EXPECT_EQ(call_on({"FloatTensor"}, "sum(%a)"), "Float()");
  EXPECT_EQ(call_on({"Tensor", "Float(3, 4)"}, "mm(%a, %b)"), "Tensor(*, 4)");
  EXPECT_EQ(call_on({"FloatTensor"}, "flatten(%a, 0, 6)"), "Tensor");
  EXPECT_EQ(call_on({"Float(N, 3)"}, "squeeze(%a)"), "FloatTensor");
}

TEST(Shapes, DataGivesAFreshSymbolEachTime) {
  EXPECT_EQ(inferred("%x : Float(N, 3)", R"(
              %a = aten::nonzero(%x)
              %b = aten::nonzero(%x)
              %list = prim::ListConstruct(%a, %b)
              %r = aten::cat(%list))"),
            "Long(u0 + u1, 2)");
}

TEST(Shapes, FollowsSizesThroughTensorsAsTracingWritesThem) {
  EXPECT_EQ(inferred("%x : Float(B, 6)", R"(
              %n = aten::size(%x, 0)
              %t = prim::NumToTensor(%n)
              %two : Long() = prim::Constant[value={2}]()
              %twice = aten::mul(%t, %two)
              %m = aten::Int(%twice)
              %sizes = prim::ListConstruct(%m, 3)
              %r = aten::view(%x, %sizes))"),
            "Float(2*B, 3)");
}

TEST(Shapes, FollowsAChangeOfLayout) {
  EXPECT_EQ(
      inferred("%x : Float(A, B)", "%y = aten::relu_(%x)\n%z = aten::t_(%y)\n%r = aten::neg(%x)"),
      "Float(B, A)");
}

TEST(Shapes, NamesTheNodeThatContradictsAnAssumption) {
  EXPECT_TRUE(refuses(
      [] {
        inferred("%x : Float(2, K), %v : Float(4, 3), %w : Float(5, 3)",
                 "%y = aten::mm(%x, %v)\n%r = aten::mm(%x, %w)");
      },
      "%r = aten::mm: "));
}

/// A random expression of `x` and `y`. The choices do not depend on those.
Dim expression(validate::Random& random, Dim x, Dim y, int depth) {
  if (depth == 0) {
    return random.among<Dim>({x, y, x, 1, random.between(-4, 6)});
  }
  const Dim a = expression(random, x, y, depth - 1);
  const Dim b = expression(random, x, y, static_cast<int>(random.between(0, depth - 1)));
  return random.among<Dim>({a + b, a - b, a * b, a / random.between(2, 4), a % 3, min(a, b),
                            max(a, b), select(a < b, x, b), select(a == 1, b, a), a / (y + 1)});
}

TEST(Sizes, SymbolicAlgebraAgreesWithIntegers) {
  for (int seed = 0; seed < 1500; ++seed) {
    const auto both = [&](Dim x, Dim y) {
      validate::Random random(seed);
      const Dim first = expression(random, x, y, 2 + seed % 2);
      return std::pair(first, expression(random, x, y, seed % 3));
    };
    const auto [a, b] = both(Dim::symbol("x"), Dim::symbol("y"));
    const std::optional<bool> less = (a < b).decide();
    const std::optional<bool> equal = (a == b).decide();
    for (int point = 0; point < 25; ++point) {
      const auto [p, q] = both(point / 5 * 2 % 7, point % 5);
      const auto value = [&](Dim symbol) {
        return to_string(symbol) == "x" ? point / 5 * 2 % 7 : point % 5;
      };
      ASSERT_EQ(symbolic::substitute(a, value).value(), p.value()) << to_string(a);
      ASSERT_EQ(less.value_or(p < q), bool(p < q)) << to_string(a < b);
      ASSERT_EQ(equal.value_or(p == q), bool(p == q)) << to_string(a == b);
    }
  }
}

TEST(Aliases, FollowTheSchemas) {
  const Graph graph = parse_graph(R"(
    graph(%x, %y):
      %a = aten::neg(%x)
      %b = aten::neg(%x)
      %view = aten::t(%a)
      %list = prim::ListConstruct(%view, %b)
      %joined = aten::cat(%list)
      %parts = aten::chunk(%b, 2)
      %part, %rest = prim::ListUnpack(%parts)
      %same = aten::add_(%view, %b)
      return (%same))");
  const auto id = [&](std::string_view name) {
    return static_cast<ValueId>(std::ranges::find(graph.values, name, &Graph::Variable::name) -
                                graph.values.begin());
  };
  const AliasAnalysis aliases(graph);
  EXPECT_TRUE(aliases.may_alias(id("x"), id("y")));
  EXPECT_FALSE(AliasAnalysis(graph, AliasAnalysis::Inputs::Distinct).may_alias(id("x"), id("y")));
  EXPECT_TRUE(aliases.may_alias(id("same"), id("a")));
  EXPECT_TRUE(aliases.may_alias(id("list"), id("a")));
  EXPECT_TRUE(aliases.may_alias(id("part"), id("b")));
  EXPECT_FALSE(aliases.may_alias(id("a"), id("b")));
  EXPECT_FALSE(aliases.may_alias(id("joined"), id("list")));
  EXPECT_TRUE(aliases.writes_to(graph.nodes.back(), id("a")));
  EXPECT_FALSE(aliases.writes_to(graph.nodes.back(), id("b")));
}

}  // namespace
}  // namespace primref::test
