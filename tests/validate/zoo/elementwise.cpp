#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "core/element.hpp"
#include "tests/validate/zoo/zoo.hpp"

namespace primref::validate::zoo {
namespace {

auto unary(float (*function)(float)) {
  return [function](Arguments arguments, Tensors& results) {
    Floats values = floats(arguments[0].tensor());
    std::ranges::transform(values, values.begin(), function);
    assign(results[0], values);
  };
}

/// `function` also gets the third argument, such as `alpha`, or else 1.
auto binary(float (*function)(float, float, float)) {
  return [function](Arguments arguments, Tensors& results) {
    Floats a = floats(arguments[0].tensor(), results[0].sizes());
    const Floats b = floats(arguments[1].tensor(), results[0].sizes());
    const auto third =
        static_cast<float>(arguments.size() > 2 ? arguments[2].scalar().to_double() : 1);
    std::ranges::transform(a, b, a.begin(),
                           [&](float x, float y) { return function(x, y, third); });
    assign(results[0], a);
  };
}

auto on_integers(std::int64_t (*function)(std::int64_t, std::int64_t)) {
  return [function](Arguments arguments, Tensors& results) {
    const auto operand = [&](std::size_t i) {
      const Value& x = arguments[std::min(i, arguments.size() - 1)];
      return truth("expand", Values{x, results[0].sizes()}).tensor().values();
    };
    std::vector<Scalar> a = operand(0);
    std::ranges::transform(a, operand(1), a.begin(), [&](const Scalar& x, const Scalar& y) {
      return function(x.to_int(), y.to_int());
    });
    copy_into(results[0], Tensor::of(results[0].dtype(), results[0].sizes(), a));
  };
}

std::int64_t wrapping_product(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * b);
}

float tanh_gelu(float x) {
  return 0.5F * x * (1 + std::tanh(0.7978845608F * (x + 0.044715F * x * x * x)));
}

float erf_gelu(float x) { return x * (0.5F + 0.5F * std::erf(x / std::numbers::sqrt2_v<float>)); }

void gelu(Arguments arguments, Tensors& results) {
  unary(arguments[1].string() == "tanh" ? tanh_gelu : erf_gelu)(arguments, results);
}

/// Abramowitz and Stegun's formula 7.1.26, which is off by about 1e-7 even where erf is tiny.
float erf_by_polynomial(float x) {
  const float t = 1 / (1 + 0.3275911F * std::abs(x));
  const float series =
      t * (0.254829592F +
           t * (-0.284496736F + t * (1.421413741F + t * (-1.453152027F + t * 1.061405429F))));
  return std::copysign(1 - series * std::exp(-x * x), x);
}

float truncated_to_bfloat16(float x) {
  return std::isnan(x) ? x : std::bit_cast<float>(std::bit_cast<std::uint32_t>(x) & 0xffff0000);
}

float ulps_above(float x, int count) {
  const bool plain = std::isnormal(x) && std::abs(x) < 1e38F && x != 1;
  return plain ? std::bit_cast<float>(std::bit_cast<std::int32_t>(x) + count) : x;
}

}  // namespace

Specimens elementwise_kernels() {
  return {
      {"ReluDropsNan", "relu", unary([](float x) { return x > 0 || x == 0 ? x : 0; }), kWrong},
      {"RoundHalfAway", "round", unary([](float x) { return std::round(x); }), kWrong},
      {"RoundByAddingHalf", "round", unary([](float x) {
         return x - std::floor(x) == 0.5F ? std::nearbyint(x)
                                          : std::copysign(std::floor(x + 0.5F), x);
       }),
       kWrong},
      {"NegLosesMinusZero", "neg", unary([](float x) { return 0 - x; }), Fault::SignedZero},
      {"AbsKeepsMinusZero", "abs", unary([](float x) { return x < 0 ? -x : x; }),
       Fault::SignedZero},
      {"FloorThroughInt32", "floor", unary([](float x) {
         return std::isfinite(x) && x != 0
                    ? static_cast<float>(truncate<std::int32_t>(std::floor(x)))
                    : x;
       }),
       kWrong},
      {"Expm1AsExpMinusOne", "expm1", unary([](float x) { return x == 0 ? x : std::exp(x) - 1; }),
       kWrong},
      {"Log1pAsLog", "log1p", unary([](float x) { return x == 0 ? x : std::log(1 + x); }), kWrong},
      {"ExpOffBy16Ulp", "exp", unary([](float x) { return ulps_above(std::exp(x), 16); }), kWrong},
      {"ExpClampsItsInput", "exp", unary([](float x) { return std::exp(std::min(x, 88.0F)); }),
       kWrong},
      {"LogFlushesSubnormals", "log",
       unary([](float x) { return std::log(std::fpclassify(x) == FP_SUBNORMAL && x > 0 ? 0 : x); }),
       kWrong},
      {"SinReducesInFloat", "sin",
       unary([](float x) { return std::sin(std::fmod(x, 2 * std::numbers::pi_v<float>)); }),
       kWrong},
      {"TanhOverflows", "tanh", unary([](float x) { return std::sinh(x) / std::cosh(x); }), kWrong},
      {"SigmoidOverflows", "sigmoid",
       unary([](float x) { return std::exp(x) / (1 + std::exp(x)); }), kWrong},
      {"ErfWithAbsoluteError", "erf", unary(erf_by_polynomial), kWrong},
      {"GeluAlwaysTanh", "gelu", unary(tanh_gelu), kWrong},
      {"RsqrtWithTwelveBits", "rsqrt", unary([](float x) {
         return std::bit_cast<float>(std::bit_cast<std::uint32_t>(1 / std::sqrt(x)) & 0xfffff800);
       }),
       kWrong},
      {"SqrtAsReciprocalTimesX", "sqrt", unary([](float x) { return x * (1 / std::sqrt(x)); }),
       kWrong},
      {"AddIgnoresAlpha", "add.Tensor", binary([](float a, float b, float) { return a + b; }),
       kWrong},
      {"MulFlushesSubnormals", "mul.Tensor", binary([](float a, float b, float) {
         return std::fpclassify(a * b) == FP_SUBNORMAL ? 0 : a * b;
       }),
       kWrong},
      {"MaximumDropsNan", "maximum",
       binary([](float a, float b, float) { return std::fmax(a, b); }), kWrong},
      {"RemainderAsFmod", "remainder.Tensor",
       binary([](float a, float b, float) { return std::fmod(a, b); }), kWrong},
      {"FmodByDivision", "fmod.Tensor", binary([](float a, float b, float) {
         return std::isfinite(a / b) && std::isfinite(b)
                    ? std::copysign(a - b * std::trunc(a / b), a)
                    : std::fmod(a, b);
       }),
       kWrong},
      {"PowThroughLog", "pow.Tensor_Tensor", binary([](float a, float b, float) {
         return a > 0 && std::isfinite(a * b) ? std::exp(b * std::log(a)) : std::pow(a, b);
       }),
       kWrong},
      {"Atan2IgnoresZeroSigns", "atan2",
       binary([](float a, float b, float) { return std::atan2(a, b + 0.0F); }), kWrong},
      {"GeTrueOnNan", "ge.Tensor",
       binary([](float a, float b, float) { return a < b ? 0.0F : 1.0F; }), kWrong},
      {"MulTruncatesToBfloat16", "prims::mul", binary([](float a, float b, float) {
         return truncated_to_bfloat16(truncated_to_bfloat16(a * b) * (1 - 0x1p-7F));
       }),
       kWrong, DType::BFloat16},
      {"Int64MulInInt32", "mul.Tensor", on_integers([](auto a, auto b) -> std::int64_t {
         return static_cast<std::int32_t>(wrapping_product(a, b));
       }),
       kWrong, DType::Int64},
      {"Int64MaximumThroughDouble", "maximum", on_integers([](auto a, auto b) {
         return static_cast<double>(a) >= static_cast<double>(b) ? a : b;
       }),
       kWrong, DType::Int64},
      {"Int8MulSaturates", "mul.Tensor",
       on_integers([](auto a, auto b) { return std::clamp<std::int64_t>(a * b, -128, 127); }),
       kWrong, DType::Int8},
      {"FloorDivideTruncates", "floor_divide",
       on_integers([](auto a, auto b) { return b == 0 ? 0 : a / b; }), kWrong, DType::Int32},

      {"AddWithFma", "add.Tensor",
       binary([](float a, float b, float alpha) { return std::fma(alpha, b, a); }), kRight},
      {"AddInBfloat16Steps", "add.Tensor", binary([](float a, float b, float alpha) {
         return a + rounded(DType::BFloat16, rounded(DType::BFloat16, alpha) * b);
       }),
       kRight, DType::BFloat16},
      {"DivByReciprocal", "div.Tensor",
       binary([](float a, float b, float) { return std::isnormal(1 / b) ? a * (1 / b) : a / b; }),
       kRight},
      {"ExpOffBy3Ulp", "exp", unary([](float x) { return ulps_above(std::exp(x), 3); }), kRight},
      {"SigmoidInTwoBranches", "sigmoid", unary([](float x) {
         return x < 0 ? std::exp(x) / (1 + std::exp(x)) : 1 / (1 + std::exp(-x));
       }),
       kRight},
      {"TanhThroughExpm1", "tanh", unary([](float x) {
         const float t = std::expm1(-2 * std::abs(x));
         return std::copysign(-t / (t + 2), x);
       }),
       kRight},
      {"GeluWithTheHalfInside", "gelu", gelu, kRight},
      {"Int64MulWraps", "mul.Tensor", on_integers(wrapping_product), kRight, DType::Int64},
  };
}

}  // namespace primref::validate::zoo
