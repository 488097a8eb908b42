// Shape ops keep a size symbolic, so that a dynamic batch or length survives analysis.

#include "decomp/decomposer.hpp"
#include "primref/ops/shape.hpp"
#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

/// Runs refs for their results' shapes alone.
class ShapesOnly final : public Decomposer {
 public:
  ShapesOnly() : Decomposer(default_context()) {}

  Tensor read(const Tensor& tensor) override { fail("{} has no data", tensor); }

 private:
  void on_prim(const Operator& /*prim*/, Arguments /*arguments*/,
               const Value& /*result*/) override {}
};

class SymbolicSizes : public testing::Test {
 protected:
  static std::string shape(const Value& result) { return to_string(result.tensor().sizes()); }

  ShapesOnly context;
  ContextScope scope{context};
  Dim n = Dim::symbol("n", 4);
  Tensor x = Tensor::abstract(DType::Float32, {n, 6});
};

TEST_F(SymbolicSizes, SurviveViews) {
  EXPECT_EQ(shape(aten::unflatten(x, 1, {-1, 2})), "[n, 3, 2]");
  EXPECT_EQ(shape(aten::unfold(x, 0, 3, 1)), "[n - 2, 6, 3]");
  EXPECT_EQ(shape(aten::diagonal(x, 2)), "[4]");
  EXPECT_EQ(shape(aten::split(x, 4, 1).back()), "[n, 2]");
  EXPECT_EQ(shape(aten::chunk(aten::cat({x, x}), 2).back()), "[n, 6]");
  EXPECT_EQ(shape(aten::split_with_sizes(x, {1, n - 1}).back()), "[n - 1, 6]");
  EXPECT_EQ(shape(call("aten::view.dtype", {x, DType::Int16})), "[n, 12]");
  EXPECT_TRUE(call("aten::sym_numel", {x}).to<Dim>().is(6 * n));
}

TEST_F(SymbolicSizes, SurviveCopies) {
  EXPECT_EQ(shape(aten::stack({x, x})), "[2, n, 6]");
  EXPECT_EQ(shape(aten::repeat(x, {n, 2})), "[n*n, 12]");
  EXPECT_EQ(shape(aten::repeat_interleave(x, 3, 0)), "[3*n, 6]");
  EXPECT_EQ(shape(aten::roll(x, {-2}, {0})), "[n, 6]");
  EXPECT_EQ(shape(aten::triu(x, n)), "[n, 6]");
  EXPECT_EQ(shape(aten::diag_embed(aten::t(x), 1)), "[6, n + 1, n + 1]");
  EXPECT_EQ(shape(call("aten::select_scatter", {x, aten::select(x, 1, 0), 1, 2})), "[n, 6]");
  EXPECT_EQ(shape(call("aten::pixel_shuffle", {aten::expand(x, {4, n, 6}), 2})), "[1, 2*n, 12]");
  for (const char* mode : {"constant", "reflect", "replicate", "circular"}) {
    EXPECT_EQ(shape(aten::pad(aten::t(x), {1, 2}, mode)), "[6, n + 3]");
  }
}

TEST_F(SymbolicSizes, SurviveFactoriesAndTransforms) {
  EXPECT_EQ(shape(aten::arange(1, n)), "[n - 1]");
  EXPECT_EQ(shape(aten::arange(n, 0, -1, DType::Float32)), "[n]");
  EXPECT_EQ(shape(aten::eye(n, 2)), "[n, 2]");
  EXPECT_EQ(shape(call("aten::linspace", {0, 1, n})), "[n]");
  EXPECT_EQ(shape(call("aten::hann_window", {n})), "[n]");
  EXPECT_EQ(shape(call("aten::fft_rfft2", {aten::t(x)})), "[6, (n//2) + 1]");
  EXPECT_EQ(shape(call("aten::fft_irfft", {aten::t(x)})), "[6, 2*n - 2]");
  EXPECT_EQ(shape(call("aten::stft", {aten::t(x), 4}, {{"return_complex", true}})),
            "[6, 3, n - 3]");
}

}  // namespace
}  // namespace primref::test
