// Eager calls: what the plan cache tells apart, and what a call may do to its arguments.

#include "primref/executor/runtime.hpp"

#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

TEST(PlanCache, TellsScalarsApartByKindAndBits) {
  const Tensor x = vector_of(DType::Bool, {true});
  EXPECT_EQ((x * true).dtype(), DType::Bool);
  EXPECT_EQ((x * 1).dtype(), DType::Int64);
  EXPECT_EQ((x * 1.0).dtype(), DType::Float32);
  EXPECT_TRUE(holds(x * 0.0, {0.0}));
  EXPECT_TRUE(holds(x * -0.0, {-0.0}));
}

TEST(PlanCache, ServesEveryRowOfAMatrixWithOneTrace) {
  int traces = 0;
  const Function tail([&](Arguments in) {
    ++traces;
    return Tensors{aten::slice(in[0].tensor(), 0, 1), in[0].tensor() * 2};
  });
  const Tensor matrix = counting({3, 2});
  for (int row = 0; row < 3; ++row) {
    const auto results = tail({aten::select(matrix, 0, row)}).to<Tensors>();
    EXPECT_TRUE(holds(results[0], {2 * row + 1}));
    EXPECT_TRUE(holds(results[1], {4 * row, 4 * row + 2}));
  }
  EXPECT_EQ(traces, 1);
}

TEST(PlanCache, TracesAgainWhereAnOffsetIsAbsolute) {
  const Tensor matrix = counting({3, 2});
  for (int row = 0; row < 3; ++row) {
    EXPECT_TRUE(holds(prims::as_strided(aten::select(matrix, 0, row), {1}, {1}, 3), {3}));
  }
}

TEST(PlanCache, ForgetsTheLeastRecentlyUsed) {
  Runtime runtime({.function_plan_cache_size = 2});
  int traces = 0;
  const Function negate([&](Arguments in) { return ++traces, -in[0].tensor(); }, runtime);
  for (const int size : {1, 2, 1, 3, 1, 2}) {
    negate({counting({size})});
  }
  EXPECT_EQ(traces, 4);
}

TEST(Runtime, SeesWritesThroughSeparatelyWrappedMemory) {
  std::array<float, 4> memory = {1, 2, 3, 4};
  const Function write_then_read([](Arguments in) {
    aten::copy_(in[0].tensor(), 0);
    return in[1].tensor() + 10;
  });
  const Value result = write_then_read({Tensor::wrap(memory.data(), DType::Float32, {2}),
                                        Tensor::wrap(&memory[1], DType::Float32, {3})});
  EXPECT_TRUE(holds(result.tensor(), {10, 13, 14}));
}

TEST(Runtime, AFailedCallLeavesItsArgumentsAlone) {
  const Tensor x = longs({6, 8});
  EXPECT_TRUE(refuses([&] { call("aten::floor_divide_.Tensor", {x, longs({2, 0})}); },
                      "integer division by zero"));
  EXPECT_TRUE(holds(x, {6, 8}));
}

TEST(Runtime, ReadsCapturedTensorsAtEachCall) {
  const Tensor captured = floats({1});
  const Function add([&](Arguments in) { return in[0].tensor() + captured * 2; });
  EXPECT_TRUE(holds(add({floats({1})}).tensor(), {3}));
  aten::copy_(captured, 5);
  EXPECT_TRUE(holds(add({floats({1})}).tensor(), {11}));
}

TEST(Runtime, GivesEachCallItsOwnResult) {
  const Tensor first = floats({1}) + 1;
  const Tensor second = floats({5}) + 1;
  EXPECT_TRUE(holds(first, {2}));
  EXPECT_TRUE(holds(second, {6}));
}

TEST(Runtime, StrictModeRefusesTheInterpreter) {
  Runtime strict({.strict = true});
  const ContextScope scope(strict);
  EXPECT_TRUE(refuses([] { aten::exp(vector_of(DType::Complex64, {1})); },
                      "strict mode forbids the interpreter"));
}

TEST(Runtime, NamesAnOpWithoutAReference) {
  EXPECT_TRUE(refuses([] { call("aten::linalg_qr", {counting({2, 2})}); },
                      "aten::linalg_qr has no reference"));
}

TEST(Philox, GivesThePublishedBlockOnBothBackends) {
  // The known answer of Philox4x32-10 for a counter and a key of zeros, from Random123.
  const std::vector<Scalar> block = {static_cast<std::int64_t>(0xe169c58d6627e8d5),
                                     static_cast<std::int64_t>(0x9b00dbd8bc57ac4c)};
  const Tensor key = longs({123456789012345, -7});
  std::vector<Scalar> expected;
  for (const char* backend : {"interpreter", "onednn"}) {
    Runtime runtime({.backend = backend, .strict = true});
    const ContextScope scope(runtime);
    EXPECT_TRUE(holds(prims::philox(longs({0, 0}), {2}), block));
    const Tensor bits = prims::philox(key, {7, 13});
    expected = expected.empty() ? bits.values() : expected;
    EXPECT_TRUE(holds(bits, expected));
  }
}

}  // namespace
}  // namespace primref::test
