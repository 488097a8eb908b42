#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

Tensor nll_loss(const Tensor& self, const Tensor& target, const Keywords& options = {}) {
  return call("aten::nll_loss_nd", {self, target}, options).tensor();
}

TEST(NllLoss, WeighsTheMeanByTheLabelsClasses) {
  const Tensor loss = nll_loss(counting({2, 3}), longs({2, 0}), {{"weight", floats({1, 10, 3})}});
  EXPECT_TRUE(holds(loss, {-(2 * 3 + 3 * 1) / 4.0}));
}

TEST(NllLoss, IgnoresALabelThatIsNoClass) {
  const Keywords options = {{"ignore_index", 255}, {"reduction", 0}};
  EXPECT_TRUE(holds(nll_loss(counting({3, 3}), longs({2, 255, 0}), options), {-2, 0, -6}));
}

TEST(NllLoss, IgnoredSamplesMayBeNaN) {
  const Tensor self = Tensor::of(DType::Float32, {2, 1}, {kNaN, -4});
  EXPECT_TRUE(holds(nll_loss(self, longs({-100, 0})), {4}));
}

TEST(NllLoss, TakesEveryRank) {
  EXPECT_TRUE(holds(nll_loss(counting({3}), Tensor::of(DType::Int64, {}, {1})), {-1}));
  const Tensor target = Tensor::of(DType::Int64, {1, 2, 1, 1}, {1, 0});
  EXPECT_TRUE(holds(nll_loss(counting({1, 2, 2, 1, 1}), target, {{"reduction", 0}}), {-2, -1}));
}

TEST(NllLoss, NamesATargetOutOfRange) {
  EXPECT_TRUE(refuses([] { nll_loss(counting({2, 3}), longs({0, 7})); },
                      "aten::nll_loss_nd: target 7 is out of range for 3 classes"));
}

}  // namespace
}  // namespace primref::test
