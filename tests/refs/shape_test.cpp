#include "primref/ops/shape.hpp"

#include "tests/support/layouts.hpp"

namespace primref::test {
namespace {

TEST(AsStrided, AppliesToTheStorageAndNotToTheView) {
  const Tensor diagonal = aten::diagonal(counting({3, 3}));
  EXPECT_TRUE(holds(aten::as_strided(diagonal, {3}, {1}, 1), {1, 2, 3}));
}

TEST(StorageOffset, IsNotTakenFromAnEarlierCallsPlan) {
  const Tensor x = counting({4});
  for (const std::int64_t start : {0, 2, 1}) {
    const Tensor part = aten::narrow(x, 0, start, 2);
    EXPECT_EQ(call("aten::sym_storage_offset", {part}).to<std::int64_t>(), start);
    EXPECT_EQ(call("aten::item", {aten::select(part, 0, 0)}).to<double>(), start);
  }
}

TEST(Views, TakeTheLargestIntegers) {
  constexpr std::int64_t kLargest = std::numeric_limits<std::int64_t>::max();
  const Tensor x = counting({2, 2});
  EXPECT_TRUE(holds(aten::slice(x, 1, -kLargest, kLargest, kLargest), {0, 2}));
  EXPECT_TRUE(holds(aten::diagonal(x, kLargest), {}));
  EXPECT_TRUE(holds(aten::diagonal(x, -kLargest - 1), {}));
  EXPECT_TRUE(holds(aten::tril(x, kLargest), {0, 1, 2, 3}));
  EXPECT_TRUE(holds(aten::roll(x, {kLargest}, {1}), {1, 0, 3, 2}));
  EXPECT_EQ(aten::split(x, kLargest).size(), 1);
  EXPECT_EQ(aten::chunk(x, kLargest).size(), 2);
}

TEST(Views, NameWhatIsWrong) {
  const Tensor x = counting({2, 3});
  EXPECT_TRUE(refuses([&] { aten::unflatten(x, 1, {2, 2}); },
                      "sizes [2, 2] do not multiply to dimension 1"));
  EXPECT_TRUE(refuses([&] { aten::view(x, {-1, -1}); }, "no size for the -1"));
  EXPECT_TRUE(refuses([&] { aten::diagonal(x, 0, 1, -1); }, "repeated"));
  EXPECT_TRUE(refuses([&] { aten::split_with_sizes(x, {1, 1}, 1); }, "do not add up"));
  EXPECT_TRUE(refuses([&] { aten::split(x, 0); }, "cannot cover size 2"));
  EXPECT_TRUE(
      refuses([&] { call("aten::view.dtype", {x, DType::Float64}); }, "not whole elements"));
  EXPECT_TRUE(refuses([&] { call("aten::tensor_split.sections", {x, 1LL << 40}); }, "limit"));
  EXPECT_TRUE(refuses([] { call("aten::_chunk_cat", {Tensors{counting({})}, 0, 2}); }, "0-d"));
}

TEST(Splits, JoinBackToTheirInput) {
  std::mt19937 random = seeded(1);
  for (int round = 0; round < 60; ++round) {
    const Tensor x = aten::atleast_2d(places_of(random_layout(random)));
    const std::int64_t dim = random() % x.rank();
    const std::int64_t count = 1 + random() % 5;
    EXPECT_TRUE(holds(aten::cat(aten::split(x, count, dim), dim), x.values()));
    EXPECT_TRUE(holds(aten::cat(aten::chunk(x, count, dim), dim), x.values()));
    EXPECT_TRUE(holds(aten::stack(aten::unbind(x, dim), dim), x.values()));
    EXPECT_TRUE(holds(aten::roll(aten::roll(x, {count}, {dim}), {-count}, {dim}), x.values()));
  }
}

TEST(SliceScatter, GivesNewMemoryEvenIfWindowsOverlap) {
  const Tensor windows = aten::unfold(counting({3}), 0, 2, 1);
  const Tensor result = call("aten::select_scatter", {windows, floats({8, 9}), 0, 0}).tensor();
  EXPECT_TRUE(holds(result, {8, 9, 1, 2}));
  EXPECT_TRUE(holds(windows, {0, 1, 1, 2}));
  EXPECT_TRUE(refuses([&] { call("aten::slice_scatter", {windows, floats({1})}); },
                      "src must have shape [2, 2]"));
}

TEST(Tril, SelectsInsteadOfMultiplying) {
  const Tensor x = Tensor::of(DType::Float32, {2, 2}, {-0.0, kNaN, -kInf, 1e-45});
  EXPECT_TRUE(holds(aten::tril(x), {-0.0, 0, -kInf, 1e-45}));
}

TEST(TriangleIndices, AreWhereTheMaskIsSet) {
  for (const std::int64_t rows : {0, 2, 5}) {
    for (std::int64_t offset = -6; offset <= 4; ++offset) {
      const Tensor ones = aten::ones({rows, 3});
      EXPECT_TRUE(holds(call("aten::tril_indices", {rows, 3, offset}).tensor(),
                        aten::t(aten::nonzero(aten::tril(ones, offset))).values()));
      EXPECT_TRUE(holds(call("aten::triu_indices", {rows, 3, offset}).tensor(),
                        aten::t(aten::nonzero(aten::triu(ones, offset))).values()));
    }
  }
}

TEST(TriangleIndices, CostNothingForTheRestOfAHugeMatrix) {
  constexpr std::int64_t kHuge = 1LL << 40;
  EXPECT_TRUE(
      holds(call("aten::tril_indices", {kHuge, kHuge, 1 - kHuge}).tensor(), {kHuge - 1, 0}));
  EXPECT_TRUE(holds(call("aten::triu_indices", {kHuge, 1}).tensor(), {0, 0}));
}

TEST(Combinations, CostOnlyWhatTheyReturn) {
  const Tensor all_but_one =
      call("aten::combinations", {counting({40}, DType::Int64), 39}).tensor();
  std::vector<Scalar> sums;
  for (int left_out = 39; left_out >= 0; --left_out) {
    sums.emplace_back(39 * 40 / 2 - left_out);
  }
  EXPECT_TRUE(holds(aten::sum(all_but_one, {1}), sums));
  EXPECT_TRUE(refuses([] { call("aten::combinations", {counting({1}), 1 << 30, true}); }, "limit"));
}

TEST(RepeatInterleave, SkipsZerosAndChecksTheCounts) {
  EXPECT_TRUE(holds(aten::repeat_positions(longs({0, 2, 0, 0, 1, 0})), {1, 1, 4}));
  EXPECT_TRUE(refuses([] { aten::repeat_positions(longs({1, -2})); }, "one is -2"));
  EXPECT_TRUE(refuses([] { aten::repeat_positions(longs({1, 2}), 5); },
                      "add up to 3, but output_size is 5"));
}

TEST(OneHot, NamesAClassOutOfRange) {
  EXPECT_TRUE(refuses([] { call("aten::one_hot", {longs({0, 3}), 3}); },
                      "class 3 is out of range for 3 classes"));
  EXPECT_TRUE(refuses([] { call("aten::one_hot", {longs({-1})}); }, "class -1"));
}

TEST(Pad, EachModeHasItsBorder) {
  const Tensor x = counting({1, 3});
  EXPECT_TRUE(holds(aten::pad(x, {2, 1}, "constant", -0.0), {-0.0, -0.0, 0, 1, 2, -0.0}));
  EXPECT_TRUE(holds(aten::pad(x, {2, 1}, "reflect"), {2, 1, 0, 1, 2, 1}));
  EXPECT_TRUE(holds(aten::pad(x, {2, 1}, "replicate"), {0, 0, 0, 1, 2, 2}));
  EXPECT_TRUE(holds(aten::pad(x, {2, 1}, "circular"), {1, 2, 0, 1, 2, 0}));
  EXPECT_TRUE(holds(aten::pad(x, {-1, 2}, "circular"), {1, 2, 1, 2}));
}

TEST(Pad, NamesWhatIsWrong) {
  const Tensor x = counting({1, 3});
  EXPECT_TRUE(refuses([&] { aten::pad(x, {3, 0}, "reflect"); }, "less than the size 3"));
  EXPECT_TRUE(refuses([&] { aten::pad(x, {-2, -1}, "reflect"); }, "leaves nothing"));
  EXPECT_TRUE(refuses([&] { aten::pad(x, {4, 0}, "circular"); }, "more than once"));
  EXPECT_TRUE(refuses([&] { aten::pad(x, {1, 1}, "replicate", 2); }, "takes no value"));
  EXPECT_TRUE(refuses([&] { aten::pad(x, {1, 1}, "mirror"); }, "'mirror'"));
}

TEST(PadBackward, AddsHalfPrecisionInFloat32) {
  const Tensor grad = aten::ones({1, 1000}, DType::BFloat16);
  const Tensor x = counting({1, 1}, DType::BFloat16);
  EXPECT_TRUE(
      holds(call("aten::replication_pad1d_backward", {grad, x, Shape{0, 999}}).tensor(), {1000}));
}

TEST(PixelUnshuffle, ReshapesAnEmptyTensorToo) {
  EXPECT_EQ(to_ints(call("aten::pixel_unshuffle", {counting({3, 4, 0}), 2}).tensor().sizes()),
            (Ints{12, 2, 0}));
}

}  // namespace
}  // namespace primref::test
