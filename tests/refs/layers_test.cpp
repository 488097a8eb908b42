#include <cmath>

#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

const Value kNone;

Value run(std::string_view op, const Values& arguments) {
  return call("aten::" + std::string(op), arguments);
}

Tensor shaped(const Shape& sizes, const std::vector<Scalar>& values) {
  return Tensor::of(DType::Float32, sizes, values);
}

Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value,
                 const Value& mask = {}) {
  return run("scaled_dot_product_attention", {query, key, value, mask}).tensor();
}

TEST(Norms, StayAccurateFarFromZero) {
  const Tensor x = aten::contiguous(shaped({1, 2, 1, 2}, {9999, 10001, 10001, 9999}),
                                    MemoryFormat::ChannelsLast);
  const std::vector<Scalar> expected = {-1, 1, 1, -1};
  EXPECT_TRUE(holds(run("group_norm", {x, 1, kNone, kNone, 0.0}).tensor(), expected));
  EXPECT_TRUE(holds(run("layer_norm", {x, Ints{2}, kNone, kNone, 0.0}).tensor(), expected));
  for (const char* op : {"batch_norm", "instance_norm"}) {
    EXPECT_TRUE(
        holds(run(op, {x, kNone, kNone, kNone, kNone, true, 0.1, 0.0, false}).tensor(), expected));
  }
}

TEST(Norms, SquareHalfPrecisionWithoutOverflow) {
  const Tensor x = vector_of(DType::Float16, {-1024, 1024});
  EXPECT_TRUE(holds(run("rms_norm", {x, Ints{2}}).tensor(), {-1, 1}));
  EXPECT_TRUE(holds(run("layer_norm", {x, Ints{2}}).tensor(), {-1, 1}));
}

TEST(Norms, RefuseParametersThatDoNotFit) {
  const Tensor x = counting({2, 4});
  EXPECT_TRUE(
      refuses([&] { run("layer_norm", {x, Ints{2}}); }, "must end in normalized_shape [2]"));
  EXPECT_TRUE(refuses([&] { run("layer_norm", {x, Ints{4}, counting({4}, DType::Float64)}); },
                      "dtype of a parameter"));
  EXPECT_TRUE(
      refuses([&] { run("group_norm", {x, 3}); }, "4 channels cannot be split into 3 groups"));
  EXPECT_TRUE(refuses([&] { run("group_norm", {x, 0}); }, "must be positive"));
  EXPECT_TRUE(
      refuses([&] { run("batch_norm", {x, kNone, kNone, kNone, kNone, false, 0.1, 0.1, false}); },
              "needed outside training"));
}

TEST(LayerNormBackward, WritesOnlyTheOutsThatAreAskedFor) {
  const Tensor x = counting({2, 1});
  const Tensor one = floats({1});
  const Tensor unasked = floats({7});
  const Tensor grad_bias = floats({});
  call("aten::native_layer_norm_backward.out",
       {x + 2, x, Ints{1}, x, x, one, one, Values{false, false, true}},
       {{"out0", unasked}, {"out1", floats({})}, {"out2", grad_bias}});
  EXPECT_TRUE(holds(unasked, {7}));
  EXPECT_TRUE(holds(grad_bias, {5}));
}

TEST(BatchNorm, TracksTheUnbiasedVariance) {
  const Tensor mean = floats({10});
  const Tensor variance = floats({4});
  run("batch_norm", {shaped({2, 1}, {0, 4}), kNone, kNone, mean, variance, true, 0.5, 0.0, false});
  EXPECT_TRUE(holds(mean, {6}));
  EXPECT_TRUE(holds(variance, {6}));
}

TEST(Attention, GivesZerosForAFullyMaskedRow) {
  const Tensor x = aten::ones({1, 1, 2, 1}, DType::Float32);
  const Tensor mask = Tensor::of(DType::Bool, {2, 2}, {false, false, true, true});
  EXPECT_TRUE(holds(attention(x, x, shaped({1, 1, 2, 1}, {2, 4}), mask), {0, 3}));
}

TEST(Attention, KeepsHugeScoresFiniteAndNaNVisible) {
  const Tensor key = shaped({2, 1}, {1e15, -1e15});
  EXPECT_TRUE(
      holds(attention(shaped({2, 1}, {1e15, kNaN}), key, shaped({2, 1}, {2, 4})), {2, kNaN}));
}

TEST(Attention, LaysItsOutputOutLikeTheQuery) {
  const Tensor x = aten::transpose(counting({2, 3, 4, 5}), 1, 2);
  EXPECT_EQ(to_ints(attention(x, x, x).strides()), to_ints(x.strides()));
}

TEST(Attention, RefusesMasksAndHeadsThatDoNotFit) {
  const Tensor x = counting({1, 3, 2, 2});
  const Tensor fewer = counting({1, 2, 2, 2});
  EXPECT_TRUE(refuses([&] { attention(x, x, x, counting({2, 2}, DType::Int64)); }, "attn_mask"));
  EXPECT_TRUE(
      refuses([&] { run("_scaled_dot_product_flash_attention_for_cpu", {x, fewer, fewer}); },
              "3 query heads cannot share 2"));
}

TEST(Losses, TakeInfiniteAndHugeLogits) {
  EXPECT_TRUE(holds(
      run("cross_entropy_loss", {shaped({1, 3}, {1e30, -kInf, 0}), longs({2})}).tensor(), {1e30}));
  EXPECT_TRUE(holds(run("soft_margin_loss", {floats({-1000}), floats({1})}).tensor(), {1000}));
  EXPECT_TRUE(holds(run("binary_cross_entropy_with_logits", {floats({-40}), floats({0})}).tensor(),
                    {std::exp(-40.0)}, 1e-5));
}

TEST(Losses, KeepTheLayoutOfHalfPrecisionOperands) {
  const Tensor x = aten::t(counting({2, 3}, DType::BFloat16));
  EXPECT_EQ(to_ints(run("huber_loss", {x, x, 0}).tensor().strides()), (Ints{1, 3}));
}

TEST(Losses, AverageNoSamplesToNaN) {
  EXPECT_TRUE(holds(run("multi_margin_loss", {counting({0, 3}), longs({})}).tensor(), {kNaN}));
}

TEST(Losses, NameValuesOutOfRange) {
  EXPECT_TRUE(refuses([] { run("binary_cross_entropy", {floats({1.5}), floats({1})}); },
                      "between 0 and 1, but holds 1.5"));
  EXPECT_TRUE(
      refuses([] { run("multilabel_margin_loss", {floats({1, 2}), longs({0, 5})}); }, "target 5"));
  EXPECT_TRUE(refuses([] { run("mse_loss", {floats({1}), floats({1}), 3}); }, "reduction must be"));
}

Tensor ctc_loss(int steps, const Tensor& targets, const Ints& input_lengths) {
  const Tensor halves = aten::full({steps, 1, 2}, std::log(0.5), DType::Float64);
  return run("ctc_loss.IntList",
             {halves, targets, input_lengths, Ints{targets.size(0).value()}, 0, 2})
      .tensor();
}

TEST(CtcLoss, CountsAlignments) {
  // One label has an alignment for each run of steps, and a repeated one needs a blank between.
  EXPECT_TRUE(holds(ctc_loss(3, longs({1}), {3}), {-std::log(6.0 / 8)}, 1e-12));
  EXPECT_TRUE(holds(ctc_loss(3, longs({1, 1}), {3}), {-std::log(1.0 / 8)}, 1e-12));
  EXPECT_TRUE(holds(ctc_loss(3, longs({1, 1}), {2}), {kInf}));
}

TEST(CtcLoss, RefusesLabelsAndLengthsOutOfRange) {
  EXPECT_TRUE(refuses([] { ctc_loss(3, longs({7}), {3}); }, "7"));
  EXPECT_TRUE(refuses([] { ctc_loss(3, longs({1}), {4}); }, "input length 4 exceeds"));
}

TEST(PackedSequences, RefuseCountsThatDoNotDescribeTheData) {
  EXPECT_TRUE(
      refuses([] { run("_pack_padded_sequence", {counting({3, 2}), longs({1, 2}), false}); },
              "descending order"));
  EXPECT_TRUE(
      refuses([] { run("_pad_packed_sequence", {counting({3}), longs({2, 2}), false, 0, 0}); },
              "adds up to 4 rows"));
}

}  // namespace
}  // namespace primref::test
