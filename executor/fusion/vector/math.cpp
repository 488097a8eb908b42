// The transcendental prims. docs/performance.md gives their error bounds.
//
// Most come from `FloatMath`. For the others, Highway's functions serve within their stated ranges,
// and the C library outside them.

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

/// What `FloatMath` is written on.
template <class T>
struct VectorOps {
  using V = hn::Vec<Tag<T>>;
  using Bits = hwy::MakeUnsigned<T>;

  static V literal(T value) { return hn::Set(Tag<T>(), value); }
  static V add(V a, V b) { return hn::Add(a, b); }
  static V sub(V a, V b) { return hn::Sub(a, b); }
  static V mul(V a, V b) { return hn::Mul(a, b); }
  static V div(V a, V b) { return hn::Div(a, b); }
  static V mul_add(V a, V b, V c) { return hn::MulAdd(a, b, c); }
  static V abs(V x) { return hn::Abs(x); }
  static V with_sign_of(V size, V x) { return hn::CopySignToAbs(size, x); }
  static hn::Mask<Tag<T>> greater(V a, V b) { return hn::Gt(a, b); }
  static V select(hn::Mask<Tag<T>> mask, V a, V b) { return hn::IfThenElse(mask, a, b); }
  static V at_most(V x, T bound) { return select(greater(x, literal(bound)), literal(bound), x); }
  static V at_least(V x, T bound) { return select(greater(literal(bound), x), literal(bound), x); }
  static V scale(V x, V n) { return hn::MulByFloorPow2(x, n); }

  static hn::Vec<Tag<Bits>> bits(V x) { return hn::BitCast(Tag<Bits>(), x); }
  static V number(hn::Vec<Tag<Bits>> bits) { return hn::BitCast(Tag<T>(), bits); }
  static V add_bits(V x, Bits y) { return number(hn::Add(bits(x), hn::Set(Tag<Bits>(), y))); }
  static V and_bits(V x, Bits y) { return number(hn::And(bits(x), hn::Set(Tag<Bits>(), y))); }
  static V to_exponent(V x) { return number(hn::ShiftLeft<hwy::MantissaBits<T>()>(bits(x))); }
  static V from_exponent(V x) { return number(hn::ShiftRight<hwy::MantissaBits<T>()>(bits(x))); }
};

template <class T>
constexpr VectorOps<T> kOps;
template <class T>
constexpr FloatMath<T, const VectorOps<T>, hn::Vec<Tag<T>>> kMath{kOps<T>};

template <class D, class V>
HWY_INLINE bool all_within(D d, V x, double lowest, double highest) {
  using T = hn::TFromD<D>;
  return hn::AllTrue(d, hn::And(hn::Ge(x, hn::Set(d, static_cast<T>(lowest))),
                                hn::Le(x, hn::Set(d, static_cast<T>(highest)))));
}

template <Prim kPrim>
struct Unary {
  template <class D, class V>
  static HWY_INLINE V apply(D d, V x) {
    if constexpr (kPrim == Prim::Sin || kPrim == Prim::Cos) {
      return sine_or_cosine(d, x);
    } else {
      return kMath<hn::TFromD<D>>.apply(kPrim, x);
    }
  }

  template <class D, class V>
  static HWY_INLINE V sine_or_cosine(D d, V x) {
    // Without a fused multiply-add, Highway's sine and cosine lose accuracy near their zeros.
    constexpr double kMostAngle = HWY_NATIVE_FMA ? 39000 : 1;
    if (all_within(d, x, -kMostAngle, kMostAngle)) {
      return kPrim == Prim::Sin ? hn::IfThenElse(hn::Eq(x, hn::Zero(d)), x, hn::Sin(d, x))
                                : hn::Cos(d, x);
    }
    return lane_by_lane(
        d, [](double angle) { return kPrim == Prim::Sin ? std::sin(angle) : std::cos(angle); }, x);
  }
};

struct Pow {
  template <class D, class V>
  static HWY_INLINE V apply(D d, V a, V b) {
    using T = hn::TFromD<D>;
    if (hn::AllTrue(d, hn::Eq(b, hn::Zero(d)))) {
      return hn::Set(d, 1);
    }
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
