#include <gtest/gtest.h>

#include <cmath>

#include "primref/validate/check.hpp"
#include "tests/support/expectations.hpp"
#include "validate/bounds/reference.hpp"
#include "validate/cases/random.hpp"

namespace primref::validate {
namespace {

using test::floats;

Reference reference_of(std::string_view name, Values given) {
  const Operator& op = find_op(name);
  return compute_reference(op, op.complete(given), {});
}

Estimate first_of(std::string_view name, Values given) {
  return entry(reference_of(name, std::move(given)).results.front(), 0);
}

TEST(Bounds, AllowASequentialSumOfAMillionTenths) {
  std::vector<float> tenths(1'000'000, 0.1F);
  float sum = 0;
  for (const float tenth : tenths) {
    sum += tenth;
  }
  const Estimate expected =
      first_of("sum", {Tensor::wrap(tenths.data(), DType::Float32, {tenths.size()})});
  EXPECT_GT(std::abs(sum - expected.value), 900);
  EXPECT_LT(std::abs(sum - expected.value), expected.bound());
}

TEST(Bounds, GrowLikeTheRootOfTheLengthForMixedSigns) {
  Random random(0);
  std::vector<Scalar> terms(4096);
  double magnitude = 0;
  double sum = 0;
  for (Scalar& term : terms) {
    term = random.bell();
    magnitude += std::abs(term.to_double());
    sum += term.to_double();
  }
  EXPECT_NEAR(first_of("sum", {floats(terms)}).bound() / (0x1p-24 * magnitude),
              67 + 3 * 64 * std::abs(sum) / magnitude, 0.1);
}

TEST(Bounds, GrowWithTheRepeatsOfAnExpandedTensor) {
  const Tensor rows = aten::expand(aten::view(floats({0.3, -0.7}), {2, 1}), {2, 15});
  const double roundings = 3 + std::sqrt(30) + 14;
  EXPECT_NEAR(first_of("sum", {rows}).bound() / 0x1p-24, roundings * 15 + (32 - roundings) * 6, 1);
}

TEST(Bounds, AllowASumThatStartsFromTheBias) {
  std::vector<float> weights(1000, 0.000488F);  // Each is just too small to change the bias.
  const Tensor row = Tensor::wrap(weights.data(), DType::Float32, {1, 1000});
  const Estimate expected =
      first_of("linear", {aten::full({1, 1000}, 1, DType::Float32), row, floats({10000})});
  EXPECT_NEAR(expected.value, 10000.488, 1e-3);
  EXPECT_GT(expected.bound(), 0.488);
}

TEST(Bounds, LetAVarianceOverflowInItsSumOfSquares) {
  const Candidate overflowing{"overflowing", [](const Operator&, Arguments) {
                                return Tensor::of(DType::Float32, {}, {test::kInf});
                              }};
  const auto passes = [&](double x) {
    const Values arguments = {floats({x, -x, x, -x}), false};
    return check_call(find_op("var"), arguments, overflowing, {.isolate = false}).ok();
  };
  EXPECT_TRUE(passes(1e19));
  EXPECT_FALSE(passes(1e15));
}

TEST(Bounds, TakeSmallIntegerArithmeticAsExact) {
  EXPECT_TRUE(reference_of("dot", {floats({1, 2}), floats({3, 4})}).is_integer_arithmetic);
  EXPECT_FALSE(reference_of("dot", {floats({1, 2.5}), floats({3, 4})}).is_integer_arithmetic);
  EXPECT_FALSE(reference_of("mean", {floats({1, 3})}).is_integer_arithmetic);
}

TEST(Bounds, LeaveARoundingOpenOnlyWhereItIsInDoubt) {
  // 0.3 / 0.1 is within a rounding of 3, and 6 / 3 is exactly 2.
  const Bounded quotients =
      reference_of("div.Tensor_mode", {floats({0.3, 6, 0.35}), floats({0.1, 3, 0.1}), "trunc"})
          .results.front();
  EXPECT_EQ(quotients.errors, (Numbers{1, 0, 0}));
}

TEST(Bounds, ReadABitcastBufferInItsOwnDType) {
  const Bounded bits = reference_of("view.dtype", {floats({1.0}), DType::Int32}).results.front();
  EXPECT_EQ(bits.integer(0), 0x3f800000);
  EXPECT_EQ(first_of("nextafter", {floats({1.0}), floats({2.0})}).value, 1 + 0x1p-23);
}

TEST(Bounds, KnowNothingOfRandomOrUninitialisedValues) {
  EXPECT_EQ(first_of("empty_like", {floats({1.0})}).error, kUnknown);
  EXPECT_EQ(first_of("randn_like", {floats({1.0})}).error, kUnknown);
}

TEST(Bounds, FollowASizeThatDependsOnData) {
  const Reference reference = reference_of("nonzero", {floats({0.0, 2.0, 0.0, NAN})});
  EXPECT_FALSE(reference.is_ambiguous);
  ASSERT_EQ(reference.results.front().elements(), 2);
  EXPECT_EQ(reference.results.front().integer(1), 3);
}

}  // namespace
}  // namespace primref::validate
