// The error bounds of the vector math functions, against the C library in long double.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "primref/executor/runtime.hpp"
#include "tests/executor/targets.hpp"
#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

struct Bound {
  std::string_view prim;
  long double (*exact)(long double, long double);
  /// In units in the last place.
  double float32;
  double float64;
};

using Real = long double;

const std::vector<Bound> kBounds = {
    {"exp", [](Real x, Real) { return std::exp(x); }, 1.5, 1.5},
    {"expm1", [](Real x, Real) { return std::expm1(x); }, 2, 4},
    {"log", [](Real x, Real) { return std::log(x); }, 2, 2},
    {"log1p", [](Real x, Real) { return std::log1p(x); }, 3, 3},
    {"log2", [](Real x, Real) { return std::log2(x); }, 3, 3},
    {"sin", [](Real x, Real) { return std::sin(x); }, 3, 3},
    {"cos", [](Real x, Real) { return std::cos(x); }, 3, 3},
    {"tanh", [](Real x, Real) { return std::tanh(x); }, 3, 4},
    {"erf", [](Real x, Real) { return std::erf(x); }, 7, 2},
    {"pow", [](Real x, Real y) { return std::pow(x, y); }, 1, 1},
    {"atan2", [](Real x, Real y) { return std::atan2(x, y); }, 4, 4},
};

/// Stretches of ordinary values, so that whole vectors take the fast path, and then all the others.
template <class T>
std::vector<T> sample_points(std::uint64_t seed) {
  using Limits = std::numeric_limits<T>;
  std::mt19937_64 engine(seed);
  std::uniform_real_distribution<double> unit(-1, 1);
  std::vector<T> points;
  for (const double scale : {1e-3, 1.0, 4.0, 20.0, 110.0, 750.0, 38000.0}) {
    for (int i = 0; i < 4096; ++i) {
      points.push_back(static_cast<T>(scale * (i < 1024 ? std::abs(unit(engine)) : unit(engine))));
    }
  }
  for (int i = 1; i <= 4096; ++i) {
    points.push_back(static_cast<T>(i * std::numbers::pi_v<Real> / 2));
  }
  for (int i = 0; i < 8192; ++i) {
    points.push_back(static_cast<T>(std::ldexp(
        unit(engine), static_cast<int>(unit(engine) * (Limits::max_exponent + Limits::digits)))));
  }
  for (int i = 0; i < 256; ++i) {
    const std::array<T, 7> special = {0,
                                      1,
                                      Limits::infinity(),
                                      Limits::quiet_NaN(),
                                      Limits::max(),
                                      Limits::min(),
                                      Limits::denorm_min()};
    points.push_back(special[engine() % special.size()] * (engine() % 2 == 0 ? 1 : -1));
  }
  return points;
}

template <class T>
double error_in_ulp(T got, Real exact) {
  const auto rounded = static_cast<T>(exact);
  if (std::isnan(rounded) || std::isinf(rounded) || exact == 0) {
    const bool same = std::isnan(rounded)
                          ? std::isnan(got)
                          : got == rounded && std::signbit(got) == std::signbit(rounded);
    return same ? 0 : kInf;
  }
  const T gap = std::max(std::abs(rounded) - std::nextafter(std::abs(rounded), T{0}),
                         std::numeric_limits<T>::denorm_min());
  return std::isnan(got) ? kInf : static_cast<double>(std::abs(got - exact) / gap);
}

template <class T>
void expect_within(const Bound& bound, DType dtype, double allowed) {
  std::vector<T> x = sample_points<T>(1);
  std::vector<T> y = sample_points<T>(2);
  Values operands = {Tensor::wrap(x.data(), dtype, {x.size()})};
  if (bound.prim == "pow" || bound.prim == "atan2") {
    operands.emplace_back(Tensor::wrap(y.data(), dtype, {y.size()}));
  }
  std::vector<Real> exact(x.size());
  std::ranges::transform(x, y, exact.begin(), bound.exact);
  on_each_vector_target([&] {
    Runtime runtime({.strict = true});
    const ContextScope scope(runtime);
    const Tensor result = call("prims::" + std::string(bound.prim), operands).tensor();
    const T* got = result.data_as<T>();
    std::size_t worst = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      worst = error_in_ulp(got[i], exact[i]) > error_in_ulp(got[worst], exact[worst]) ? i : worst;
    }
    EXPECT_LE(error_in_ulp(got[worst], exact[worst]), allowed)
        << bound.prim << " in " << to_string(dtype) << " at " << x[worst] << ", " << y[worst]
        << " gives " << got[worst];
  });
}

TEST(VectorMath, StaysWithinItsBounds) {
  for (const Bound& bound : kBounds) {
    expect_within<float>(bound, DType::Float32, bound.float32);
    expect_within<double>(bound, DType::Float64, bound.float64);
  }
}

TEST(VectorMath, ExpVanishesOnlyBelowTheSmallestSubnormal) {
  on_each_vector_target([] {
    Runtime runtime({.strict = true});
    const ContextScope scope(runtime);
    EXPECT_TRUE(holds(prims::exp(floats({-kInf, -1e9, -104.0, -103.9, 0.0})) * 0x1p100,
                      {0.0, 0.0, 0.0, 0x1p-49, 0x1p100}));
    const Tensor doubles = vector_of(DType::Float64, {-kInf, -1e9, -746.5, 0.0, -745.0});
    EXPECT_TRUE(holds(prims::exp(doubles) * 0x1p1000, {0.0, 0.0, 0.0, 0x1p1000, 0x1p-74}));
  });
}

TEST(VectorMath, Log2AndPowAreExactAtPowersOfTwo) {
  std::vector<Scalar> powers;
  std::vector<Scalar> exponents;
  for (int exponent = -149; exponent < 128; ++exponent) {
    powers.emplace_back(std::ldexp(1.0, exponent));
    exponents.emplace_back(exponent);
  }
  EXPECT_TRUE(holds(prims::log2(floats(powers)), exponents));
  EXPECT_TRUE(holds(prims::pow(aten::full({powers.size()}, 2.0), floats(exponents)), powers));
}

}  // namespace
}  // namespace primref::test
