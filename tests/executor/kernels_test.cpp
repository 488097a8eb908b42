// Scatters, sorts, scans, transforms and complex numbers on the fast backend, against the
// interpreter.

#include <algorithm>
#include <random>

#include "primref/executor/runtime.hpp"
#include "primref/ops/fft.hpp"
#include "primref/ops/reduction.hpp"
#include "refs/ref.hpp"
#include "tests/executor/targets.hpp"
#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

class Kernels : public testing::Test {
 protected:
  std::int64_t between(std::int64_t lowest, std::int64_t highest) {
    return std::uniform_int_distribution(lowest, highest)(engine_);
  }

  template <class T>
  T among(std::initializer_list<T> options) {
    return options.begin()[between(0, std::ssize(options) - 1)];
  }

  /// With its dimensions in any order in memory.
  template <class Next>
  Tensor tensor(const Shape& sizes, DType dtype, const Next& next) {
    std::vector<Scalar> values(product(sizes).value());
    std::ranges::generate(values, next);
    Ints order = refs::dim_range(0, std::ssize(sizes));
    if (between(0, 1) == 0) {
      std::ranges::shuffle(order, engine_);
    }
    return {dtype, {sizes, strides_in_order(sizes, order)}, vector_of(dtype, values).storage()};
  }

  /// Runs `body` without the interpreter's help, and tells which kernels ran.
  Explanation expect_as_on_the_interpreter(const Values& arguments, const Function::Body& body) {
    const auto parts = [](const Value& result) {
      const Tensor& x = result.tensor();
      return is_complex(x.dtype()) ? prims::bitcast(x, real_dtype(x.dtype())) : x;
    };
    Explanation explanation;
    const Tensor got = parts(Function(body, fast_)(arguments, explanation));
    EXPECT_TRUE(holds(got, parts(Function(body, oracle_)(arguments)).values()))
        << to_string(explanation);
    return explanation;
  }

  std::mt19937_64 engine_{static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed))};
  Runtime fast_{{.strict = true}};
  Runtime oracle_{{.backend = "interpreter"}};
};

TEST_F(Kernels, ScatterKeepsTheOrderOfValuesThatMeet) {
  for (int trial = 0; trial < 150 && !HasFailure(); ++trial) {
    Shape sizes(between(0, 3));
    std::ranges::generate(sizes, [&] { return among({1, 2, 3, 9}); });
    if (trial % 10 == 0) {
      sizes = {2, 700};
    }
    const std::int64_t count = between(1, 3);
    Shape target(count, 3);
    for (const Dim size : sizes) {
      target.push_back(between(0, 1) == 0 ? size : Dim(1));
    }
    const auto repeating = [&](DType dtype, std::int64_t highest) {
      Shape own = sizes;
      std::ranges::for_each(own, [&](Dim& size) { size = between(0, 2) == 0 ? Dim(1) : size; });
      return aten::expand(tensor(own, dtype, [&] { return between(-1, highest); }), sizes);
    };
    Tensors indices(count);
    std::ranges::generate(indices, [&] { return repeating(DType::Int64, 3); });
    const DType dtype = among({DType::Float32, DType::Int16, DType::Float64, DType::Complex64});
    const std::string combine = among({"replace", "sum"});
    expect_as_on_the_interpreter(
        {tensor(target, dtype, [&] { return between(0, 9); }), indices, repeating(dtype, 99)},
        [&](Arguments in) {
          return prims::scatter(aten::clone(in[0].tensor()), in[1].to<Tensors>(), in[2].tensor(),
                                combine);
        });
  }
}

TEST_F(Kernels, WeightedBagsReadTheirRowsFromTheTable) {
  for (const DType dtype : {DType::Float32, DType::Float64}) {
    const Shape sizes = {6, between(8, 100)};
    const auto thirds = [&] { return static_cast<double>(between(-99, 99)) / 3; };
    const Explanation explanation = expect_as_on_the_interpreter(
        {aten::contiguous(tensor(sizes, dtype, thirds)), longs({5, 0, 5, 2, 1}), longs({0, 3, 3}),
         tensor({5}, dtype, thirds)},
        [](Arguments in) {
          const Value bags =
              call("aten::_embedding_bag", {in[0], in[1], in[2], false, 0, false, in[3]});
          return bags.list().front();
        });
    EXPECT_EQ(to_string(explanation).find("mul"), std::string::npos);
  }
}

TEST_F(Kernels, AnyPartOfASortIsThatOfTheWhole) {
  for (int trial = 0; trial < 120 && !HasFailure(); ++trial) {
    const std::int64_t length = among({7, 300, 1500});
    const std::int64_t dim = between(0, 1);
    const DType dtype = among({DType::Float32, DType::Float64, DType::Int32, DType::Int64});
    const std::int64_t spread = among({2, 1000});
    const std::int64_t trend = between(-1, 1);
    const std::int64_t rarity = among({1, 100, 10000});
    const Tensor x = tensor(refs::with_size({2, 2}, dim, length), dtype, [&, i = 0]() mutable {
      return is_floating(dtype) && between(0, rarity) == 0
                 ? Scalar(among({kNaN, kNaN, kInf, -kInf, -0.0}))
                 : Scalar(between(-spread, spread) + trend * i++);
    });
    const std::int64_t first = among({std::int64_t{0}, std::int64_t{2}, between(0, length - 1)});
    const std::int64_t count = between(1, std::min(length - first, among({1L, 40L, length})));
    expect_as_on_the_interpreter({x}, [&](Arguments in) {
      const Tensor order = prims::argsort(in[0].tensor(), dim, trial % 2 == 0);
      return aten::clone(prims::slice(order, dim, first, count, 1));
    });
  }
}

TEST_F(Kernels, TheTailOfARowLeavesItsNeighboursAlone) {
  for (const DType dtype :
       {DType::Int8, DType::BFloat16, DType::Float16, DType::Float32, DType::Float64}) {
    for (std::int64_t length = 1; length <= 17; ++length) {
      const Tensor x = aten::contiguous(tensor({150, 20}, dtype, [&] { return between(-9, 9); }));
      expect_as_on_the_interpreter({x}, [&](Arguments in) {
        const Tensor copy = aten::clone(in[0].tensor());
        const Tensor source = aten::slice(in[0].tensor(), 1, 20 - length);
        prims::copy_to(aten::slice(copy, 1, 1, 1 + length), source * source + 1);
        return copy;
      });
    }
  }
}

TEST_F(Kernels, RandomBitsAreTheSameThroughAnyView) {
  for (int trial = 0; trial < 20; ++trial) {
    const std::int64_t first = between(0, 3);
    const std::int64_t step = among({1, 1, 2});
    expect_as_on_the_interpreter({longs({between(0, 1 << 30), -7})}, [&](Arguments in) {
      return aten::slice(prims::philox(in[0].tensor(), {5, 70 + trial}), 1, first, std::nullopt,
                         step) +
             0;
    });
  }
}

TEST_F(Kernels, Int64IsExactOnBothSidesOfTheFloat64Shortcut) {
  for (const int bits : {24, 50, 51, 52, 53, 62}) {
    const auto near_power = [&] { return among({-1, 1}) * (1L << bits) + between(-2, 2); };
    const auto divisor = [&] {
      return among({between(-3, 3), between(1, 1L << 30), near_power()});
    };
    const Values in = {tensor({400}, DType::Int64, near_power),
                       tensor({400}, DType::Int64, divisor)};
    for (const char* prim : {"prims::div", "prims::fmod"}) {
      expect_as_on_the_interpreter(in,
                                   [&](Arguments both) { return call(prim, {both[0], both[1]}); });
    }
    for (const DType dtype : {DType::Float32, DType::Float64}) {
      expect_as_on_the_interpreter(
          in, [&](Arguments both) { return prims::convert(both[0].tensor(), dtype); });
    }
  }
}

TEST_F(Kernels, TwoStoresMayTakeTurnsAlongARow) {
  for (const DType dtype : {DType::Int8, DType::Float16, DType::Float32, DType::Int64}) {
    for (const std::int64_t length : {3, 21, 64, 150}) {
      const Tensor x = tensor({3, length}, dtype, [&] { return between(-9, 9); });
      const std::int64_t partner = between(0, 2);
      expect_as_on_the_interpreter({x}, [&](Arguments in) {
        const Tensor& a = in[0].tensor();
        const Tensor b = std::array{a * a, aten::full_like(a, 7),
                                    aten::expand(aten::slice(a, 1, 0, 1), a.sizes())}[partner];
        return aten::stack({a, b}, 2);
      });
    }
  }
}

TEST_F(Kernels, ARunningCountReadsItsMarksBeforeTheyChange) {
  for (const std::int64_t dim : {0, 1}) {
    const Tensor marks = tensor({6, 9}, DType::Bool, [&] { return between(0, 1) == 1; });
    for (const bool overwrites : {false, true}) {
      expect_as_on_the_interpreter({marks}, [&](Arguments in) {
        const Tensor own = aten::clone(in[0].tensor());
        const Tensor wide = prims::convert(own, DType::Int64);
        if (overwrites) {
          prims::copy_to(own, aten::zeros_like(own));
        }
        return prims::scan(wide, dim, "sum");
      });
    }
  }
}

TEST_F(Kernels, PositionsOfMarksAreCutOffOrFilledUp) {
  for (int trial = 0; trial < 40; ++trial) {
    const std::int64_t rarity = among({0, 1, 30});
    const Tensor marks =
        tensor({among({0, 1, 50})}, DType::Bool, [&] { return between(0, rarity) == 0; });
    const std::int64_t size = among({0, 1, 20, 60});
    const std::int64_t step = between(1, 2);
    expect_as_on_the_interpreter({marks}, [&](Arguments in) {
      return aten::nonzero_static(aten::slice(in[0].tensor(), 0, 0, std::nullopt, step), size, -5);
    });
  }
}

TEST_F(Kernels, ShortRowsAreReducedAcrossFirst) {
  for (int trial = 0; trial < 30; ++trial) {
    const DType dtype = among({DType::Float32, DType::Float64, DType::Int32});
    const Tensor x = aten::contiguous(tensor({3, between(4, 9), between(2, 9), between(2, 7)},
                                             dtype, [&] { return between(-9, 9); }));
    const char* prim = among({"prims::sum", "prims::amax", "prims::amin"});
    const Explanation explanation = expect_as_on_the_interpreter(
        {x}, [&](Arguments in) { return call(prim, {in[0], Ints{1, 3}}); });
    EXPECT_EQ(explanation.steps.size(), 2);
  }
}

TEST_F(Kernels, AFloat32CumsumIsOneKernelThatRunsOnInFloat64) {
  const Tensor x = floats({1 << 24, 1, 1, -(1 << 24)});
  const auto cumsum = [](Arguments in) { return aten::cumsum(in[0].tensor(), 0); };
  EXPECT_EQ(expect_as_on_the_interpreter({x}, cumsum).steps.size(), 1);
  // Here the float64 values are needed.
  expect_as_on_the_interpreter(
      {x}, [](Arguments in) { return aten::cumsum(in[0].tensor(), 0, DType::Float64) + 0; });
}

TEST_F(Kernels, FourierTransformsAreOneKernelOnEveryTarget) {
  const auto parts = [](const Tensor& x) {
    return is_complex(x.dtype()) ? prims::bitcast(x, real_dtype(x.dtype())) : x;
  };
  on_each_vector_target([&] {
    for (const std::int64_t n : {1, 2, 3, 4, 6, 35, 64, 127, 131, 262, 360}) {
      const DType real = among({DType::Float32, DType::Float64});
      const std::int64_t dim = between(0, 2);
      const Shape sizes = refs::with_size({2, 17, 3}, dim, n);
      const Tensor x = tensor(sizes, real, [&] { return between(-9, 9); });
      const std::int64_t normalization = between(0, 2);
      const bool flag = between(0, 1) == 1;
      const Ints dims = between(0, 1) == 1 ? Ints{dim} : Ints{(dim + 1) % 3, dim};
      const Function::Body transforms = [&](Arguments in) {
        const Tensor spectrum = aten::fft_r2c(in[0].tensor(), dims, normalization, flag);
        const Tensor turned = aten::fft_c2c(spectrum, dims, aten::kFftByRootN, n % 3 == 0);
        return Tensors{spectrum, turned, aten::fft_c2r(turned, {dim}, normalization, n)};
      };
      Runtime fast({.strict = true});
      Explanation explanation;
      const auto got = Function(transforms, fast)(Values{x}, explanation).to<Tensors>();
      const auto expected = Function(transforms, oracle_)(Values{x}).to<Tensors>();
      EXPECT_EQ(explanation.steps.size(), 3) << to_string(explanation);
      for (std::size_t i = 0; i < got.size(); ++i) {
        const auto largest = [&](const Tensor& y) {
          return aten::amax(aten::abs(parts(y)), {}).item().to_double();
        };
        EXPECT_LE(largest(got[i] - expected[i]),
                  64 * float_limits(real).epsilon * largest(expected[i]))
            << "transform " << i << " of " << n << " points";
      }
    }
  });
}

TEST_F(Kernels, ComplexArithmeticKeepsSpecialValues) {
  const std::vector<Tensor (*)(const Tensor&, const Tensor&)> bodies = {
      [](const Tensor& a, const Tensor& b) { return a * b; },
      [](const Tensor& a, const Tensor& b) { return a / b; },
      [](const Tensor& a, const Tensor& b) { return a == b; },
      [](const Tensor& a, const Tensor& b) { return -prims::sub(a, b) * Scalar::complex(2, -1); },
      [](const Tensor& a, const Tensor& b) { return a * aten::real(b); },
      [](const Tensor& a, const Tensor& b) {
        return aten::where(prims::convert(a, DType::Bool), a, b);
      },
      [](const Tensor& a, const Tensor& b) {
        return prims::convert(aten::flip(aten::cat({a, b}, 0), {0}), DType::Complex128);
      },
  };
  const auto special = [&] {
    const auto part = [&] { return among({0.0, 0.0, -0.0, 1.0, -0.3, 7.1, 1e30, kInf, kNaN}); };
    const double real = part();
    return Scalar::complex(real, part());
  };
  for (const DType dtype : {DType::Complex64, DType::Complex128}) {
    for (const Shape& sizes : {Shape{1}, Shape{9, 40}}) {
      for (const auto body : bodies) {
        expect_as_on_the_interpreter(
            {tensor(sizes, dtype, special), tensor(sizes, dtype, special)},
            [&](Arguments in) { return body(in[0].tensor(), in[1].tensor()); });
      }
    }
  }
}

TEST_F(Kernels, ComplexSumsAndMatrixProductsAreRight) {
  const auto whole = [&] {
    const auto real = static_cast<double>(between(1, 5));
    return Scalar::complex(real, static_cast<double>(between(-5, 5)));
  };
  for (const DType dtype : {DType::Complex64, DType::Complex128}) {
    for (const std::int64_t size : {1, 3, 24}) {
      const Shape sizes = {2, size, size};
      expect_as_on_the_interpreter(
          {tensor(sizes, dtype, whole), tensor(sizes, dtype, whole)}, [](Arguments in) {
            const Tensor products = prims::matmul(in[0].tensor(), in[1].tensor());
            return prims::sum(prims::scan(products, 1, "sum"), {0});
          });
    }
  }
}

}  // namespace
}  // namespace primref::test
