// What fuses into one loop, and the meanings that must survive it.

#include "primref/executor/runtime.hpp"
#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

template <class Body>
Tensor fused(const Tensor& x, const Body& body) {
  return Function([&](Arguments in) { return body(in[0].tensor()); })({x}).tensor();
}

template <class Body>
Explanation plan_of(const Tensor& x, const Body& body) {
  Explanation explanation;
  Function([&](Arguments in) { return body(in[0].tensor()); })({x}, explanation);
  return explanation;
}

TEST(Fusion, MakesOneLoopOfARowwiseChain) {
  const Explanation plan = plan_of(counting({8, 40}), [](const Tensor& x) {
    const Tensor centred = x - aten::mean(x, {-1}, true);
    return aten::softmax(centred * aten::rsqrt(aten::mean(centred * centred, {-1}, true)), -1);
  });
  EXPECT_EQ(plan.steps.size(), 1);
  EXPECT_EQ(plan.workspace_bytes, 0);
}

TEST(Fusion, SeesThroughViewsAndStoresSeveralResults) {
  const Explanation plan = plan_of(counting({6, 4, 5}), [](const Tensor& x) {
    const Tensor first = aten::exp(aten::reshape(aten::permute(x + 1, {1, 0, 2}), {4, 30}));
    return Tensors{first, first * 2};
  });
  EXPECT_EQ(plan.steps.size(), 1);
}

TEST(Fusion, ComputesOnlyTheElementsThatAreGathered) {
  const Tensor labels = longs(std::vector<Scalar>(64, 3));
  const Explanation plan = plan_of(counting({64, 1000}), [&](const Tensor& x) {
    return call("aten::cross_entropy_loss", {x, labels});
  });
  EXPECT_LT(plan.workspace_bytes, 64 * 1000);
}

TEST(Fusion, GathersBySeveralIndicesThroughAFlip) {
  const Tensor picked = fused(counting({30, 20}), [](const Tensor& x) {
    return aten::index(aten::flip(x, {0}), {longs({0, 29, 7}), longs({1, 19, 0})});
  });
  EXPECT_TRUE(holds(picked, {29 * 20 + 1, 19, 22 * 20}));
}

TEST(Fusion, RoundsEachOpToHalfPrecision) {
  const Tensor h = vector_of(DType::Float16, {512, 3});
  EXPECT_TRUE(holds(fused(h, [](const Tensor& x) { return x * x / x; }), {kInf, 3}));
}

TEST(Fusion, KeepsSignedZerosAndNaN) {
  EXPECT_TRUE(holds(fused(floats({-0.0}), [](const Tensor& x) { return x + 0; }), {0.0}));
  const auto relu_then_max = [](const Tensor& x) {
    return aten::amax(call("aten::relu", {x}).tensor(), {0});
  };
  EXPECT_TRUE(holds(fused(floats({1, kNaN, 2}), relu_then_max), {kNaN}));
  EXPECT_TRUE(holds(aten::amax(floats({-kInf, -kInf}), {0}), {-kInf}));
}

TEST(Fusion, WrapsIntegersAtEachStep) {
  const Tensor x = vector_of(DType::Int8, {100});
  EXPECT_TRUE(holds(fused(x, [](const Tensor& a) { return aten::floor_divide(a + a, 2); }), {-28}));
  constexpr std::int64_t kLowest = std::numeric_limits<std::int64_t>::lowest();
  EXPECT_TRUE(holds(aten::div(longs({kLowest}), -1, "trunc"), {kLowest}));
}

TEST(Fusion, ChecksIndicesWhoseResultsAreUnused) {
  const auto first_only = [](const Tensor& index) {
    return aten::select(aten::index_select(counting({3}), 0, index), 0, 0) + 1;
  };
  EXPECT_TRUE(refuses([&] { fused(longs({0, 9, 7}), first_only); },
                      "aten::index_select: index 9 is out of range for size 3"));
}

TEST(Fusion, SumsLongRowsAccurately) {
  EXPECT_TRUE(holds(aten::sum(aten::full({1000000}, 0.1), {0}), {100000.0}, 1e-5));
  EXPECT_TRUE(holds(aten::sum(aten::full({1000000, 2}, 0.1), {0}), {100000.0, 100000.0}, 1e-5));
}

TEST(Fusion, PairsEachElementWithTheSumOfAll) {
  const Tensor pairs = fused(counting({34}), [](const Tensor& x) {
    return aten::stack({x, aten::expand(aten::sum(x, {0}), {34})}, 1);
  });
  EXPECT_TRUE(holds(aten::select(pairs, 1, 1), std::vector<Scalar>(34, 33 * 34 / 2)));
}

TEST(Fusion, AReductionOfOneElementIgnoresTheLoopsRows) {
  const Tensor result =
      fused(counting({4}), [](const Tensor& x) { return aten::sum(aten::sum(x, {0}), {}); });
  EXPECT_TRUE(holds(result, {6}));
}

}  // namespace
}  // namespace primref::test
