#include <cmath>

#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

Tensor run(std::string_view op, const Values& arguments, const Keywords& options = {}) {
  return call("aten::" + std::string(op), arguments, options).tensor();
}

Tensor matrix(const Shape& sizes, const std::vector<Scalar>& values) {
  return Tensor::of(DType::Float32, sizes, values);
}

Tensor einsum(const char* equation, const Tensors& operands) {
  return run("einsum", {equation, operands});
}

TEST(Products, ABetaOfZeroDropsNaN) {
  const Tensor nan = floats({kNaN});
  const Keywords drop = {{"beta", 0}};
  EXPECT_TRUE(holds(run("addmv", {nan, counting({1, 2}), floats({1, 3})}, drop), {3}));
  EXPECT_TRUE(holds(run("addr", {nan, floats({2}), floats({3})}, drop), {6}));
  EXPECT_TRUE(holds(run("addbmm", {nan, counting({2, 1, 1}), counting({2, 1, 1})}, drop), {1}));
}

TEST(Products, HalfPrecisionRoundsOnce) {
  const Tensor x = Tensor::of(DType::Float16, {1, 1}, {300});
  const Tensor tiny = Tensor::of(DType::Float16, {1, 1}, {0.125});
  EXPECT_TRUE(holds(einsum("ij,jk,kl", {x, x, tiny}), {11250}));
  EXPECT_TRUE(holds(run("linalg_multi_dot", {Tensors{x, x, tiny}}), {11250}));
}

TEST(Products, RefuseShapesThatDoNotMeet) {
  EXPECT_TRUE(
      refuses([] { run("baddbmm", {counting({}), counting({2, 1, 1}), counting({1, 1, 1})}); },
              "differ in batch size"));
  EXPECT_TRUE(refuses([] { run("tensordot", {counting({2}), counting({3}), Ints{0}, Ints{0}}); },
                      "contracted sizes 2 and 3 differ"));
  EXPECT_TRUE(
      refuses([] { run("cross", {counting({2}), counting({2})}); }, "no dimension of size 3"));
  EXPECT_TRUE(refuses([] { run("matrix_exp", {counting({2, 3})}); }, "square"));
}

TEST(Linear, WritesOnlyTheElementsOfAStridedOut) {
  const Tensor memory = aten::zeros({4}, DType::Float32);
  run("linear.out", {floats({1, 1}), counting({2, 2})}, {{"out", aten::slice(memory, 0, 0, 4, 2)}});
  EXPECT_TRUE(holds(memory, {1, 0, 5, 0}));
}

TEST(Linear, RefusesAnOutThatIsNotOneMatrix) {
  const Tensor out = aten::transpose(counting({3, 2, 4}), 0, 1);
  EXPECT_TRUE(
      refuses([&] { run("linear.out", {counting({2, 3, 1}), counting({4, 1})}, {{"out", out}}); },
              "cannot be viewed as one"));
}

TEST(Kron, TakesOperandsOfDifferentLayouts) {
  EXPECT_TRUE(holds(run("kron", {aten::t(counting({2, 2})), counting({2, 2})}),
                    {0, 0, 0, 2, 0, 0, 4, 6, 0, 1, 0, 3, 2, 3, 6, 9}));
}

TEST(Einsum, TakesDiagonalsEllipsesAndImplicitResults) {
  EXPECT_TRUE(holds(einsum("iii", {counting({2, 2, 2})}), {7}));
  EXPECT_TRUE(holds(einsum("bA", {counting({2, 2})}), {0, 2, 1, 3}));
  EXPECT_TRUE(holds(einsum("...i, i -> ...", {counting({2, 2}), floats({1, 10})}), {10, 32}));
}

TEST(Einsum, FollowsAPath) {
  const Tensors operands = {counting({1, 2}), counting({2, 2}), floats({1, 10})};
  EXPECT_TRUE(holds(run("einsum", {"ij,jk,k", operands}, {{"path", Ints{2, 1, 0, 1}}}), {32}));
  EXPECT_TRUE(refuses([&] { run("einsum", {"ij,jk,k", operands}, {{"path", Ints{0, 1, 0, 2}}}); },
                      "cannot pair operands 0 and 2"));
}

TEST(Einsum, NamesWhatIsWrongWithAnEquation) {
  const Tensor x = counting({2, 3});
  EXPECT_TRUE(refuses([&] { einsum("ij,jk", {x}); }, "names 2 operands, but there are 1"));
  EXPECT_TRUE(refuses([&] { einsum("", {}); }, "but there are 0"));
  EXPECT_TRUE(refuses([&] { einsum("i1", {x}); }, "must be letters"));
  EXPECT_TRUE(refuses([&] { einsum("i..", {x}); }, "outside its one ellipsis"));
  EXPECT_TRUE(refuses([&] { einsum("ijk", {x}); }, "does not fit the rank"));
  EXPECT_TRUE(refuses([&] { einsum("ii", {x}); }, "repeated with sizes 2 and 3"));
  EXPECT_TRUE(refuses([&] { einsum("ij->k", {x}); }, "subscript k is in no operand"));
  EXPECT_TRUE(refuses([&] { einsum("ij->ii", {x}); }, "subscript i is repeated"));
}

TEST(MatrixExp, TurnsByALargeAngle) {
  const double cosine = std::cos(100.0);
  const double sine = std::sin(100.0);
  EXPECT_TRUE(holds(run("matrix_exp", {matrix({2, 2}, {0, -100, 100, 0})}),
                    {cosine, -sine, sine, cosine}, 1e-6));
}

TEST(MatrixExp, KeepsEachMatrixOfABatchApart) {
  const Tensor batch = matrix({3, 2, 2}, {0, 1, 0, 0, kInf, 0, 0, 0, 0, 1e6, 0, 0});
  EXPECT_TRUE(
      holds(run("matrix_exp", {batch}), {1, 1, 0, 1, kNaN, kNaN, kNaN, kNaN, 1, 1e6, 0, 1}, 1e-6));
}

TEST(Factorisations, ReportThatTheyHaveNoReference) {
  EXPECT_TRUE(refuses([] { run("matrix_power", {counting({2, 2}), -1}); }, "no reference"));
  EXPECT_TRUE(refuses([] { run("linalg_matrix_norm", {counting({2, 2}), 2}); }, "no reference"));
}

TEST(VectorNorm, OfOneElementNeitherOverflowsNorUnderflows) {
  EXPECT_TRUE(holds(run("linalg_vector_norm", {matrix({2, 1}, {-1e30, 1e-30}), 3, Ints{1}}),
                    {1e30, 1e-30}));
}

TEST(VectorNorm, RefusesWhatHasNoValue) {
  EXPECT_TRUE(refuses([] { run("linalg_vector_norm", {floats({}), kInf}); }, "undefined"));
  EXPECT_TRUE(refuses([] { run("linalg_vector_norm", {floats({1})}, {{"dtype", DType::Float16}}); },
                      "no narrower"));
}

TEST(Distances, DoNotCancelFarFromTheOrigin) {
  EXPECT_TRUE(holds(
      run("cdist", {matrix({1, 2}, {1e6, 1e6}), matrix({1, 2}, {1e6 + 3, 1e6 + 4}), 2.0, 1}), {5}));
}

TEST(Distances, CarryNaN) {
  EXPECT_TRUE(holds(run("cdist", {matrix({1, 2}, {kNaN, 1}), counting({1, 2}), kInf}), {kNaN}));
}

TEST(Distances, ListPairsInRowMajorOrder) {
  for (const int rows : {0, 1, 2, 3, 57}) {
    std::vector<Scalar> gaps;
    for (int first = 0; first < rows; ++first) {
      for (int second = first + 1; second < rows; ++second) {
        gaps.emplace_back(second * second - first * first);
      }
    }
    const Tensor x = counting({rows, 1});
    EXPECT_TRUE(holds(run("pdist", {x * x}), gaps)) << rows << " rows";
  }
}

TEST(CosineSimilarity, OfAZeroVectorIsZeroInHalfPrecision) {
  const Tensor zeros = aten::zeros({1, 2}, DType::Float16);
  EXPECT_TRUE(holds(run("cosine_similarity", {zeros, zeros + 1}), {0}));
}

}  // namespace
}  // namespace primref::test
