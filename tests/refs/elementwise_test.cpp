// Signed zeros, the ends of the range, and refusals of the elementwise ops and activations.

#include "primref/ops/elementwise.hpp"

#include <cmath>
#include <numbers>
#include <string>
#include <utility>

#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

using std::numbers::pi;

Tensor run(const std::string& name, const Values& arguments, const Keywords& keywords = {}) {
  return call("aten::" + name, arguments, keywords).tensor();
}

Tensor doubles(const std::vector<Scalar>& values) { return vector_of(DType::Float64, values); }

TEST(Elementwise, OddFunctionsKeepZerosAndTinyValues) {
  for (const char* name :
       {"sin", "tan", "sinh", "tanh", "asin", "atan", "asinh", "atanh", "expm1", "log1p"}) {
    EXPECT_TRUE(holds(run(name, {floats({0.0, -0.0})}), {0.0, -0.0})) << name;
    EXPECT_TRUE(holds(run(name, {floats({1e-30, -1e-30})}), {1e-30, -1e-30}, 1e-6)) << name;
  }
}

TEST(Elementwise, NoIntermediateOverflows) {
  EXPECT_TRUE(holds(aten::cosh(floats({-89})), {std::cosh(89.0)}, 1e-6));
  EXPECT_TRUE(holds(aten::sinh(doubles({-710})), {std::sinh(-710.0)}, 1e-14));
  EXPECT_TRUE(holds(run("asinh", {floats({-3e38})}), {std::asinh(-3e38)}, 1e-6));
  EXPECT_TRUE(holds(run("acosh", {floats({3e38, -3e38})}), {std::acosh(3e38), kNaN}, 1e-6));
  EXPECT_TRUE(holds(aten::hypot(floats({3e30, 3e-30, kInf}), floats({4e30, 4e-30, kNaN})),
                    {5e30, 5e-30, kInf}, 1e-6));
  EXPECT_TRUE(holds(aten::logaddexp(floats({1000, -kInf, kInf}), floats({1000, -kInf, kInf})),
                    {1000 + std::numbers::ln2, -kInf, kInf}, 1e-6));
  EXPECT_TRUE(holds(run("round.decimals", {floats({3e38})}, {{"decimals", 3}}), {3e38}));
}

TEST(Elementwise, TheSignOfZeroChoosesTheSideOfABranchCut) {
  const Tensor z =
      vector_of(DType::Complex128, {Scalar::complex(2, 0.0), Scalar::complex(2, -0.0)});
  const double height = std::acosh(2.0);
  EXPECT_TRUE(holds(aten::imag(aten::asin(z)), {height, -height}, 1e-14));
  EXPECT_TRUE(holds(aten::imag(aten::acos(z)), {-height, height}, 1e-14));
  EXPECT_TRUE(holds(aten::imag(run("atanh", {z})), {pi / 2, -pi / 2}, 1e-14));
}

TEST(Elementwise, AFlooredZeroHasTheSignOfTheQuotient) {
  EXPECT_TRUE(holds(aten::floor_divide(floats({0.0, -0.0, 0.0}), floats({kInf, -kInf, -kInf})),
                    {0.0, 0.0, -0.0}));
}

TEST(Elementwise, Log10IsExactAtPowersOfTen) {
  for (int exponent = 0; exponent <= 22; ++exponent) {
    EXPECT_TRUE(holds(aten::log10(doubles({std::pow(10.0, exponent)})), {exponent}));
  }
  const Tensor zero = vector_of(DType::Complex64, {0});
  EXPECT_TRUE(holds(aten::imag(aten::log10(zero)), {0}));
}

TEST(Elementwise, SmallExponentsAgreeWithPow) {
  const Tensor x = floats({0.25, 3, 1e10});
  for (const double exponent : {0.0, 1.0, 2.0, 3.0, 0.5, -0.5, -1.0, -2.0}) {
    EXPECT_TRUE(holds(aten::pow_scalar(x, exponent), aten::pow(x, exponent).values(), 1e-6));
  }
  EXPECT_FALSE(aten::pow_scalar(x, 1).shares_storage(x));
}

TEST(Elementwise, NextafterCrossesZeroAndReachesInfinity) {
  const double highest = float_limits(DType::Float32).highest;
  EXPECT_TRUE(holds(aten::nextafter(floats({0.0, -0x1p-149, highest, -kInf, 0.0, 1}),
                                    floats({-1, 1, kInf, 0, -0.0, kNaN})),
                    {-0x1p-149, -0.0, kInf, -highest, -0.0, kNaN}));
  EXPECT_TRUE(holds(aten::nextafter(vector_of(DType::BFloat16, {1}), 2), {1 + 0x1p-7}));
}

TEST(Elementwise, LdexpUndoesFrexp) {
  const std::vector<Scalar> values = {0x1p-1074, -0x3p-1060, -0.0, 6, 0x1.8p1023, kInf};
  const Tensors parts = call("aten::frexp.Tensor", {doubles(values)}).to<Tensors>();
  EXPECT_TRUE(holds(parts[0], {0.5, -0.75, -0.0, 0.75, 0.75, kInf}));
  EXPECT_TRUE(holds(parts[1], {-1073, -1058, 0, 3, 1024, 0}));
  EXPECT_TRUE(holds(run("ldexp.Tensor", {parts[0], parts[1]}), values));
}

TEST(Elementwise, GcdFinishesOnItsWorstCase) {
  for (const DType dtype : {DType::UInt8, DType::Int8, DType::Int16, DType::Int32, DType::Int64}) {
    std::int64_t smaller = 1;
    std::int64_t larger = 2;
    while (smaller <= integer_limits(dtype).highest - larger) {
      smaller = std::exchange(larger, smaller + larger);
    }
    EXPECT_TRUE(holds(run("gcd", {vector_of(dtype, {smaller}), vector_of(dtype, {larger})}), {1}));
  }
  EXPECT_TRUE(holds(run("lcm", {longs({0, -4}), longs({0, 6})}), {0, 12}));
}

TEST(Elementwise, ClampCarriesNaNFromAnyOperand) {
  EXPECT_TRUE(holds(aten::clamp(floats({kNaN, -5, 5}), -1, 1), {kNaN, -1, 1}));
  EXPECT_TRUE(holds(aten::clamp(floats({0}), kNaN, 1), {kNaN}));
  EXPECT_TRUE(holds(aten::clamp(floats({0}), 3, 1), {1}));
}

TEST(SpecialFunctions, GiveLimitsAndPoles) {
  EXPECT_TRUE(holds(run("polygamma", {1, floats({0, -3})}), {kInf, kInf}));
  EXPECT_TRUE(holds(run("digamma", {floats({0.0, -0.0, -2})}), {-kInf, kInf, kNaN}));
  EXPECT_TRUE(holds(run("special_i1", {floats({kInf, -kInf})}), {kInf, -kInf}));
  EXPECT_TRUE(holds(run("special_bessel_y0", {floats({0, -1, kInf})}), {-kInf, kNaN, 0}));
  EXPECT_TRUE(holds(run("special_ndtri", {floats({0, 1, 2})}), {-kInf, kInf, kNaN}));
}

TEST(SpecialFunctions, ZetaTakesAFarNegativeOffsetQuickly) {
  // The sum over all half-integers is pi^2.
  EXPECT_TRUE(holds(run("special_zeta", {doubles({2, 2}), doubles({1, 0.5 - 1e15})}),
                    {pi * pi / 6, pi * pi}, 1e-14));
}

struct Refusal {
  std::string op;
  Values arguments;
  std::string message;
};

TEST(Elementwise, RefusalsNameTheirCause) {
  const Tensor x = floats({1, 2});
  const Tensor bytes = vector_of(DType::Int8, {1, 2});
  const Tensor z = vector_of(DType::Complex64, {1, 2});
  const Tensor mask = x > 1;
  const std::vector<Refusal> refusals = {
      {"clamp", {x}, "at least one of min and max"},
      {"clamp", {bytes, Value(), 260}, "260, which int8 cannot hold"},
      {"clamp", {z, 0}, "not defined for complex64"},
      {"pow.Tensor_Scalar", {bytes, -1}, "negative power -1"},
      {"fmod.Scalar", {bytes, 0}, "division by zero"},
      {"masked_fill.Scalar", {x, x, 0}, "mask must be bool"},
      {"masked_fill.Tensor", {x, mask, x}, "value must have rank 0"},
      {"masked_fill.Tensor", {bytes, mask, Tensor::of(DType::Int64, {}, {300})}, "is 300"},
      {"where.ScalarOther", {mask, bytes, 300}, "300, which int8 cannot hold"},
      {"abs_", {z}, "not defined for complex64"},
      {"float_power_.Scalar", {x, 2}, "not defined for float32"},
      {"addcdiv", {x, bytes, bytes}, "integers cannot be divided"},
      {"lerp.Scalar", {x, doubles({1, 2}), 0.5}, "end must be float32"},
      {"isclose", {x, x, -1}, "must not be negative"},
      {"bitwise_left_shift.Tensor", {x, x}, "not defined for float32"},
      {"polygamma", {-1, x}, "n must not be negative"},
      {"mvlgamma", {x, 0}, "p must be at least 1"},
      {"special_legendre_polynomial_p.n_scalar", {x, 1e12}, "above the limit"},
      {"glu", {counting({3})}, "even size"},
      {"prelu", {counting({1, 3}), x}, "one for each channel"},
      {"celu", {x, 0}, "alpha must not be 0"},
      {"softshrink", {x, -1}, "lambd must not be negative"},
      {"leaky_relu_backward", {x, x, -1, true}, "negative slope"},
      {"hardtanh", {vector_of(DType::UInt8, {1})}, "must not be negative"},
  };
  for (const Refusal& refusal : refusals) {
    EXPECT_TRUE(refuses([&] { run(refusal.op, refusal.arguments); }, refusal.message))
        << refusal.op;
  }
}

TEST(Elementwise, KeepsEagersAnswersAtTheEdges) {
  const Tensor big = vector_of(DType::Int32, {1 << 29});
  EXPECT_TRUE(holds(call("aten::isclose", {big, big + 1, 0.0, 0.0}).tensor(), {false}));
  EXPECT_TRUE(holds(
      call("aten::lcm", {vector_of(DType::Int8, {-2}), vector_of(DType::Int8, {-95})}).tensor(),
      {-66}));
  EXPECT_TRUE(holds(call("aten::logit_backward", {floats({4}), floats({-0.0})}).tensor(), {kInf}));
  EXPECT_TRUE(holds(call("aten::special_airy_ai", {vector_of(DType::Float64, {-1e-300})}).tensor(),
                    {0.3550280538878172}, 1e-15));
}

}  // namespace
}  // namespace primref::test
