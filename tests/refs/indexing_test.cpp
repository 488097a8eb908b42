#include "primref/ops/indexing.hpp"

#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

TEST(Scatter, LeavesItsTargetAloneIfAnIndexIsOutOfRange) {
  const Tensor x = counting({3});
  EXPECT_TRUE(refuses([&] { call("aten::index_copy_", {x, 0, longs({0, 3}), floats({8, 9})}); },
                      "index 3 is out of range for size 3"));
  EXPECT_TRUE(refuses([&] { call("aten::scatter_add_", {x, 0, longs({0, -1}), floats({8, 9})}); },
                      "index -1 is out of range"));
  EXPECT_TRUE(holds(x, {0, 1, 2}));
}

TEST(Gather, ChecksEveryValueOfAnExpandedIndex) {
  const Tensor index = aten::expand(longs({0, 1, 3}), {2, 3});
  EXPECT_TRUE(refuses([&] { call("aten::gather", {counting({2, 3}), 1, index}); },
                      "index 3 is out of range for size 3"));
}

TEST(Scatter, RoundsHalfPrecisionOnce) {
  const Tensor x = vector_of(DType::BFloat16, {256, 3});
  call("aten::index_add_", {x, 0, longs({0, 0}), vector_of(DType::BFloat16, {1, 1})});
  EXPECT_TRUE(holds(x, {258, 3}));
}

TEST(Scatter, CanLeaveOutTheOldValues) {
  const auto reduce = [](std::string_view name) {
    return call("aten::scatter_reduce.two",
                {longs({50, 50, 50}), 0, longs({0, 2, 0}), longs({-1, 2, -4}), name},
                {{"include_self", false}})
        .tensor();
  };
  EXPECT_TRUE(holds(reduce("amax"), {-1, 50, 2}));
  EXPECT_TRUE(holds(reduce("prod"), {4, 50, 2}));
  EXPECT_TRUE(holds(reduce("mean"), {-3, 50, 2}));
  EXPECT_TRUE(refuses([&] { reduce("median"); }, "but is 'median'"));
}

TEST(Scatter, CountsPastTheRangeOfTheDtypeForAMean) {
  const Tensor ones = aten::ones({300}, DType::BFloat16);
  EXPECT_TRUE(holds(call("aten::index_reduce", {vector_of(DType::BFloat16, {1}), 0,
                                                aten::zeros({300}, DType::Int64), ones, "mean"})
                        .tensor(),
                    {1}));
}

TEST(Scatter, ReadsASourceThatSharesItsStorageFirst) {
  const Tensor x = counting({6});
  const Tensor even = aten::slice(x, 0, 0, 6, 2);
  call("aten::index_copy_", {x, 0, longs({2, 4, 0}), even});
  EXPECT_TRUE(holds(x, {4, 1, 0, 3, 2, 5}));
  EXPECT_TRUE(refuses(
      [&] { call("aten::index_copy_", {x, 0, longs({1}), aten::slice(x, 0, 0, 1)}); }, "overlaps"));
}

TEST(Scatter, RefusesAnExpandedTarget) {
  const Tensor x = aten::expand(counting({1}), {3});
  EXPECT_TRUE(refuses([&] { call("aten::index_put_", {x, Values{longs({0})}, floats({1})}); },
                      "one place in memory"));
}

TEST(IndexPut, FillsAMaskWithOneValue) {
  const Tensor mask = vector_of(DType::Bool, {true, false});
  EXPECT_TRUE(holds(aten::index_put(counting({2, 2}), {std::nullopt, mask}, floats({-0.0})),
                    {-0.0, 1, -0.0, 3}));
  EXPECT_TRUE(
      refuses([&] { aten::index_put(counting({3}), {mask}, floats({1})); }, "does not match"));
}

TEST(IndexSelect, RefusesAnExpandedOutBeforeResizingIt) {
  const Tensor out = aten::expand(counting({1}), {3});
  EXPECT_TRUE(refuses(
      [&] { call("aten::index_select.out", {counting({4}), 0, longs({1})}, {{"out", out}}); },
      "one place in memory"));
}

TEST(MaskedScatter, RefusesAShortSource) {
  const Tensor mask = vector_of(DType::Bool, {true, true});
  EXPECT_TRUE(refuses([&] { call("aten::masked_scatter", {counting({2}), mask, floats({1})}); },
                      "the mask marks 2 elements, but source has 1"));
}

TEST(EmbeddingBag, AnEmptyBagIsZeroInEveryMode) {
  const Tensor weight = Tensor::of(DType::Float32, {2, 1}, {-kInf, -2});
  for (const int mode : {0, 1, 2}) {
    const Value bags =
        call("aten::embedding_bag", {weight, longs({0, 1}), longs({0, 1, 1}), false, mode});
    EXPECT_TRUE(holds(bags.list()[0].tensor(), {-kInf, 0, -2}));
  }
}

TEST(EmbeddingBag, RefusesOffsetsThatDescend) {
  EXPECT_TRUE(refuses(
      [] { call("aten::embedding_bag", {counting({2, 1}), longs({0, 1}), longs({0, 2, 1})}); },
      "offsets must ascend"));
}

}  // namespace
}  // namespace primref::test
