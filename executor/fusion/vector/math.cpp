// The transcendental prims. docs/performance.md gives their error bounds.
//
// Highway's functions serve within their stated ranges, and the C library outside them. The float32
// functions that networks spend their time in have faster forms of their own here.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "executor/fusion/vector/math.cpp"
// clang-format off
#include "executor/fusion/vector/targets.hpp"
#include <hwy/foreach_target.h>
// clang-format on

#include <hwy/contrib/math/math-inl.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "executor/fusion/vector/map-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace primref::fusion::HWY_NAMESPACE {
namespace {

using Floats = hn::Vec<Tag<float>>;

HWY_INLINE Floats splat(float value) { return hn::Set(Tag<float>(), value); }

/// The coefficients ascend.
template <class... Higher>
HWY_INLINE Floats polynomial(Floats x, float lowest, Higher... higher) {
  if constexpr (sizeof...(Higher) == 0) {
    return splat(lowest);
  } else {
    return hn::MulAdd(polynomial(x, higher...), x, splat(lowest));
  }
}

/// Unlike `Min` and `Max`, these keep a NaN on every target.
HWY_INLINE Floats at_most(Floats x, float bound) {
  return hn::IfThenElse(hn::Gt(x, splat(bound)), splat(bound), x);
}
HWY_INLINE Floats at_least(Floats x, float bound) {
  return hn::IfThenElse(hn::Lt(x, splat(bound)), splat(bound), x);
}

/// `exp(x)` as `2^n * (1 + rest)`, for `|x|` below 200.
struct Reduced {
  Floats n;
  Floats rest;
};

HWY_INLINE Reduced reduce_exponent(Floats x) {
  const Floats shift = splat(0x1.8p23F);  // Adding it rounds to an integer.
  const Floats n = hn::Sub(hn::MulAdd(x, splat(std::numbers::log2e_v<float>), shift), shift);
  // ln 2 in two parts, of which the first times n is exact.
  const Floats r =
      hn::NegMulAdd(n, splat(0x1.7f7d1cp-20F), hn::NegMulAdd(n, splat(0x1.62e4p-1F), x));
  // A minimax fit of expm1 on [-ln 2 / 2, ln 2 / 2], to 0.22 ULP.
  const Floats tail =
      polynomial(r, 0x1.fffffep-2F, 0x1.5554bp-3F, 0x1.555674p-5F, 0x1.1227c6p-7F, 0x1.6bebfcp-10F);
  return {n, hn::MulAdd(hn::Mul(r, r), tail, r)};
}

/// `x * 2^n`, for a whole `n` within +-250.
HWY_INLINE Floats scale(Floats x, Floats n) {
#if HWY_TARGET <= HWY_AVX3
  return hn::MulByFloorPow2(x, n);
#else
  const hn::RebindToSigned<Tag<float>> di;
  const auto power = [&](auto exponent) HWY_ATTR {
    return hn::BitCast(Tag<float>(), hn::ShiftLeft<23>(hn::Add(exponent, hn::Set(di, 127))));
  };
  const auto whole = hn::ConvertInRangeTo(di, n);
  const auto half = hn::ShiftRight<1>(whole);
  return hn::Mul(hn::Mul(x, power(half)), power(hn::Sub(whole, half)));
#endif
}

HWY_INLINE Floats exp_float(Floats x) {
  const auto [n, rest] = reduce_exponent(at_least(at_most(x, 89), -105));
  return scale(hn::Add(splat(1), rest), n);
}

/// For `|x|` below 88.
HWY_INLINE Floats expm1_float(Floats x) {
  const auto [n, rest] = reduce_exponent(x);
  const Floats power = scale(splat(1), n);
  return hn::MulAdd(power, rest, hn::Sub(power, splat(1)));
}

HWY_INLINE Floats tanh_float(Floats x) {
  const Floats size = at_most(hn::Abs(x), 10);
  const Floats grown = expm1_float(hn::Add(size, size));
  return hn::CopySignToAbs(hn::Div(grown, hn::Add(grown, splat(2))), x);
}

/// A minimax rational fit, to 0.47 ULP on [0, 3.92]. Beyond that, erf rounds to 1.
HWY_INLINE Floats erf_float(Floats x) {
  const Floats size = hn::Abs(x);
  const Floats square = hn::Mul(x, x);
  const Floats above =
      polynomial(square, 1.1283791065216064F, 0.18971964716911316F, 0.0514986477792263F,
                 0.0035811569541692734F, 0.0002303815563209355F);
  const Floats below =
      polynomial(square, 1.0F, 0.5014671087265015F, 0.11279995739459991F, 0.01442667469382286F,
                 0.0010538193164393306F, 2.3159513148129918e-05F, -1.1220987516935566e-07F);
  const Floats fitted = at_most(hn::Div(hn::Mul(size, above), below), 1);
  return hn::CopySignToAbs(hn::IfThenElse(hn::Gt(size, splat(3.92F)), splat(1), fitted), x);
}

template <class D, class V>
HWY_INLINE bool all_within(D d, V x, double lowest, double highest) {
  using T = hn::TFromD<D>;
  return hn::AllTrue(d, hn::And(hn::Ge(x, hn::Set(d, static_cast<T>(lowest))),
                                hn::Le(x, hn::Set(d, static_cast<T>(highest)))));
}

/// `ordinary` where `x` is positive and finite, and what every logarithm gives elsewhere.
template <class D, class V>
HWY_INLINE V with_log_limits(D d, V x, V ordinary) {
  const V limit = hn::IfThenElse(hn::Eq(x, hn::Zero(d)), hn::Neg(hn::Inf(d)),
                                 hn::IfThenElse(hn::Lt(x, hn::Zero(d)), hn::NaN(d), x));
  return hn::IfThenElse(hn::And(hn::Gt(x, hn::Zero(d)), hn::IsFinite(x)), ordinary, limit);
}

template <class D, class V>
HWY_INLINE V log2(D d, V x) {
  // The nearest power of two is taken out first, so that such powers give exact results.
  const V exponent = hn::Round(hn::Log2(d, x));
  const V rest = hn::MulByFloorPow2(x, hn::Neg(exponent));
  return with_log_limits(
      d, x,
      hn::MulAdd(hn::Log(d, rest), hn::Set(d, std::numbers::log2e_v<hn::TFromD<D>>), exponent));
}

template <Prim kPrim>
double from_c_library(double x) {
  switch (kPrim) {
    case Prim::Exp:
      return std::exp(x);
    case Prim::Expm1:
      return std::expm1(x);
    case Prim::Sin:
      return std::sin(x);
    case Prim::Cos:
      return std::cos(x);
    default:
      return std::erf(x);
  }
}

template <Prim kPrim>
struct Unary {
  template <class D, class V>
  static HWY_INLINE V apply(D d, V x) {
    constexpr bool kIsFloat = std::is_same_v<hn::TFromD<D>, float>;
    if constexpr (kPrim == Prim::Exp && kIsFloat) {
      return exp_float(x);
    } else if constexpr (kPrim == Prim::Tanh && kIsFloat) {
      return tanh_float(x);
    } else if constexpr (kPrim == Prim::Erf && kIsFloat) {
      return erf_float(x);
    } else if constexpr (kPrim == Prim::Tanh) {
      return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(d, x));
    } else if constexpr (kPrim == Prim::Log) {
      return with_log_limits(d, x, hn::Log(d, x));
    } else if constexpr (kPrim == Prim::Log2) {
      return log2(d, x);
    } else if constexpr (kPrim == Prim::Log1p) {
      return with_log_limits(d, hn::Add(x, hn::Set(d, 1)), hn::Log1p(d, x));
    } else {
      return within_range(d, x);
    }
  }

  template <class D, class V>
  static HWY_INLINE V within_range(D d, V x) {
    constexpr bool kIsFloat = std::is_same_v<hn::TFromD<D>, float>;
    // Without a fused multiply-add, Highway's sine and cosine lose accuracy near their zeros.
    constexpr double kMostAngle = HWY_NATIVE_FMA ? 39000 : 1;
    if constexpr (kPrim == Prim::Expm1 && kIsFloat) {
      if (all_within(d, x, -INFINITY, 87)) {
        return hn::CopySign(expm1_float(at_least(x, -20)), x);
      }
    } else if constexpr (kPrim == Prim::Exp || kPrim == Prim::Expm1) {
      if (all_within(d, x, -100, 700)) {
        return kPrim == Prim::Exp ? hn::Exp(d, x) : hn::CopySign(hn::Expm1(d, x), x);
      }
    } else if constexpr (kPrim == Prim::Sin || kPrim == Prim::Cos) {
      if (all_within(d, x, -kMostAngle, kMostAngle)) {
        return kPrim == Prim::Sin ? hn::IfThenElse(hn::Eq(x, hn::Zero(d)), x, hn::Sin(d, x))
                                  : hn::Cos(d, x);
      }
    }
    return lane_by_lane(d, from_c_library<kPrim>, x);
  }
};

struct Pow {
  template <class D, class V>
  static HWY_INLINE V apply(D d, V a, V b) {
    using T = hn::TFromD<D>;
    if constexpr (std::is_same_v<T, float> && HWY_TARGET != HWY_SCALAR) {
      if (hn::AllTrue(d,
                      hn::And(hn::And(hn::Gt(a, hn::Zero(d)), hn::IsFinite(a)), hn::IsFinite(b)))) {
        // In float64 the error of the logarithm stays far below a float32 ULP of the result.
        const hn::Repartition<double, D> wide;
        const auto power = [&](auto base, auto exponent) HWY_ATTR {
          const auto product = hn::Clamp(hn::Mul(exponent, hn::Log(wide, base)),
                                         hn::Set(wide, -104), hn::Set(wide, 90));
          return hn::DemoteTo(hn::Half<D>(), hn::Exp(wide, product));
        };
        return hn::Combine(d, power(hn::PromoteUpperTo(wide, a), hn::PromoteUpperTo(wide, b)),
                           power(hn::PromoteLowerTo(wide, a), hn::PromoteLowerTo(wide, b)));
      }
    }
    return lane_by_lane(d, [](T x, T y) { return std::pow(x, y); }, a, b);
  }
};

struct Atan2 {
  template <class D, class V>
  static HWY_INLINE V apply(D d, V a, V b) {
    using T = hn::TFromD<D>;
    if (all_within(d, hn::Abs(a), 1e-15, 1e15) && all_within(d, hn::Abs(b), 1e-15, 1e15)) {
      return hn::Atan2(d, a, b);
    }
    return lane_by_lane(d, [](T y, T x) { return std::atan2(y, x); }, a, b);
  }
};

template <class T, Prim... kPrims>
TileFunction unary_function(Prim prim) {
  TileFunction found = nullptr;
  ((found = prim == kPrims ? &map<T, T, Unary<kPrims>, 1> : found), ...);
  return found;
}

template <class T>
TileFunction function_for(Prim prim) {
  if (prim == Prim::Pow || prim == Prim::Atan2) {
    return prim == Prim::Pow ? &map<T, T, Pow, 2> : &map<T, T, Atan2, 2>;
  }
  return unary_function<T, Prim::Exp, Prim::Expm1, Prim::Log, Prim::Log1p, Prim::Log2, Prim::Sin,
                        Prim::Cos, Prim::Tanh, Prim::Erf>(prim);
}

}  // namespace

TileFunction find_math(Prim prim, DType lanes) {
  return lanes == DType::Float32 ? function_for<float>(prim) : function_for<double>(prim);
}

}  // namespace primref::fusion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace primref::fusion {
namespace {

void call_host(const Instruction& instruction, const Tile* tiles, std::int64_t rows,
               std::int64_t columns) {
  std::array<double, Instruction::kMostInputs> operands{};
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      for (std::size_t i = 0; i < instruction.input_count; ++i) {
        const Tile& in = tiles[instruction.in[i]];
        operands[i] = in.row<double>(row)[in.column_stride != 0 ? column : 0];
      }
      tiles[instruction.out].row<double>(row)[column] =
          instruction.host({operands.data(), instruction.input_count});
    }
  }
}

}  // namespace

HWY_EXPORT(find_math);

TileFunction math_function(Prim prim, DType lanes) {
  return is_floating(lanes) ? HWY_DYNAMIC_DISPATCH(find_math)(prim, lanes) : nullptr;
}

TileFunction host_function() { return call_host; }

}  // namespace primref::fusion
#endif
