// Calls at the limits of sizes, integers and memory.

#include <malloc.h>
#include <omp.h>

#include "primref/ops/linalg.hpp"
#include "primref/primref.hpp"
#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

TEST(Extremes, ATensorMayHaveMoreThanTwoToThe31Elements) {
  constexpr std::int64_t kCount = (std::int64_t{1} << 31) + 64;
  const Tensor x = aten::full({kCount}, 1, DType::Int8);
  aten::copy_(aten::select(x, 0, -2), 5);
  EXPECT_TRUE(holds(aten::sum(x, {}), {kCount + 4}));
  EXPECT_TRUE(holds(call("aten::argmax", {x}).tensor(), {kCount - 2}));
  EXPECT_TRUE(holds(call("aten::take", {x, longs({kCount - 2, kCount - 1})}).tensor(), {5, 1}));
  call("aten::index_fill_.int_Scalar", {x, 0, longs({kCount - 1}), 7});
  EXPECT_TRUE(holds(aten::slice(x, 0, -3), {1, 5, 7}));
}

TEST(Extremes, TheLowestIntegerOverMinusOneWrapsAround) {
  for (const DType dtype : {DType::Int32, DType::Int64}) {
    const std::int64_t lowest = integer_limits(dtype).lowest;
    for (const std::int64_t count : {1, 5000}) {
      const Values operands = {aten::full({count}, lowest, dtype), aten::full({count}, -1, dtype)};
      EXPECT_TRUE(
          holds(call("aten::floor_divide", operands).tensor(), std::vector<Scalar>(count, lowest)));
      EXPECT_TRUE(
          holds(call("aten::remainder.Tensor", operands).tensor(), std::vector<Scalar>(count, 0)));
    }
  }
}

TEST(Extremes, WhatIsPastALimitIsRefused) {
  constexpr std::int64_t kHuge = std::int64_t{1} << 40;
  EXPECT_TRUE(refuses([] { aten::empty(Shape(65, 1), DType::Float32); }, "above the limit of 64"));
  EXPECT_TRUE(refuses([&] { aten::empty({kHuge, kHuge}, DType::Float32); }, "overflows"));
  EXPECT_TRUE(refuses([&] { aten::zeros({kHuge, 1 << 10}, DType::Float32); }, "out of memory"));
  EXPECT_TRUE(
      refuses([&] { call("aten::unbind.int", {aten::expand(floats({1}), {kHuge})}); }, "limit"));
}

TEST(Extremes, MemoryStaysFlatOverAMillionCalls) {
  const Tensor x = floats({1, 2, 3});
  const auto bytes_after = [&](int calls) {
    for (int i = 0; i < calls; ++i) {
      aten::add(x, i % 500 == 0 ? i : 1);  // Each new number takes the place of an old plan.
    }
    return mallinfo2().uordblks;
  };
  Runtime runtime({.plan_cache_size = 64});
  const ContextScope scope(runtime);
  const std::size_t settled = bytes_after(100000);
  EXPECT_LE(bytes_after(1000000), settled + (64 << 10));
}

TEST(Embedders, ChooseTheThreadsAndTheMemoryOfACall) {
  std::vector<int> threads;
  Ints sizes;
  const Allocator counting_allocator = [&](std::int64_t bytes) {
    threads.push_back(omp_get_max_threads());
    sizes.push_back(bytes);
    return allocate(bytes);
  };
  const Tensor x = counting({100, 100});
  const int usual = omp_get_max_threads();
  Runtime runtime({.allocator = counting_allocator,
                   .workspace_allocator = counting_allocator,
                   .threads = usual + 1});
  const Function total(
      [](Arguments in) { return aten::sum(aten::matmul(in[0].tensor(), in[0].tensor()), {}); },
      runtime);
  total({x});
  ASSERT_EQ(threads, std::vector(2, usual + 1));
  EXPECT_EQ(sizes[0], 4);
  EXPECT_GE(sizes[1], 100 * 100 * 4);
  EXPECT_EQ(omp_get_max_threads(), usual);
}

}  // namespace
}  // namespace primref::test
