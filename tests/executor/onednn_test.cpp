// The calls that oneDNN's own primitives get wrong must not reach them.

#include <omp.h>

#include <algorithm>
#include <random>
#include <thread>

#include "primref/executor/runtime.hpp"
#include "primref/ops/spatial.hpp"
#include "refs/ref.hpp"
#include "tests/executor/targets.hpp"
#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

class Contractions : public testing::Test {
 protected:
  std::int64_t between(std::int64_t lowest, std::int64_t highest) {
    return std::uniform_int_distribution(lowest, highest)(engine_);
  }

  /// Small whole numbers, whose sums are exact, in a random layout that may have gaps or repeats.
  Tensor operand(const Shape& sizes, DType dtype) {
    Ints order = refs::dim_range(0, std::ssize(sizes));
    if (between(0, 1) == 0) {
      std::ranges::shuffle(order, engine_);
    }
    Shape padded = sizes;
    padded[between(0, std::ssize(sizes) - 1)] += between(0, 3) / 3;
    Strides strides = strides_in_order(padded, order);
    strides[between(0, std::ssize(sizes) - 1)] *= between(0, 4) == 0 ? 0 : 1;
    std::vector<Scalar> values((product(padded) + 1).value());
    std::ranges::generate(values, [&] { return between(-2, 2); });
    return {dtype, {sizes, strides, between(0, 1)}, vector_of(dtype, values).storage()};
  }

  DType dtype() {
    constexpr std::array kRare = {DType::BFloat16, DType::Float16};
    return between(0, 3) == 0 ? kRare[between(0, 1)] : DType::Float32;
  }

  /// `weights` is an argument, and then a frozen constant that is packed while planning.
  template <class Op>
  void expect_as_on_the_interpreter(const Tensor& x, const Tensor& weights, const Op& op) {
    SCOPED_TRACE(format_message("{} with strides {}, {} with strides {}",
                                {x, x.strides(), weights, weights.strides()}));
    const auto of_both = [&](Arguments in) { return op(in[0].tensor(), in[1].tensor()); };
    const std::vector<Scalar> expected = Function(of_both, oracle_)({x, weights}).tensor().values();
    const auto as_whole_numbers = [](const Value& result) { return result.tensor() + 0; };
    EXPECT_TRUE(holds(as_whole_numbers(Function(of_both, fast_)({x, weights})), expected));
    weights.storage()->freeze();
    const Function with_constant([&](Arguments in) { return op(in[0].tensor(), weights); }, fast_);
    EXPECT_TRUE(holds(as_whole_numbers(with_constant({x})), expected));
  }

  std::mt19937_64 engine_{static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed))};
  Runtime fast_{{.strict = true}};
  Runtime oracle_{{.backend = "interpreter"}};
};

TEST_F(Contractions, MatmulIsRightOnEveryLayout) {
  for (int trial = 0; trial < 150 && !HasFailure(); ++trial) {
    Shape batch(between(0, 2));
    std::ranges::generate(batch, [&] { return between(1, 3); });
    const Dim depth = between(0, 40) * (trial % 10 == 0 ? 10 : 1);
    const DType chosen = trial % 3 == 0
                             ? std::array{DType::Float64, DType::Int64, DType::Int8}[between(0, 2)]
                             : dtype();
    expect_as_on_the_interpreter(operand(refs::concat(batch, {between(1, 40), depth}), chosen),
                                 operand(refs::concat(batch, {depth, between(1, 40)}), chosen),
                                 trial % 2 == 0 ? prims::matmul : aten::matmul);
  }
}

TEST_F(Contractions, MatmulIsRightAcrossItsBlocksOnAnyThreads) {
  // Rows, depth and columns that take several bands, layers and groups of panels.
  const std::vector<Ints> shapes = {{397, 270, 9}, {590, 3, 1100}, {7, 530, 300}, {13, 40, 2}};
  for (const Ints& shape : shapes) {
    const DType chosen = between(0, 2) == 0 ? DType::Float64 : DType::Float32;
    const Tensor a = operand({shape[0], shape[1]}, chosen);
    const Tensor b = operand({shape[1], shape[2]}, chosen);
    const auto product = [&](Arguments in) { return prims::matmul(in[0].tensor(), b) + 0; };
    const std::vector<Scalar> expected = Function(product, oracle_)({a}).tensor().values();
    for (const int count : {1, 6}) {
      // A new thread gets a new team. LLVM's OpenMP runtime leaks when it enlarges one.
      std::thread([&] {
        omp_set_num_threads(count);
        on_each_vector_target([&] {
          Runtime runtime({.strict = true});
          EXPECT_TRUE(holds(Function(product, runtime)({a}).tensor(), expected));
        });
      }).join();
      b.storage()->freeze();
    }
  }
}

TEST_F(Contractions, ConvolutionIsRightInEveryForm) {
  for (int trial = 0; trial < 180 && !HasFailure(); ++trial) {
    const bool transposed = between(0, 2) == 0;
    const std::int64_t groups = between(1, 3);
    const Dim inputs = between(1, 5);
    const Dim outputs = between(1, 8);
    Shape x = {between(1, 2), inputs * groups};
    Shape weights = transposed ? Shape{inputs * groups, outputs} : Shape{outputs * groups, inputs};
    Ints stride;
    Ints padding;
    Ints dilation;
    Ints output_padding;
    Shape zeros;
    for (std::int64_t spatial = between(1, 3); spatial > 0; --spatial) {
      x.emplace_back(between(5, 7));
      weights.emplace_back(between(1, 3));
      stride.push_back(between(1, 3));
      padding.push_back(between(0, 2));
      dilation.push_back(between(1, 2));
      output_padding.push_back(transposed ? between(0, std::max(stride.back(), dilation.back()) - 1)
                                          : 0);
      zeros.insert(zeros.end(), {trial % 2 * between(0, 2), trial % 2 * between(0, 2)});
    }
    constexpr std::array kDirect = {DType::Float64, DType::Int8, DType::Int64};
    const DType chosen = trial % 3 == 2 ? kDirect[between(0, 2)] : dtype();
    expect_as_on_the_interpreter(
        operand(x, chosen), operand(weights, chosen), [&](const Tensor& a, const Tensor& b) {
          return prims::convolution(aten::constant_pad_nd(a, zeros), b, stride, padding, dilation,
                                    transposed, output_padding, groups);
        });
  }
}

TEST_F(Contractions, LargeImagesOfFewChannelsAreRightAcrossSlabs) {
  for (int trial = 0; trial < 12 && !HasFailure(); ++trial) {
    const Shape x =
        std::array{Shape{2, 2, 19000}, Shape{1, 2, 150, 120}, Shape{1, 2, 9, 40, 50}}[trial % 3];
    Shape sizes(x.size(), 2);
    sizes[1] = 1;
    const Ints stride(x.size() - 2, between(1, 2));
    const Ints padding(x.size() - 2, between(0, 2));
    const Ints dilation(x.size() - 2, between(1, 2));
    const Ints none(x.size() - 2, 0);
    const bool transposed = trial % 2 == 0;
    const auto convolve = [&](const Tensor& a, const Tensor& b) {
      return prims::convolution(a, b, stride, padding, dilation, transposed, none, 2);
    };
    const Tensor input = operand(x, DType::Float32);
    const Tensor weight = operand(sizes, DType::Float32);
    expect_as_on_the_interpreter(input, weight, convolve);
    expect_as_on_the_interpreter(operand(convolve(input, weight).sizes(), DType::Float32), input,
                                 [&](const Tensor& grad, const Tensor& a) {
                                   return aten::convolution_backward(
                                       grad, a, weight, std::nullopt, stride, padding, dilation,
                                       transposed, none, 2, {false, true, false})[1];
                                 });
  }
}

TEST_F(Contractions, AKernelMayCoverTheWholeImage) {
  for (const std::int64_t outputs : {1, 2, 17}) {
    for (const std::int64_t batch : {1, 4, 40}) {
      expect_as_on_the_interpreter(
          operand({batch, 3, 12, 12}, DType::Float32),
          operand({outputs, 3, 12, 12}, DType::Float32), [](const Tensor& x, const Tensor& weight) {
            return prims::convolution(x, weight, {1, 1}, {0, 0}, {1, 1}, false, {0, 0}, 1);
          });
    }
  }
}

TEST_F(Contractions, TheWeightGradientIsRightInEveryForm) {
  for (int trial = 0; trial < 150 && !HasFailure(); ++trial) {
    const bool transposed = between(0, 2) == 0;
    const std::int64_t groups = std::array{1, 1, 2, 17}[between(0, 3)];
    const Dim inputs = std::array{1, 1, 3, 17}[between(0, groups > 2 ? 1 : 3)];
    const Dim outputs = std::array{1, 1, 3, 17}[between(0, groups > 2 ? 2 : 3)];
    Shape x = {between(1, 2), inputs * groups};
    Shape sizes = transposed ? Shape{inputs * groups, outputs} : Shape{outputs * groups, inputs};
    Ints stride;
    Ints padding;
    Ints dilation;
    Ints output_padding;
    for (std::int64_t spatial = between(1, 3); spatial > 0; --spatial) {
      x.emplace_back(between(7, 8));
      sizes.emplace_back(between(1, 3));
      stride.push_back(between(1, 3));
      padding.push_back(between(0, 3));
      dilation.push_back(between(1, 3));
      output_padding.push_back(transposed ? between(0, std::max(stride.back(), dilation.back()) - 1)
                                          : 0);
    }
    const DType chosen = dtype();
    const Tensor input = operand(x, chosen);
    const Tensor weight = operand(sizes, chosen);
    const Tensor result = prims::convolution(input, weight, stride, padding, dilation, transposed,
                                             output_padding, groups);
    expect_as_on_the_interpreter(
        operand(result.sizes(), chosen), input, [&](const Tensor& grad, const Tensor& a) {
          return aten::convolution_backward(grad, a, weight, std::nullopt, stride, padding,
                                            dilation, transposed, output_padding, groups,
                                            {true, true, false})[1];
        });
  }
}

TEST_F(Contractions, TheGradientOfASingleTapAvoidsOneDnnsKernel) {
  const Tensor weight = operand({17, 1, 1}, DType::Float32);
  const auto gradient = [&](const Tensor& grad, const Tensor& x) {
    return aten::convolution_backward(grad, x, weight, std::nullopt, {3}, {0}, {1}, false, {0}, 1,
                                      {false, true, false})[1];
  };
  const Values given = {operand({1, 17, 7}, DType::Float32), operand({1, 1, 21}, DType::Float32)};
  expect_as_on_the_interpreter(given[0].tensor(), given[1].tensor(), gradient);
  Explanation explanation;
  Function([&](Arguments in) { return gradient(in[0].tensor(), in[1].tensor()); }, fast_)(
      given, explanation);
  EXPECT_EQ(to_string(explanation).find("weight gradient"), std::string::npos);
}

TEST_F(Contractions, TinyBFloat16FactorsAreNotFlushed) {
  const auto filled = [](double value) { return aten::full({32, 32}, value, DType::BFloat16); };
  const ContextScope scope(fast_);
  EXPECT_TRUE(
      holds(aten::matmul(filled(0x1p-130), filled(0x1p100)), std::vector<Scalar>(1024, 0x1p-25)));
  EXPECT_TRUE(
      holds(aten::matmul(filled(0x1p-65), filled(0x1p-65)), std::vector<Scalar>(1024, 0x1p-125)));
}

TEST_F(Contractions, ThreadsShareAPlan) {
  const Tensor weights = operand({96, 80}, DType::Float32);
  weights.storage()->freeze();
  const Function product([&](Arguments in) { return aten::matmul(in[0].tensor(), weights); },
                         fast_);
  const std::array inputs = {operand({64, 96}, DType::Float32), operand({64, 96}, DType::Float32)};
  std::vector<std::jthread> threads;
  threads.reserve(inputs.size());
  for (const Tensor& x : inputs) {
    threads.emplace_back([&product, x, expected = product({x}).tensor().values()] {
      for (int call = 0; call < 20; ++call) {
        ASSERT_TRUE(holds(product({x}).tensor(), expected));
      }
    });
  }
}

}  // namespace
}  // namespace primref::test
