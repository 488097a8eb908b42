// The in-place, `out=` and copying forms that are derived from functional ops.

#include "tests/support/layouts.hpp"

namespace primref::test {
namespace {

Tensor add_(const Tensor& self, const Tensor& other) {
  return call("aten::add_.Tensor", {self, other}).tensor();
}

Tensor add_out(const Tensor& a, const Tensor& b, const Tensor& out) {
  return call("aten::add.out", {a, b}, {{"out", out}}).tensor();
}

TEST(InPlace, WritesThroughAViewAndReturnsIt) {
  const Tensor base = counting({2, 2});
  const Tensor column = aten::select(base, 1, 1);
  EXPECT_TRUE(add_(column, 10).is(column));
  EXPECT_TRUE(holds(base, {0, 11, 2, 13}));
}

TEST(InPlace, NeitherGrowsNorChangesCategory) {
  EXPECT_TRUE(refuses([] { add_(counting({2}), counting({3, 2})); },
                      "a result of shape [3, 2] cannot be written"));
  EXPECT_TRUE(
      refuses([] { add_(longs({1}), 0.5); }, "a float32 result cannot be written to int64[1]"));
  EXPECT_TRUE(holds(add_(floats({1}), vector_of(DType::Float64, {2})), {3}));
}

TEST(InPlace, AllowsAnIdenticalOrADisjointInput) {
  const Tensor x = counting({4});
  EXPECT_TRUE(holds(add_(x, aten::alias(x)), {0, 2, 4, 6}));
  add_(aten::narrow(x, 0, 0, 2), aten::narrow(x, 0, 2, 2));
  EXPECT_TRUE(holds(x, {4, 8, 4, 6}));
}

TEST(InPlace, RefusesPartialOverlapAndWritesNothing) {
  const Tensor x = counting({4});
  const Tensor square = aten::view(x, {2, 2});
  EXPECT_TRUE(refuses([&] { add_(aten::narrow(x, 0, 1, 3), aten::narrow(x, 0, 0, 3)); },
                      "at offset 1 overlaps the input"));
  EXPECT_TRUE(refuses([&] { add_(square, aten::t(square)); }, "overlaps"));
  EXPECT_TRUE(refuses([&] { add_(aten::expand(x, {2, 4}), 1); }, "one place in memory"));
  EXPECT_TRUE(holds(x, {0, 1, 2, 3}));
}

TEST(InPlace, ReadsAnInputWithGapsBeforeItWrites) {
  const Tensor x = counting({8});
  add_(aten::slice(x, 0, 2, 8, 2), aten::slice(x, 0, 0, 6, 2));
  EXPECT_TRUE(holds(x, {0, 1, 2, 3, 6, 5, 10, 7}));
}

TEST(Out, KeepsTheStridesOfAnOutOfTheRightShape) {
  const Tensor base = counting({6});
  const Tensor out = prims::as_strided(base, {2, 2}, {1, 3}, 1);
  EXPECT_TRUE(call("aten::tril.out", {aten::full({2, 2}, 9.0)}, {{"out", out}}).tensor().is(out));
  EXPECT_TRUE(holds(base, {0, 9, 9, 3, 0, 9}));
}

TEST(Out, IsResizedAndTakesTheResultsStrides) {
  const Tensor out = aten::empty({0});
  add_out(aten::t(counting({2, 3})), 1, out);
  EXPECT_TRUE(has_layout(out, {3, 2}, {1, 3}));
  EXPECT_TRUE(holds(out, {1, 4, 2, 5, 3, 6}));
}

TEST(Out, FollowsTheOpsDTypeRule) {
  const Tensor bytes = vector_of(DType::Int8, {100, 100});
  EXPECT_TRUE(holds(add_out(bytes, bytes, counting({2})), {-56, -56}));
  EXPECT_TRUE(refuses([] { add_out(floats({1}), 1, longs({0})); }, "cannot be written"));
  EXPECT_TRUE(refuses([&] { call("aten::flip.out", {bytes, Ints{0}}, {{"out", counting({2})}}); },
                      "out must be int8"));
  EXPECT_TRUE(holds(
      call("aten::sum.IntList_out", {bytes, Ints{0}}, {{"out", counting({})}}).tensor(), {200}));
  EXPECT_TRUE(holds(call("aten::full.out", {Shape{1}, 2.5}, {{"out", longs({0})}}).tensor(), {2}));
}

TEST(Out, FollowsTheOpsOverlapRule) {
  const Tensor x = counting({4});
  EXPECT_TRUE(
      refuses([&] { call("aten::cat.out", {Value(Tensors{x})}, {{"out", x}}); }, "overlaps"));
  EXPECT_TRUE(
      refuses([&] { add_out(aten::narrow(x, 0, 0, 3), 1, aten::narrow(x, 0, 1, 3)); }, "overlaps"));
  EXPECT_TRUE(holds(add_out(x, 1, x), {1, 2, 3, 4}));
  EXPECT_TRUE(holds(call("aten::flip.out", {x, Ints{0}}, {{"out", x}}).tensor(), {4, 3, 2, 1}));
}

TEST(Out, KeepsItsShapeWhenTheCallFails) {
  const Tensor x = counting({4});
  const Tensor out = aten::narrow(x, 0, 1, 0);
  EXPECT_TRUE(refuses([&] { add_out(aten::narrow(x, 0, 0, 3), 1, out); }, "overlaps"));
  EXPECT_TRUE(has_layout(out, {0}, {1}, 1));
}

TEST(Out, MayBeAList) {
  const Tensors outs = {counting({2}), counting({0})};
  call("aten::split_copy.Tensor_out", {floats({5, 6, 7}), 2}, {{"out", outs}});
  EXPECT_TRUE(holds(outs[0], {5, 6}));
  EXPECT_TRUE(holds(outs[1], {7}));
  EXPECT_TRUE(
      refuses([&] { call("aten::split_copy.Tensor_out", {counting({3}), 1}, {{"out", outs}}); },
              "3 results cannot be written to 2"));
}

TEST(Copying, GivesAContiguousCopyOfTheView) {
  const Tensor x = counting({2, 3});
  const Tensor copy = call("aten::t_copy", {x}).tensor();
  EXPECT_TRUE(has_layout(copy, {3, 2}, {2, 1}));
  EXPECT_FALSE(copy.shares_storage(x));
}

TEST(OutForms, RefuseANumberAsOut) {
  EXPECT_TRUE(
      refuses([] { call("aten::zeros.out", {Ints{2}}, {{"out", 1}}); }, "out must be a tensor"));
}

}  // namespace
}  // namespace primref::test
