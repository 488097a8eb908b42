#include "primref/graph/text.hpp"

#include "primref/graph/passes.hpp"
#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

testing::AssertionResult is_refused(const std::string& text, std::string_view message) {
  return refuses([&] { parse_graph(text); }, message);
}

constexpr std::string_view kEveryKindOfNode = R"(graph(%x : Float(B, 12, *),
      %y : Tensor,
      %z : Long(2, 3, strides=[1, 2]),
      %w : Half(2*B + 1, ((B + 1)//2), min(B, 4), broadcast(B, C), (1 if B < C else 7)),
      %u : DoubleTensor,
      %pair : (int, Tensor(*))):
  %none : NoneType = prim::Constant()
  %flag : bool = prim::Constant[value=1]()
  %text : str = prim::Constant[value="a \"# b\n"]()
  %table : Float(2) = prim::Constant[value={0.5, -inf}]()
  %sum : Tensor = aten::add(%x, %y, 2.0)
  %scaled : Tensor = aten::mul.Tensor(%x, 1.0-2.0j)
  %list : Tensor[] = prim::ListConstruct(%x, %sum)
  %a : Tensor, %b : Tensor = prim::ListUnpack(%list)
  %n : int, %t : Tensor = prim::TupleUnpack(%pair)
  %total : Tensor = aten::sum(%a, [0, -1], True, float64)
  %r : Tensor = prim::If(%flag, %b)
    block0(%p : Tensor):
      %q : Tensor = aten::neg(%p)
      -> (%q)
    block1(%p : Tensor):
      -> (%p)
  = prims::assert_all(%y, %y, "no", False)
  %both : (Tensor, int) = prim::TupleConstruct(%r, %n)
  return (%both, %total)
)";

TEST(Text, RoundTrips) {
  const Graph graph = parse_graph(kEveryKindOfNode);
  EXPECT_EQ(to_string(graph), kEveryKindOfNode);
  const std::string strict = to_string(graph, Literals::Nodes);
  EXPECT_NE(strict.find("int = prim::Constant[value=7]()"), std::string::npos);
  EXPECT_EQ(to_string(parse_graph(strict), Literals::Nodes), strict);
}

TEST(Text, ChoosesOverloadsByType) {
  const auto overload = [](const std::string& node) {
    return parse_graph("graph(%x, %n : int, %f : float):\n" + node + "\nreturn ()")
        .nodes.back()
        .op->name();
  };
  EXPECT_EQ(overload("%y = aten::add(%x, %x)"), "aten::add.Tensor");
  EXPECT_EQ(overload("%y = aten::add(%x, %f)"), "aten::add.Scalar");
  EXPECT_EQ(overload("%y = aten::add(%n, %n)"), "aten::add.int");
  EXPECT_EQ(overload("%y = aten::pow(%f, %x)"), "aten::pow.Scalar");
  EXPECT_EQ(overload("%y, %i = aten::max(%x, %n)"), "aten::max.dim");
  EXPECT_EQ(overload("%y = aten::view(%x, [1])"), "aten::view");
  EXPECT_EQ(overload("%y = aten::view(%x, int32)"), "aten::view.dtype");
}

TEST(Text, ReadsFilesAsEditorsSaveThem) {
  const std::string saved =
      "\xEF\xBB\xBF# A note.\r\ngraph(%x):\r\n\t%y = aten::neg(%x) # Another.\r\n\treturn (%y)";
  EXPECT_EQ(to_string(parse_graph(saved)),
            to_string(parse_graph("graph(%x): %y = aten::neg(%x) return (%y)")));
  EXPECT_TRUE(is_refused("\xFF\xFEg", "UTF-16"));
}

TEST(Text, ErrorsPointAtThePlace) {
  EXPECT_TRUE(
      is_refused("graph(%x):\n  %y = aten::neg(%z)\n  return (%y)",
                 "line 2, column 18: %z is not defined\n  %y = aten::neg(%z)\n                 ^"));
  EXPECT_TRUE(is_refused("graph(%x): %x = aten::neg(%x)", "%x is already defined"));
  EXPECT_TRUE(is_refused("graph(%x): %y = aten::neg(%y)", "%y is not defined"));
  EXPECT_TRUE(is_refused("graph(%x): %y = aten::nope(%x)", "there is no op aten::nope"));
  EXPECT_TRUE(is_refused("graph(%x): %y = aten::neg(\"a\")", "aten::neg(Tensor self) -> Tensor"));
  EXPECT_TRUE(is_refused("graph(%x : Flaot(2)):", "'Flaot' is not a type"));
  EXPECT_TRUE(is_refused("graph(%x : Float(-2)):", "must not be negative"));
  EXPECT_TRUE(is_refused("graph(%x : " + std::string(100000, '('), "nesting is deeper"));
}

TEST(Text, EveryTruncationIsAnError) {
  for (std::size_t length = 0; length + 1 < kEveryKindOfNode.size(); ++length) {
    EXPECT_TRUE(is_refused(std::string(kEveryKindOfNode.substr(0, length)), "column"));
  }
}

TEST(Text, GraphvizKeepsStringsAsText) {
  const std::string dot =
      to_graphviz(parse_graph(R"(graph(%x): %y = aten::gelu(%x, "\"];&lt;") return (%y))"));
  EXPECT_NE(dot.find(R"(aten::gelu(%x, \"\\\"];&amp;lt;\"))"), std::string::npos) << dot;
  EXPECT_NE(dot.find("input0 -> node1;"), std::string::npos);
}

TEST(Text, PrintsWhatAFunctionBecomes) {
  const auto body = [](Arguments x) -> Value { return aten::exp(x[0].tensor()) * x[0].tensor(); };
  EXPECT_EQ(to_string(decompose(body, {Tensor::abstract(DType::Float32, {2})}, ops_named({"exp"}))),
            "graph(%x0 : Float(2)):\n"
            "  %0 : Float(2) = aten::exp(%x0)\n"
            "  %1 : Float(2) = prims::mul(%0, %x0)\n"
            "  return (%1)\n");
}

}  // namespace
}  // namespace primref::test
