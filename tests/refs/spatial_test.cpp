#include "primref/ops/spatial.hpp"

#include "primref/executor/runtime.hpp"
#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

Tensor row(const std::vector<Scalar>& values, DType dtype = DType::Float32) {
  return Tensor::of(dtype, {1, 1, 1, values.size()}, values);
}

Tensor run(const std::string& name, const Values& arguments) {
  return call("aten::" + name, arguments).tensor();
}

Tensors run_all(const std::string& name, const Values& arguments) {
  return call("aten::" + name, arguments).to<Tensors>();
}

TEST(Convolution, RoundsHalfPrecisionOnceAfterTheBias) {
  const Tensor bias = vector_of(DType::Float16, {1});
  const Tensor x = row({2048, 1}, DType::Float16);
  EXPECT_TRUE(holds(aten::conv2d(x, row({1, 1}, DType::Float16), bias), {2050}));
}

TEST(Convolution, SamePaddingPutsTheOddElementAtTheEnd) {
  EXPECT_TRUE(holds(run("conv2d.padding", {row({1, 2, 3}), row({1, 10}), Value(), 1, "same"}),
                    {21, 32, 3}));
}

TEST(Convolution, AnEmptyBatchHasZeroGradients) {
  const Tensor x = counting({0, 1, 1, 3});
  const Tensor y = aten::conv2d(x, row({1, 2}));
  const Tensors grads = aten::convolution_backward(y, x, row({1, 2}), std::nullopt, {1}, {0}, {1},
                                                   false, {0}, 1, {false, true, true});
  EXPECT_FALSE(grads[0].defined());
  EXPECT_TRUE(holds(grads[1], {0, 0}));
  EXPECT_TRUE(holds(grads[2], {0}));
}

TEST(Convolution, NamesWhatIsWrong) {
  const Tensor x = counting({1, 2, 3, 3});
  EXPECT_TRUE(refuses([&] { aten::conv2d(x, counting({1, 3, 1, 1})); }, "takes 3 channels"));
  EXPECT_TRUE(refuses([&] { aten::conv2d(x, counting({1, 2, 4, 1})); }, "leaves nothing of input"));
  EXPECT_TRUE(refuses([&] { aten::conv2d(x, counting({1, 2, 1, 1}), floats({1, 2})); },
                      "bias must have shape [1]"));
  EXPECT_TRUE(
      refuses([&] { run("conv2d.padding", {x, x, Value(), 2, "same"}); }, "needs stride 1"));
  EXPECT_TRUE(
      refuses([&] { run("conv_transpose2d.input", {x, counting({2, 1, 1, 1}), Value(), 2, 0, 2}); },
              "output_padding [2, 2] must be smaller"));
}

TEST(MaxPool, PicksTheFirstMaximumButTheLastNaN) {
  const Tensors pooled =
      run_all("max_pool2d_with_indices", {row({3, 3, 1, kNaN, 9, kNaN}), Ints{1, 3}});
  EXPECT_TRUE(holds(pooled[0], {3, kNaN}));
  EXPECT_TRUE(holds(pooled[1], {0, 5}));
}

TEST(MaxPool, NeverPointsAtPaddingThatTies) {
  for (const Tensor& x : {row({-kInf, -kInf}), row({-128, -128}, DType::Int8)}) {
    EXPECT_TRUE(
        holds(run_all("max_pool2d_with_indices", {x, Ints{1, 2}, 1, Ints{0, 1}})[1], {0, 0, 1}));
  }
}

TEST(MaxPool, IndexesChannelsLastVolumesOfMinusInfinity) {
  const Tensor x = aten::clone(aten::full({1, 2, 2, 1, 1}, -kInf), MemoryFormat::ChannelsLast3d);
  EXPECT_TRUE(holds(run_all("max_pool3d_with_indices", {x, 1})[1], {0, 1, 0, 1}));
}

TEST(MaxUnpool, RefusesAnIndexOutsideTheChannel) {
  EXPECT_TRUE(refuses([] { run("max_unpool2d", {row({1}), row({4}, DType::Int64), Ints{2, 2}}); },
                      "index 4 is out of range"));
}

TEST(AvgPool, RoundsIntegersTowardZero) {
  EXPECT_TRUE(holds(run("avg_pool2d", {row({-1, -2, 1, 2}, DType::Int64), Ints{1, 2}}), {-1, 1}));
}

TEST(AvgPool, WritesOnlyTheElementsOfAStridedOut) {
  const Tensor memory = aten::zeros({1, 1, 1, 4});
  call("aten::avg_pool3d.out", {row({1, 2}), 1}, {{"out", aten::slice(memory, 3, 0, 4, 2)}});
  EXPECT_TRUE(holds(memory, {1, 0, 2, 0}));
}

TEST(AdaptiveAvgPool, KeepsAnInfinityWithinItsWindows) {
  EXPECT_TRUE(holds(aten::adaptive_avg_pool2d(row({1, 3, kInf, 5, 7}), {1, 3}), {2, kInf, 6}));
}

TEST(Pooling, NeedsNoMemoryForEachTap) {
  const Tensor x = aten::ones({1, 1, 256, 256});
  const auto workspace = [](const std::string& name, const Values& arguments) {
    Explanation explanation;
    Function([&](Arguments given) { return call("aten::" + name, {given.begin(), given.end()}); })(
        arguments, explanation);
    return explanation.workspace_bytes;
  };
  const std::int64_t limit = 4 * x.numel().value() * item_size(x.dtype());
  EXPECT_LE(workspace("max_pool2d_with_indices", {x, 9, 1, 4}), limit);
  EXPECT_LE(workspace("avg_pool2d", {x, 9, 1, 4}), limit);
}

TEST(Upsample, NearestKeepsEveryBit) {
  EXPECT_TRUE(holds(run("upsample_nearest2d", {row({-0.0, 1e-45}), Ints{1, 4}}),
                    {-0.0, -0.0, 1e-45, 1e-45}));
}

TEST(Upsample, TheSameSizeGivesACopy) {
  const Tensor x = row({1, kInf});
  const Tensor y = run("upsample_bilinear2d", {x, Ints{1, 2}, false});
  EXPECT_TRUE(holds(y, {1, kInf}));
  EXPECT_FALSE(y.shares_storage(x));
}

TEST(Upsample, AntialiasesAnImageOfOneColumn) {
  EXPECT_TRUE(holds(run("_upsample_bilinear2d_aa", {counting({1, 1, 6, 1}), Ints{3, 1}, false}),
                    {5.0 / 7, 2.5, 30.0 / 7}, 1e-6));
}

TEST(Upsample, CubicOvershootSaturatesInBytes) {
  const std::vector<Scalar> values =
      run("upsample_bicubic2d", {row({0, 0, 255, 255}, DType::UInt8), Ints{1, 8}, false}).values();
  EXPECT_EQ(values[2].to_int(), 0);
  EXPECT_EQ(values[5].to_int(), 255);
}

TEST(Upsample, RefusesScalesThatGiveNoSize) {
  const auto scaled = [](double scale) {
    return [=] { run("upsample_nearest2d.vec", {row({1}), Value(), Values{scale, scale}}); };
  };
  EXPECT_TRUE(refuses(scaled(0.5), "output_size must be at least 1"));
  EXPECT_TRUE(refuses(scaled(kNaN), "cannot be scaled by"));
  EXPECT_TRUE(refuses(scaled(1e300), "cannot be scaled by"));
}

TEST(GridSample, AFarPointSeesOnlyThePadding) {
  const Tensor grid = Tensor::of(DType::Float32, {1, 1, 2, 2}, {-1e30, 0, 1e30, 0});
  EXPECT_TRUE(holds(run("grid_sampler", {row({kInf, 2}), grid, 0, 0, false}), {0, 0}));
  EXPECT_TRUE(holds(run("grid_sampler", {row({1, 2}), grid, 0, 1, false}), {1, 2}));
}

TEST(Col2im, RefusesColumnsOfAnotherImage) {
  EXPECT_TRUE(refuses([] { run("col2im", {counting({4, 5}), 3, 2, 1, 0, 1}); },
                      "self must have shape [4, 4]"));
}

}  // namespace
}  // namespace primref::test
