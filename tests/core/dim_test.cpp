#include <random>

#include "primref/executor/runtime.hpp"
#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();

TEST(Dim, DivisionRoundsDownAsInPython) {
  EXPECT_EQ((Dim(7) / 2).value(), 3);
  EXPECT_EQ((Dim(-7) / 2).value(), -4);
  EXPECT_EQ((Dim(7) / -2).value(), -4);
  EXPECT_EQ((Dim(-7) % 3).value(), 2);
  EXPECT_EQ((Dim(7) % -3).value(), -2);
  EXPECT_EQ(ceil_div(7, 2).value(), 4);
  EXPECT_EQ(ceil_div(-7, 2).value(), -3);
  EXPECT_EQ(ceil_div(kLargest, kLargest).value(), 1);
}

TEST(Dim, OverflowAndDivisionByZeroAreErrors) {
  EXPECT_TRUE(refuses([] { Dim(kLargest) + 1; }, "overflows"));
  EXPECT_TRUE(refuses([] { product({1LL << 32, 1LL << 32}); }, "overflows"));
  EXPECT_TRUE(refuses([] { Dim(-kLargest - 1) / -1; }, "overflows"));
  EXPECT_TRUE(refuses([] { Dim(3) % 0; }, "divided by zero"));
}

TEST(Dim, EqualPolynomialsAreOneExpression) {
  const Dim m = Dim::symbol("m");
  const Dim n = Dim::symbol("n");
  EXPECT_TRUE(((m + n) * (m - n)).is(m * m - n * n));
  EXPECT_TRUE((n + 3 - n).is(3));
  EXPECT_TRUE(((m * m - n * n) / (m + n)).is(m - n));
  EXPECT_TRUE(((4 * n + 6) / 2).is(2 * n + 3));
  EXPECT_TRUE((6 * n % 3).is(0));
  EXPECT_TRUE(min(m, n).is(min(n, m)));
}

TEST(Dim, PrintsAsPythonWouldReadIt) {
  const Dim m = Dim::symbol("m");
  const Dim n = Dim::symbol("n");
  EXPECT_EQ(to_string(3 - n + 2 * n * m), "2*m*n - n + 3");
  EXPECT_EQ(to_string((n + 1) / 2), "((n + 1)//2)");
  EXPECT_EQ(to_string(select(m < n, 1, n)), "(1 if m < n else n)");
  EXPECT_EQ(to_string(n >= 2), "2 <= n");
}

TEST(Dim, BoundsDecideComparisons) {
  const Dim n = Dim::symbol("n", 2, 8);
  EXPECT_TRUE(known(n > 1));
  EXPECT_TRUE(known(n + 1 > n));
  EXPECT_TRUE(known(n * n <= 64));
  EXPECT_TRUE(known(n != 9));
  EXPECT_TRUE(max(n, 1).is(n));
  EXPECT_TRUE(select(n == 1, 5, 6).is(6));
}

TEST(Dim, AnUndecidedComparisonIsNotKnownEitherWayAndCannotBeBranchedOn) {
  const Dim n = Dim::symbol("n");
  EXPECT_FALSE(known(n == 4));
  EXPECT_FALSE(known(n != 4));
  EXPECT_TRUE(refuses([&] { static_cast<void>(bool(n == 4)); }, "cannot decide whether n == 4"));
  EXPECT_TRUE(refuses([&] { n.value(); }, "the value of n is not known"));
}

TEST(Dim, UnknownIsEqualToNothing) {
  const Dim unknown = Dim::unknown();
  EXPECT_FALSE(known(unknown == unknown));
  EXPECT_TRUE((unknown - unknown).is_unknown());
  EXPECT_TRUE(min(unknown, 3).is_unknown());
}

/// Keeps what is assumed.
struct Assumptions final : Context {
  const Registry& registry() const override { return default_context().registry(); }
  DType default_dtype() const override { return DType::Float32; }
  Value call(const Operator& op, Arguments arguments) override {
    return default_context().call(op, arguments);
  }
  Tensor read(const Tensor& tensor) override { return tensor; }
  void assume(const Condition& condition) override { recorded.push_back(to_string(condition)); }

  std::vector<std::string> recorded;
};

TEST(Dim, ACheckRecordsWhatItCannotDecide) {
  Assumptions context;
  const ContextScope scope(context);
  const Dim n = Dim::symbol("n");
  check(n >= 0, "holds");
  check(n == 4, "may hold");
  EXPECT_TRUE(refuses([&] { check(n < 0, "{} is not negative", n); }, "n is not negative"));
  EXPECT_EQ(context.recorded, std::vector<std::string>{"n == 4"});
}

/// The same `seed` gives the same formula, whatever `x` and `y` are.
Dim random_formula(unsigned seed, Dim x, Dim y, int depth = 3) {
  std::minstd_rand random(seed);
  random.discard(3);
  if (depth == 0) {
    return std::array{x, y, Dim(random() % 7) - 2}[random() % 3];
  }
  const Dim a = random_formula(random(), x, y, depth - 1);
  const Dim b = random_formula(random() + 1, x, y, random() % depth);
  const Dim divisor = random() % 2 == 0 ? y : Dim(2 + random() % 3);
  return std::array{a + b,       a - b,     a * b,     a / divisor,
                    a % divisor, min(a, b), max(a, b), select(a < b, b + 1, a)}[random() % 8];
}

TEST(Dim, WhatIsDecidedForSymbolsHoldsForAllTheirValues) {
  const Dim x = Dim::symbol("x", 0, 5);
  const Dim y = Dim::symbol("y", 1, 4);
  int decided = 0;
  for (unsigned seed = 1; seed <= 300; ++seed) {
    const auto condition = [&](Dim a, Dim b) {
      return Condition(random_formula(seed, a, b), static_cast<Condition::Relation>(seed % 4),
                       random_formula(seed + 1000, a, b, 1));
    };
    const std::optional<bool> verdict = condition(x, y).decide();
    decided += verdict.has_value() ? 1 : 0;
    for (int values = 0; verdict && values < 6 * 4; ++values) {
      ASSERT_EQ(condition(values / 4, 1 + values % 4).decide(), verdict)
          << to_string(condition(x, y));
    }
  }
  EXPECT_GT(decided, 30);
}

TEST(Dim, ASumOfVeryManySymbolsIsUnknown) {
  Dim sum = 0;
  for (int count = 1; count <= 600; ++count) {
    sum += Dim::symbol("s" + std::to_string(count));
    EXPECT_EQ(sum.is_unknown(), count > 512);
  }
}

}  // namespace
}  // namespace primref::test
