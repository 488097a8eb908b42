#include "tests/support/layouts.hpp"

namespace primref::test {
namespace {

TEST(Squeeze, TakesItsDimsInAnyOrder) {
  const Tensor x = counting({1, 2, 1, 3, 1});
  for (const Ints& dims : {Ints{0, 2, 4}, Ints{4, 0, 2}, Ints{2, 4, 0}}) {
    const Tensor squeezed = prims::squeeze(x, dims);
    EXPECT_TRUE(has_layout(squeezed, {2, 3}, {3, 1}));
    EXPECT_TRUE(squeezed.shares_storage(x));
  }
}

TEST(Squeeze, RefusesOtherSizesRepeatsAndNegativeDims) {
  const Tensor x = counting({1, 2});
  EXPECT_TRUE(
      refuses([&] { prims::squeeze(x, {1}); }, "dimension 1 of shape [1, 2] does not have size 1"));
  EXPECT_TRUE(refuses([&] { prims::squeeze(x, {0, 0}); }, "repeated"));
  EXPECT_TRUE(refuses([&] { prims::squeeze(x, {-2}); }, "out of range"));
}

TEST(BroadcastInDim, RepeatsWithAStrideOfZero) {
  const Tensor spread = prims::broadcast_in_dim(counting({2, 1}), {2, 2, 3}, {0, 2});
  EXPECT_TRUE(has_layout(spread, {2, 2, 3}, {1, 0, 0}));
  EXPECT_TRUE(holds(spread, {0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1}));
  EXPECT_TRUE(holds(prims::broadcast_in_dim(counting({1}), {0}, {0}), {}));
}

TEST(BroadcastInDim, NeitherTransposesNorStretches) {
  const Tensor x = counting({2, 3});
  EXPECT_TRUE(refuses([&] { prims::broadcast_in_dim(x, {3, 2}, {1, 0}); }, "must ascend"));
  EXPECT_TRUE(refuses([&] { prims::broadcast_in_dim(x, {2, 3}, {0}); }, "one for each dimension"));
  EXPECT_TRUE(refuses([&] { prims::broadcast_in_dim(x, {4, 3}, {0, 1}); },
                      "size 2 of shape [2, 3] is neither 1 nor the 4"));
}

TEST(ViewPrims, MoveTheOffsetAndTheStrides) {
  const Tensor x = counting({4, 6});
  EXPECT_TRUE(has_layout(prims::transpose(x, {1, 0}), {6, 4}, {1, 6}));
  EXPECT_TRUE(has_layout(prims::slice(x, 1, 1, 3, 2), {4, 3}, {6, 2}, 1));
  EXPECT_TRUE(has_layout(prims::window(x, 1, 3, 2), {4, 2, 3}, {6, 2, 1}));
  EXPECT_TRUE(has_layout(prims::diagonal(x, 0, 1), {4}, {7}));
  EXPECT_TRUE(has_layout(prims::reshape(x, {2, 2, 6}), {2, 2, 6}, {12, 6, 1}));
  EXPECT_TRUE(has_layout(prims::bitcast(x, DType::Int16), {4, 6, 2}, {12, 2, 1}));
}

TEST(ViewPrims, StayWithinTheirTensorOrItsStorage) {
  const Tensor x = counting({4, 6});
  EXPECT_TRUE(refuses([&] { prims::slice(x, 1, 2, 3, 2); }, "do not fit in size 6"));
  EXPECT_TRUE(refuses([&] { prims::window(x, 0, 5, 1); }, "a window of 5 does not fit"));
  EXPECT_TRUE(refuses([&] { prims::as_strided(x, {5}, {6}, 0); }, "the storage has 96"));
  EXPECT_TRUE(refuses([&] { prims::reshape(aten::t(x), {24}); }, "cannot be viewed"));
  EXPECT_TRUE(refuses([&] { prims::bitcast(x, DType::Float64); }, "last dimension of size 2"));
}

TEST(EmptyStrided, HasExactlyTheStridesAndTheStorageThatTheyNeed) {
  const Tensor x = prims::empty_strided({2, 1, 3}, {1, 50, 4}, DType::Int16);
  EXPECT_TRUE(has_layout(x, {2, 1, 3}, {1, 50, 4}));
  EXPECT_EQ(x.storage()->bytes().value(), 20);
  EXPECT_EQ(prims::empty_strided({0, 3}, {9, 9}, DType::Int16).storage()->bytes().value(), 0);
}

TEST(EmptyStrided, RefusesBadLayouts) {
  const auto make = [](const Shape& sizes, const Strides& strides) {
    prims::empty_strided(sizes, strides, DType::Float32);
  };
  EXPECT_TRUE(refuses([&] { make({2}, {-1}); }, "strides must not be negative"));
  EXPECT_TRUE(refuses([&] { make({2, 2}, {1}); }, "differ in length"));
  EXPECT_TRUE(refuses([&] { make({3}, {1LL << 62}); }, "overflows"));
}

TEST(CopyTo, WritesTheTargetsElementsAndNoOthers) {
  const Tensor base = counting({5});
  const Tensor target = prims::slice(base, 0, 1, 2, 2);
  EXPECT_TRUE(prims::copy_to(target, floats({7, 8})).is(target));
  EXPECT_TRUE(holds(base, {0, 7, 2, 8, 4}));
}

TEST(CopyTo, ReadsAllOfItsSourceFirst) {
  const Tensor square = counting({2, 2});
  prims::copy_to(square, prims::transpose(square, {1, 0}));
  EXPECT_TRUE(holds(square, {0, 2, 1, 3}));

  const Tensor line = counting({1000});
  prims::copy_to(prims::slice(line, 0, 1, 999), prims::slice(line, 0, 0, 999));
  EXPECT_TRUE(holds(prims::slice(line, 0, 1, 999), counting({999}).values()));
}

TEST(Prims, NeitherBroadcastNorPromoteNorTakeNumbers) {
  const Tensor x = counting({2});
  EXPECT_TRUE(refuses([&] { prims::copy_to(x, counting({1})); }, "prims do not broadcast"));
  EXPECT_TRUE(refuses([&] { prims::copy_to(x, longs({1, 2})); }, "prims do not promote"));
  EXPECT_TRUE(refuses([&] { prims::add(x, counting({})); }, "prims do not broadcast"));
  EXPECT_TRUE(refuses([&] { prims::add(x, 1); }, "expected a tensor"));
  EXPECT_TRUE(refuses([] { prims::sqrt(longs({4})); }, "not defined for int64"));
}

TEST(Prims, GiveNewContiguousTensors) {
  const Tensor x = aten::t(counting({2, 3}));
  const Tensor same = prims::convert(x, x.dtype());
  EXPECT_TRUE(has_layout(same, {3, 2}, {2, 1}));
  EXPECT_FALSE(same.shares_storage(x));
  EXPECT_TRUE(has_layout(prims::sum(x, {0}), {1, 2}, {2, 1}));
}

}  // namespace
}  // namespace primref::test
