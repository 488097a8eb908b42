#include "primref/ops/reduction.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

Tensors results(std::string_view op, const Values& arguments, const Keywords& options = {}) {
  const Value result = call("aten::" + std::string(op), arguments, options);
  return tensors_in({&result, 1});
}

Tensor first(std::string_view op, const Values& arguments, const Keywords& options = {}) {
  return results(op, arguments, options).at(0);
}

Tensor doubles(const std::vector<Scalar>& values) { return vector_of(DType::Float64, values); }

/// The same values for the same arguments.
Ints random_ints(std::size_t count, int bound) {
  std::mt19937 random(count + bound);
  Ints values(count);
  std::ranges::generate(values, [&] { return random() % bound; });
  return values;
}

std::vector<Scalar> scalars(const Ints& values) { return {values.begin(), values.end()}; }

TEST(Variance, KeepsTinyAndHugeValues) {
  EXPECT_TRUE(holds(first("std", {floats({1e-28, 3e-28, 5e-28})}), {2e-28}, 1e-6));
  EXPECT_TRUE(holds(first("std", {floats({0x1p-149, 0x3p-149, 0x5p-149})}), {0x2p-149}));
  EXPECT_TRUE(holds(first("std", {floats({-3e38, 0, 3e38})}), {3e38}, 1e-6));
  EXPECT_TRUE(holds(first("std", {doubles({1e300, 3e300, 5e300})}), {2e300}, 1e-14));
  EXPECT_TRUE(holds(first("var", {floats({-3e38, 3e38})}), {kInf}));
  EXPECT_TRUE(holds(results("var_mean", {floats({3e38, 3e38})})[1], {3e38}));
}

TEST(Variance, SurvivesALargeMean) {
  EXPECT_TRUE(holds(first("var", {floats({0x1p24 - 1, 0x1p24 - 2})}), {0.5}));
  EXPECT_TRUE(holds(first("var", {aten::full({1000}, 0.1, DType::Float32)}), {0}));
}

TEST(Variance, OfTooFewOrInfiniteValuesIsNaN) {
  const Tensors empty = results("var_mean", {floats({})});
  EXPECT_TRUE(holds(empty[0], {kNaN}));
  EXPECT_TRUE(holds(empty[1], {kNaN}));
  EXPECT_TRUE(holds(first("var", {floats({1})}), {kNaN}));
  const Tensors infinite = results("var_mean", {floats({kInf, 1})});
  EXPECT_TRUE(holds(infinite[0], {kNaN}));
  EXPECT_TRUE(holds(infinite[1], {kInf}));
}

TEST(Argmax, FindsTheFirstPeakOrNaN) {
  EXPECT_TRUE(holds(aten::argmax(floats({1, 7, 7})), {1}));
  EXPECT_TRUE(holds(aten::argmax(floats({kInf, kNaN, kNaN})), {1}));
  EXPECT_TRUE(holds(aten::argmin(floats({kInf, kInf})), {0}));
  EXPECT_TRUE(holds(aten::argmax(aten::t(Tensor::of(DType::Int8, {2, 2}, {1, 9, 2, 3}))), {2}));
  EXPECT_TRUE(refuses([] { aten::argmax(floats({})); }, "is empty"));
}

TEST(AnyAndAll, OfNothing) {
  EXPECT_TRUE(holds(aten::any(floats({})), {false}));
  EXPECT_TRUE(holds(aten::all(floats({})), {true}));
}

TEST(LogSumExp, TakesInfinitiesAndHugeValues) {
  EXPECT_TRUE(holds(aten::logsumexp(floats({-kInf, -kInf}), {0}), {-kInf}));
  EXPECT_TRUE(holds(aten::logsumexp(floats({kInf, 1}), {0}), {kInf}));
  EXPECT_TRUE(holds(first("logcumsumexp", {floats({-kInf, -1000, -1000, 1000, kInf}), 0}),
                    {-kInf, -1000, -1000 + std::log(2), 1000, kInf}, 1e-6));
}

TEST(Cumsum, DoesNotLoseSmallTerms) {
  EXPECT_TRUE(holds(aten::cumsum(floats({0x1p24, 1, 1}), 0), {0x1p24, 0x1p24, 0x1p24 + 2}));
}

TEST(Cummax, KeepsNaNAndTheLatestOfEqualPeaks) {
  const Tensors found = results("cummax", {floats({0.0, -0.0, -1, kNaN, 5}), 0});
  EXPECT_TRUE(holds(found[0], {0.0, -0.0, -0.0, kNaN, kNaN}));
  EXPECT_TRUE(holds(found[1], {0, 1, 1, 3, 3}));
}

TEST(Sort, IsStableWithNaNLast) {
  const Tensors sorted = results("sort", {floats({kNaN, 0.0, -0.0, -kInf})});
  EXPECT_TRUE(holds(sorted[0], {-kInf, 0.0, -0.0, kNaN}));
  EXPECT_TRUE(holds(sorted[1], {3, 1, 2, 0}));
  EXPECT_TRUE(refuses([] { first("topk", {floats({1, 2}), 3}); }, "k is 3"));
}

TEST(Quantile, BetweenEqualInfinities) {
  EXPECT_TRUE(holds(first("quantile.scalar", {floats({kInf, kInf, 1}), 0.75}), {kInf}));
  EXPECT_TRUE(refuses([] { first("quantile.scalar", {floats({1}), 1.5}); }, "but is 1.5"));
}

TEST(Searchsorted, AgreesWithBinarySearchAtEveryLength) {
  for (std::size_t size = 0; size <= 18; ++size) {
    Ints sorted = random_ints(size, 10);
    std::ranges::sort(sorted);
    const Ints sought = random_ints(12, 11);
    Ints lower;
    Ints upper;
    for (const std::int64_t value : sought) {
      lower.push_back(std::ranges::lower_bound(sorted, value) - sorted.begin());
      upper.push_back(std::ranges::upper_bound(sorted, value) - sorted.begin());
    }
    const auto search = [&](bool right) {
      return aten::searchsorted(longs(scalars(sorted)), longs(scalars(sought)), false, right);
    };
    EXPECT_TRUE(holds(search(false), scalars(lower)));
    EXPECT_TRUE(holds(search(true), scalars(upper)));
  }
}

TEST(Searchsorted, PutsNaNLast) {
  EXPECT_TRUE(holds(aten::searchsorted(floats({1, kNaN, kNaN}), floats({0, 5, kNaN})), {0, 1, 3}));
}

TEST(Unique, OrdersRowsOfEveryWidth) {
  for (std::int64_t width = 1; width <= 7; ++width) {
    const Ints cells = random_ints(20 * width, 2);
    std::map<Ints, std::int64_t> seen;
    for (auto row = cells.begin(); row != cells.end(); row += width) {
      ++seen[Ints(row, row + width)];
    }
    Ints rows;
    Ints counts;
    for (const auto& [row, count] : seen) {
      rows.insert(rows.end(), row.begin(), row.end());
      counts.push_back(count);
    }
    const Tensors found =
        results("unique_dim", {Tensor::of(DType::Int64, {20, width}, scalars(cells)), 0});
    EXPECT_TRUE(holds(found[0], scalars(rows)));
    EXPECT_TRUE(holds(found[2], scalars(counts)));
  }
}

TEST(Unique, KeepsEveryNaN) {
  EXPECT_TRUE(holds(first("_unique2", {floats({kNaN, 1, kNaN, 1})}), {1, kNaN, kNaN}));
}

TEST(Histograms, CloseTheLastBinAndSkipTheRest) {
  const Tensor x = floats({0, 1, 2, 2.5, -1, kNaN});
  EXPECT_TRUE(holds(first("histc", {x, 2, 0, 2}), {1, 2}));
  EXPECT_TRUE(holds(first("histogram.bins_tensor", {x, floats({0, 1, 2})}), {1, 2}));
  EXPECT_TRUE(refuses([&] { first("histc", {x}); }, "must be finite"));
  EXPECT_TRUE(refuses([] { first("bincount", {longs({1, -3})}); }, "one is -3"));
}

TEST(SegmentReduce, SharesANegativeGradientAmongTies) {
  EXPECT_TRUE(
      holds(first("_segment_reduce_backward", {floats({-2}), floats({5}), floats({5, 1, 5}), "max"},
                  {{"lengths", longs({3})}}),
            {-1, 0, -1}));
}

TEST(SegmentReduce, RefusesLengthsThatMissTheData) {
  const auto reduce = [](const Tensor& lengths) {
    first("segment_reduce", {floats({1, 2}), "sum"}, {{"lengths", lengths}});
  };
  EXPECT_TRUE(refuses([&] { reduce(longs({1})); }, "lengths sum to 1"));
  EXPECT_TRUE(refuses([&] { reduce(longs({3})); }, "ends at 3"));
}

TEST(Trapezoid, SubtractsIntegersBeforeRounding) {
  const Tensor times = longs({1'700'000'000, 1'700'000'003});
  EXPECT_TRUE(holds(first("trapezoid.x", {floats({1, 3}), times}), {6}));
  EXPECT_TRUE(holds(first("gradient.scalarint", {times}), {3, 3}));
}

TEST(Trapezoid, IntegersWrapAroundAsInEager) {
  const Tensor y = vector_of(DType::Int8, {100, 100});
  EXPECT_TRUE(holds(first("trapezoid.x", {y, vector_of(DType::Int8, {0, 1})}), {-28}));
  EXPECT_TRUE(holds(first("trapezoid.dx", {y}), {228}));
  EXPECT_TRUE(holds(first("cumulative_trapezoid.dx", {y}), {-28}));
}

TEST(HashTensor, IsTheExclusiveOrOfTheBits) {
  EXPECT_TRUE(holds(first("hash_tensor", {longs({7, 5, -1})}), {7 ^ 5 ^ -1}));
  EXPECT_TRUE(holds(first("hash_tensor", {floats({1, 2, 2})}), {0x3FF0000000000000}));
}

}  // namespace
}  // namespace primref::test
