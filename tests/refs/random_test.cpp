// Seeding, ranges and refusals. tests/python/test_distributions.py tests the distributions.

#include "primref/ops/random.hpp"

#include "primref/executor/runtime.hpp"
#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

constexpr std::int64_t kHighest = std::numeric_limits<std::int64_t>::max();

class Random : public testing::Test {
 protected:
  Runtime runtime_;
  ContextScope scope_{runtime_};
};

double lowest(const Tensor& x) { return aten::amin(x, {}).item().to_double(); }
double highest(const Tensor& x) { return aten::amax(x, {}).item().to_double(); }

TEST_F(Random, ASeedRepeatsTheSequenceAndEachCallDiffers) {
  runtime_.seed(7);
  const Tensor first = aten::randn({8});
  const Tensor second = aten::randn({8});
  EXPECT_FALSE(holds(second, first.values()));
  runtime_.seed(7);
  EXPECT_TRUE(holds(aten::randn({8}), first.values()));
  EXPECT_TRUE(holds(aten::randn({8}), second.values()));
  runtime_.seed(8);
  EXPECT_FALSE(holds(aten::randn({8}), first.values()));
}

TEST_F(Random, RoundingNeverReachesTheOpenEnd) {
  const Tensor half = aten::empty({4096}, DType::BFloat16);
  EXPECT_LT(highest(aten::rand({4096}, DType::BFloat16)), 1);
  EXPECT_LT(highest(call("aten::uniform_", {half, 100, 101}).tensor()), 101);
  EXPECT_LT(highest(aten::randint(1000, 1024, {4096}, DType::BFloat16)), 1024);
}

TEST_F(Random, IntegersSpanRangesThatOverflowInt64) {
  const Tensor x = aten::randint(-kHighest / 2, kHighest, {1000});
  EXPECT_GE(lowest(x), -0x1p62);
  EXPECT_LT(lowest(x), -0x1p61);
  EXPECT_GT(highest(x), 0x1p62);
}

TEST_F(Random, RandpermHoldsEachIntegerOnce) {
  const Tensor order = aten::randperm(100);
  const Tensor sorted = aten::index_select(order, 0, prims::argsort(order, 0, false));
  EXPECT_TRUE(holds(sorted, counting({100}).values()));
  EXPECT_FALSE(holds(order, sorted.values()));
}

TEST_F(Random, DropoutsMaskExplainsItsResult) {
  const Tensor x = counting({64}) + 1;
  const auto [result, kept] = aten::native_dropout(x, 0.75, true);
  EXPECT_TRUE(holds(result, aten::where(kept, x * 4, 0).values()));
  EXPECT_TRUE(holds(std::get<0>(aten::native_dropout(floats({3}), 1, true)), {0}));
  EXPECT_TRUE(aten::dropout(x, 0.5, false).is(x));
}

TEST_F(Random, FeatureDropoutDropsWholeChannels) {
  const Tensor x = call("aten::feature_dropout", {aten::ones({4, 8, 5}), 0.5, true}).tensor();
  EXPECT_TRUE(holds(aten::amin(x, {2}), aten::amax(x, {2}).values()));
  EXPECT_EQ(lowest(x), 0);
  EXPECT_EQ(highest(x), 2);
}

TEST_F(Random, RefusalsNameTheirCause) {
  const Tensor x = floats({0.5, -2});
  EXPECT_TRUE(refuses([&] { aten::dropout(x, 1.5, true); }, "between 0 and 1, but is 1.5"));
  EXPECT_TRUE(refuses([&] { call("aten::bernoulli", {x}); }, "but holds -2"));
  EXPECT_TRUE(refuses([&] { call("aten::poisson", {x}); }, "rate must not be negative"));
  EXPECT_TRUE(refuses([&] { call("aten::uniform_", {x, 2, 1}); }, "from must not exceed to"));
  EXPECT_TRUE(refuses([&] { call("aten::normal.Tensor_Tensor", {x, x}); }, "but holds -2"));
  EXPECT_TRUE(refuses([&] { call("aten::multinomial", {x, 2}); }, "but one is -2"));
  EXPECT_TRUE(refuses([&] { call("aten::multinomial", {x, 3}); }, "without replacement"));
  EXPECT_TRUE(refuses([] { aten::randint(3, 3, {1}); }, "is empty"));
  EXPECT_TRUE(refuses([] { aten::randint(0, 300, {1}, DType::UInt8); }, "uint8 cannot hold"));
  EXPECT_TRUE(refuses([] { aten::randperm(3000, DType::Float16); }, "float16 cannot hold"));
  EXPECT_TRUE(refuses([] { aten::rand({1}, DType::Int64); }, "floating or complex"));
  EXPECT_TRUE(holds(x, {0.5, -2}));
}

}  // namespace
}  // namespace primref::test
