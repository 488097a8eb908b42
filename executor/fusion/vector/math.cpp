// The transcendental prims. docs/performance.md gives their error bounds.
//
// Highway's functions serve within their stated ranges, and the C library outside them.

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

#include "executor/fusion/vector/float_math-inl.hpp"

using Floats = hn::Vec<Tag<float>>;

/// What `FloatMath` is written on.
struct FloatOps {
  static hn::Vec<Tag<std::int32_t>> bits(Floats x) { return hn::BitCast(Tag<std::int32_t>(), x); }
  static Floats literal(float value) { return hn::Set(Tag<float>(), value); }
  static Floats add(Floats a, Floats b) { return hn::Add(a, b); }
  static Floats sub(Floats a, Floats b) { return hn::Sub(a, b); }
  static Floats mul(Floats a, Floats b) { return hn::Mul(a, b); }
  static Floats div(Floats a, Floats b) { return hn::Div(a, b); }
  static Floats mul_add(Floats a, Floats b, Floats c) { return hn::MulAdd(a, b, c); }
  static Floats abs(Floats x) { return hn::Abs(x); }
  static Floats with_sign_of(Floats size, Floats x) { return hn::CopySignToAbs(size, x); }
  static hn::Mask<Tag<float>> greater(Floats a, Floats b) { return hn::Gt(a, b); }
  static Floats select(hn::Mask<Tag<float>> mask, Floats a, Floats b) {
    return hn::IfThenElse(mask, a, b);
  }
  static Floats scale(Floats x, Floats n) { return hn::MulByFloorPow2(x, n); }
  static Floats power_of_two(Floats n) {
    return hn::BitCast(Tag<float>(), hn::ShiftLeft<23>(bits(add(n, literal(0x1p23F + 127)))));
  }
  static Floats octaves_above(Floats x, float base) {
    return hn::ConvertTo(Tag<float>(), hn::ShiftRight<23>(hn::Sub(bits(x), bits(literal(base)))));
  }
  static Floats within_octave(Floats x, float base) {
    const auto fraction =
        hn::And(hn::Sub(bits(x), bits(literal(base))), hn::Set(Tag<std::int32_t>(), 0x7FFFFF));
    return hn::BitCast(Tag<float>(), hn::Add(fraction, bits(literal(base))));
  }
  static Floats at_most(Floats x, float bound) {
    return select(greater(x, literal(bound)), literal(bound), x);
  }
  static Floats at_least(Floats x, float bound) {
    return select(greater(literal(bound), x), literal(bound), x);
  }
};

constexpr FloatOps kFloatOps;
constexpr FloatMath<const FloatOps, Floats> kFloatMath{kFloatOps};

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

/// The coefficients go from the highest power to the constant.
template <class D, class V, class... Lower>
HWY_INLINE V horner(D d, V x, double highest, Lower... lower) {
  V sum = hn::Set(d, highest);
  ((sum = hn::MulAdd(sum, x, hn::Set(d, lower))), ...);
  return sum;
}

/// For float64, from Chebyshev fits of `erf(x) / x - 1` up to 1, and of `erfc(x) exp(x^2)` from
/// there to 6. Beyond that, erf rounds to 1.
template <class D, class V>
HWY_INLINE V erf(D d, V x) {
  const V one = hn::Set(d, 1);
  const V size = hn::Min(hn::Abs(x), hn::Set(d, 6));
  const V square = hn::Mul(size, size);
  const V excess =
      horner(d, square, -7.795898827002142e-10, 1.3720064546777686e-08, -1.6208483801871705e-07,
             1.6447424703317362e-06, -1.492473690741966e-05, 0.00012055294904839707,
             -0.0008548325975389692, 0.0052239776071164225, -0.02686617064323777,
             0.11283791670945006, -0.37612638903183543, 0.12837916709551256);
  const V near = hn::Sub(hn::Div(one, hn::Add(size, hn::Set(d, 2))), hn::Set(d, 0.25));
  const V tail =
      horner(d, near, 1051.4775993545124, -122.14774219921223, -236.01403460406522,
             115.96120381135542, 28.881063180413665, -45.70925559433623, 2.8543682119405336,
             16.088716424201866, -3.4698985393194697, -7.165400829699659, 0.9556204552940134,
             5.054629185014562, 3.866531107879518, 1.7087433896558315, 0.25539567631050575);
  const V result = hn::IfThenElse(hn::Lt(size, one), hn::MulAdd(size, excess, size),
                                  hn::NegMulAdd(hn::Exp(d, hn::Neg(square)), tail, one));
  return hn::IfThenElse(hn::IsNaN(x), x, hn::CopySignToAbs(result, x));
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
    default:
      return std::cos(x);
  }
}

template <Prim kPrim>
struct Unary {
  template <class D, class V>
  static HWY_INLINE V apply(D d, V x) {
    constexpr bool kIsFloat = std::is_same_v<hn::TFromD<D>, float>;
    if constexpr (kPrim == Prim::Exp && kIsFloat) {
      return kFloatMath.exp(x);
    } else if constexpr (kPrim == Prim::Expm1 && kIsFloat) {
      return kFloatMath.expm1(x);
    } else if constexpr (kPrim == Prim::Log && kIsFloat) {
      return kFloatMath.log(x);
    } else if constexpr (kPrim == Prim::Log1p && kIsFloat) {
      return kFloatMath.log1p(x);
    } else if constexpr (kPrim == Prim::Log2 && kIsFloat) {
      return kFloatMath.log2(x);
    } else if constexpr (kPrim == Prim::Tanh && kIsFloat) {
      return kFloatMath.tanh(x);
    } else if constexpr (kPrim == Prim::Erf && kIsFloat) {
      return kFloatMath.erf(x);
    } else if constexpr (kPrim == Prim::Erf) {
      return erf(d, x);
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
    // Without a fused multiply-add, Highway's sine and cosine lose accuracy near their zeros.
    constexpr double kMostAngle = HWY_NATIVE_FMA ? 39000 : 1;
    if constexpr (kPrim == Prim::Exp) {
      // A masked attention score must not send its whole vector to the C library.
      const auto vanishes = hn::Lt(x, hn::Set(d, -746));
      if (const V others = hn::IfThenZeroElse(vanishes, x); all_within(d, others, -100, 700)) {
        return hn::IfThenZeroElse(vanishes, hn::Exp(d, others));
      }
    } else if constexpr (kPrim == Prim::Expm1) {
      if (all_within(d, x, -100, 700)) {
        return hn::CopySign(hn::Expm1(d, x), x);
      }
    } else {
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
    // Refs scale by whole powers of two.
    if (hn::AllTrue(d, hn::Eq(a, hn::Set(d, 2))) && hn::AllTrue(d, hn::Eq(b, hn::Trunc(b))) &&
        all_within(d, b, -126, 127)) {
      return hn::MulByFloorPow2(hn::Set(d, 1), b);
    }
    if constexpr (std::is_same_v<T, float> && HWY_TARGET != HWY_SCALAR) {
      if (hn::AllTrue(d,
                      hn::And(hn::And(hn::Ne(a, hn::Zero(d)), hn::IsFinite(a)), hn::IsFinite(b)))) {
        const V size = of_positive_base(d, hn::Abs(a), b);
        const V half = hn::Mul(b, hn::Set(d, 0.5F));
        const V if_negative =
            hn::IfThenElse(hn::Ne(hn::Trunc(b), b), hn::NaN(d),
                           hn::IfThenElse(hn::Eq(hn::Trunc(half), half), size, hn::Neg(size)));
        return hn::IfThenElse(hn::Lt(a, hn::Zero(d)), if_negative, size);
      }
    }
    return lane_by_lane(d, [](T x, T y) { return std::pow(x, y); }, a, b);
  }

  /// In float64 the error of the logarithm stays far below a float32 ULP of the result.
  template <class D, class V>
  static HWY_INLINE V of_positive_base(D d, V a, V b) {
    const hn::Repartition<double, D> wide;
    const auto power = [&](auto base, auto exponent) HWY_ATTR {
      const auto product =
          hn::Clamp(hn::Mul(exponent, hn::Log(wide, base)), hn::Set(wide, -104), hn::Set(wide, 90));
      return hn::DemoteTo(hn::Half<D>(), hn::Exp(wide, product));
    };
    return hn::Combine(d, power(hn::PromoteUpperTo(wide, a), hn::PromoteUpperTo(wide, b)),
                       power(hn::PromoteLowerTo(wide, a), hn::PromoteLowerTo(wide, b)));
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
