#include "primref/ops/shape.hpp"
#include "tests/support/layouts.hpp"

namespace primref::test {
namespace {

using enum MemoryFormat;
using std::nullopt;

TEST(Empty, FollowsTheMemoryFormat) {
  EXPECT_TRUE(has_layout(aten::empty({2, 2, 2, 0}), {2, 2, 2, 0}, {4, 2, 1, 1}));
  EXPECT_TRUE(
      has_layout(aten::empty({2, 2, 2, 0}, nullopt, ChannelsLast), {2, 2, 2, 0}, {0, 1, 0, 2}));
  EXPECT_TRUE(refuses([] { aten::empty({2, 3}, nullopt, ChannelsLast); }, "does not apply"));
  EXPECT_TRUE(refuses([] { aten::empty({-1}); }, "must not be negative"));
}

TEST(EmptyLike, KeepsTheOrderOfTheDimensionsWithoutGapsOrOffset) {
  const Tensor gappy = places_of({{2, 3}, {2, 10}, 1});
  EXPECT_TRUE(has_layout(aten::empty_like(gappy), {2, 3}, {1, 2}));
  EXPECT_TRUE(has_layout(aten::empty_like(gappy, nullopt, Contiguous), {2, 3}, {3, 1}));
  EXPECT_TRUE(has_layout(aten::empty_like(places_of({{2, 1}, {1, 9}})), {2, 1}, {1, 9}));
}

TEST(Clone, HasTheValuesInNewMemoryWithTheStridesOfEmptyLike) {
  std::mt19937 random = seeded(1);
  for (int round = 0; round < 100; ++round) {
    const Tensor x = places_of(random_layout(random));
    const Tensor copy = aten::clone(x);
    EXPECT_TRUE(holds(copy, x.values()));
    EXPECT_FALSE(copy.shares_storage(x));
    EXPECT_TRUE(has_layout(copy, to_ints(x.sizes()), to_ints(aten::empty_like(x).strides())));
    EXPECT_EQ(aten::contiguous(x).is(x), x.is_contiguous());
    EXPECT_TRUE(aten::contiguous(x).is_contiguous());
    EXPECT_TRUE(holds(aten::contiguous(x), x.values()));
  }
}

TEST(Contiguous, ReturnsAnInputThatFitsTwoFormatsWhileCloneRestrides) {
  const Tensor x = counting({2, 1, 4, 5});
  EXPECT_TRUE(aten::contiguous(x, ChannelsLast).is(x));
  EXPECT_TRUE(has_layout(aten::clone(x, ChannelsLast), {2, 1, 4, 5}, {20, 1, 5, 1}));
  EXPECT_TRUE(
      refuses([] { aten::contiguous(aten::t(counting({2, 3})), Preserve); }, "preserve_format"));
}

TEST(Expand, GivesEagersStrides) {
  EXPECT_TRUE(has_layout(aten::expand(counting({3, 1}), {2, -1, 4}), {2, 3, 4}, {0, 1, 0}));
  EXPECT_TRUE(has_layout(aten::expand(counting({3}), {1, 3}), {1, 3}, {3, 1}));
  EXPECT_TRUE(has_layout(aten::expand(counting({}), {1, 1}), {1, 1}, {0, 0}));
  EXPECT_TRUE(has_layout(aten::clone(aten::expand(counting({3}), {2, 3})), {2, 3}, {3, 1}));
  EXPECT_TRUE(refuses([] { aten::expand(counting({3}), {-1, 3}); }, "must not be negative"));
  EXPECT_TRUE(refuses([] { aten::expand(counting({2, 3}), {3}); }, "fewer dimensions"));
}

TEST(Fill, MayWriteToAnExpandedTensorAndKeepsTheSignOfZero) {
  const Tensor row = counting({2});
  aten::fill_(aten::expand(row, {3, 2}), -0.0);
  EXPECT_TRUE(holds(row, {-0.0, -0.0}));
  EXPECT_TRUE(refuses([] { aten::fill_(counting({1}, DType::Int8), 200); }, "int8 cannot hold"));
}

TEST(Resize, KeepsTheElementsThatWereThere) {
  const Tensor x = counting({3});
  call("aten::resize_", {x, Shape{2, 500}});
  EXPECT_TRUE(holds(aten::narrow(aten::select(x, 0, 0), 0, 0, 3), {0, 1, 2}));
}

TEST(Arange, IsExactBeyondFloat64) {
  constexpr std::int64_t kLarge = (1LL << 60) + 1;
  EXPECT_TRUE(holds(aten::arange(kLarge, kLarge + 5, 2), {kLarge, kLarge + 2, kLarge + 4}));
  EXPECT_TRUE(holds(aten::arange(3, -3, -4), {3, -1}));
}

TEST(Arange, RefusesRangesThatNeverEnd) {
  EXPECT_TRUE(refuses([] { aten::arange(0, 3, 0); }, "steps of 0 do not lead from 0 to 3"));
  EXPECT_TRUE(refuses([] { aten::arange(0, 3, -0.5); }, "do not lead"));
  EXPECT_TRUE(refuses([] { aten::arange(0, kInf); }, "finite"));
  EXPECT_TRUE(refuses([] { aten::arange(0, 1e300); }, "does not fit"));
  EXPECT_TRUE(refuses([] { call("aten::range.step", {0, 3, 0.5}, {{"dtype", DType::Int64}}); },
                      "steps of 0"));
}

TEST(Linspace, HitsBothEndsAndWholeValues) {
  const Tensor tenths =
      call("aten::linspace", {0.1, 0.7, 50}, {{"dtype", DType::Float64}}).tensor();
  EXPECT_TRUE(holds(aten::slice(tenths, 0, 0, 50, 49), {0.1, 0.7}));
  EXPECT_TRUE(holds(call("aten::linspace", {6, -2, 7}, {{"dtype", DType::Int8}}).tensor(),
                    {6, 4, 3, 2, 0, 0, -2}));
  EXPECT_TRUE(holds(call("aten::linspace", {-3e38, 3e38, 3}).tensor(), {-3e38, 0, 3e38}));
  EXPECT_TRUE(holds(call("aten::logspace", {0, 15, 4}, {{"dtype", DType::Int64}}).tensor(),
                    {1, 100000, 10000000000, 1000000000000000}));
}

TEST(Windows, APeriodicOneLacksTheLastPointOfALongerOne) {
  EXPECT_TRUE(holds(call("aten::hann_window", {4}).tensor(), {0, 0.5, 1, 0.5}));
  EXPECT_TRUE(
      holds(call("aten::bartlett_window.periodic", {5, false}).tensor(), {0, 0.5, 1, 0.5, 0}));
  EXPECT_TRUE(holds(call("aten::kaiser_window", {1}).tensor(), {1}));
  EXPECT_TRUE(
      refuses([] { call("aten::hann_window", {4}, {{"dtype", DType::Int64}}); }, "floating dtype"));
}

}  // namespace
}  // namespace primref::test
