#include "tests/support/layouts.hpp"

namespace primref::test {
namespace {

TEST(Wrapping, ReadsAndWritesTheCallersMemory) {
  std::array<float, 6> memory = {0, 1, 2, 3, 4, 5};
  const Tensor columns = Tensor::wrap(memory.data(), DType::Float32, {3, 2}, {1, 3});
  EXPECT_TRUE(holds(columns + 0, {0, 3, 1, 4, 2, 5}));
  aten::copy_(aten::select(columns, 0, 1), floats({7, 8}));
  EXPECT_EQ(memory, (std::array<float, 6>{0, 7, 2, 3, 8, 5}));
}

TEST(Wrapping, KeepsTheOwnerAliveForAsLongAsAnyView) {
  auto owner = std::make_shared<std::array<float, 2>>();
  const std::weak_ptr<void> watched = owner;
  Tensor view = aten::select(Tensor::wrap(owner->data(), DType::Float32, {2}, {1}, owner), 0, 1);
  owner.reset();
  EXPECT_FALSE(watched.expired());
  view = Tensor();
  EXPECT_TRUE(watched.expired());
}

TEST(Wrapping, SeesThatTwoWrapsOverlap) {
  std::array<float, 4> memory = {1, 2, 3, 4};
  const Tensor front = Tensor::wrap(memory.data(), DType::Float32, {3});
  const Tensor back = Tensor::wrap(memory.data() + 1, DType::Float32, {3});
  EXPECT_TRUE(refuses([&] { aten::copy_(back, front); }, "overlaps"));
  EXPECT_EQ(memory, (std::array<float, 4>{1, 2, 3, 4}));
}

TEST(Wrapping, CannotGrow) {
  std::array<float, 2> memory = {};
  const Tensor x = Tensor::wrap(memory.data(), DType::Float32, {2});
  EXPECT_TRUE(refuses([&] { call("aten::resize_", {x, Shape{3}}); }, "cannot grow"));
  EXPECT_TRUE(has_layout(x, {2}, {1}));
}

TEST(Wrapping, OnlyAnEmptyTensorMayBeANullPointer) {
  EXPECT_TRUE(holds(Tensor::wrap(nullptr, DType::Float32, {0, 3}), {}));
  EXPECT_TRUE(refuses([] { Tensor::wrap(nullptr, DType::Float32, {1}); }, "null pointer"));
}

TEST(Tensor, ALayoutMustLieWithinItsStorage) {
  const Tensor x = counting({4});
  EXPECT_TRUE(refuses([&] { Tensor(x.dtype(), {{2}, {3}, 1}, x.storage()); },
                      "need 20 bytes, but the storage has 16"));
}

TEST(Tensor, EveryHandleSeesAChangeOfLayout) {
  const Tensors handles(2, counting({2, 3}));
  call("aten::t_", {handles[0]});
  EXPECT_TRUE(has_layout(handles[1], {3, 2}, {1, 3}));
}

TEST(Tensor, DimensionsCountFromEitherEnd) {
  EXPECT_EQ(wrap_dim(-1, 3), 2);
  EXPECT_EQ(wrap_dim(-3, 3), 0);
  EXPECT_EQ(wrap_dim(-1, 0), 0);
  EXPECT_TRUE(refuses([] { wrap_dim(3, 3); }, "dimension 3 is out of range [-3, 2]"));
  EXPECT_TRUE(refuses([] { wrap_dim(1, 0); }, "out of range [-1, 0]"));
  EXPECT_TRUE(refuses([] { counting({}).size(0); }, "a 0-d tensor has no dimension 0"));
}

TEST(Scalar, KindAndBitsTellNumbersApart) {
  EXPECT_TRUE(Scalar(true).equals(1));
  EXPECT_FALSE(Scalar(1).is(1.0));
  EXPECT_FALSE(Scalar(1).is(true));
  EXPECT_FALSE(Scalar(0.0).is(-0.0));
  EXPECT_TRUE(Scalar(kNaN).is(kNaN));
  EXPECT_TRUE(refuses([] { Scalar(1e19).to_int(); }, "does not fit"));
}

TEST(Printing, NamesDTypeAndShape) {
  EXPECT_EQ(to_string(counting({2, 3})), "float32[2, 3]");
  EXPECT_EQ(to_string(Tensor::abstract(DType::Bool, {2 * Dim::symbol("n")})), "bool[2*n]");
  EXPECT_EQ(to_string(Tensor()), "None");
}

TEST(Printing, NestsRowsInLogicalOrder) {
  EXPECT_EQ(format_values(aten::t(counting({2, 3}))), "[[0, 3],\n [1, 4],\n [2, 5]]");
  EXPECT_EQ(format_values(counting({})), "0");
  EXPECT_EQ(format_values(counting({2, 0})), "[]");
}

TEST(Printing, ShowsSpecialValues) {
  EXPECT_EQ(format_values(floats({-0.0, kInf, kNaN, 1e-30})), "[-0, inf, nan, 1e-30]");
  EXPECT_EQ(format_values(vector_of(DType::Complex64, {Scalar::complex(1, -2)})), "[1-2j]");
  EXPECT_EQ(format_values(longs({(1LL << 53) + 1})), "[9007199254740993]");
}

TEST(Printing, IgnoresTheStrideOfASingleRow) {
  const Tensor row(DType::Int64, {{1, 2}, {1LL << 62, 1}}, longs({7, 8}).storage());
  EXPECT_EQ(format_values(row), "[[7, 8]]");
}

TEST(Printing, LeavesOutTheMiddleOfALargeTensor) {
  EXPECT_EQ(format_values(counting({1001})), "[0, 1, 2, ..., 998, 999, 1000]");
}

}  // namespace
}  // namespace primref::test
