// The elementwise prims whose results are exact or correctly rounded.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "executor/fusion/vector/arithmetic.cpp"
// clang-format off
#include "executor/fusion/vector/targets.hpp"
#include <hwy/foreach_target.h>
// clang-format on

#include "prims/arithmetic.hpp"

#include <cmath>

#include "executor/fusion/vector/operations-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace primref::fusion::HWY_NAMESPACE {
namespace {

constexpr int kUnroll = 4;

template <Prim kPrim>
struct Unary {
  template <class D, class V>
  static HWY_INLINE V apply(D /*tag*/, V x) {
    if constexpr (kPrim == Prim::Neg) {
      return hn::Neg(x);
    } else if constexpr (kPrim == Prim::Abs) {
      return hn::Abs(x);
    } else if constexpr (kPrim == Prim::Sqrt) {
      return hn::Sqrt(x);
    } else if constexpr (kPrim == Prim::Floor) {
      return hn::CopySign(hn::Floor(x), x);  // Not every target keeps the sign of a zero.
    } else {
      return hn::CopySign(kPrim == Prim::Trunc ? hn::Trunc(x) : hn::Round(x), x);
    }
  }
};

template <Prim kPrim>
struct Compare {
  template <class D, class V>
  static HWY_INLINE hn::Vec<D> apply(D d, V a, V b) {
    const auto holds =
        kPrim == Prim::Eq ? hn::Eq(a, b) : (kPrim == Prim::Lt ? hn::Lt(a, b) : hn::Le(a, b));
    return hn::IfThenElseZero(hn::RebindMask(d, holds), hn::Set(d, 1));
  }
};

struct Where {
  template <class D, class V>
  static HWY_INLINE V apply(D d, V condition, V a, V b) {
    return hn::IfThenElse(hn::Eq(condition, hn::Zero(d)), b, a);
  }
};

template <Prim kPrim>
struct Shift {
  template <class D, class V>
  static HWY_INLINE V apply(D d, V a, V count) {
    const V last_bit = hn::Set(d, 8 * sizeof(hn::TFromD<D>) - 1);
    const auto all_out = hn::Or(hn::Lt(count, hn::Zero(d)), hn::Gt(count, last_bit));
    const V limited = hn::IfThenElse(all_out, last_bit, count);
    return kPrim == Prim::ShiftLeft ? hn::IfThenZeroElse(all_out, hn::Shl(a, limited))
                                    : hn::Shr(a, limited);
  }
};

template <std::int64_t (*kFunction)(std::int64_t, std::int64_t)>
struct ScalarInteger {
  template <class D, class V>
  static HWY_INLINE V apply(D d, V a, V b) {
    return lane_by_lane(d, kFunction, a, b);
  }
};

/// Vector units divide no integers, but floats do so exactly while the operands are small.
template <Prim kPrim>
struct IntegerDivision {
  template <class D, class V>
  static HWY_INLINE V apply(D d, V a, V b) {
    const hn::RebindToFloat<D> df;
    if constexpr (sizeof(hn::TFromD<D>) == 8 && HWY_TARGET == HWY_AVX2) {
      if (all_small(d, a) && all_small(d, b)) [[likely]] {
        const auto x = small_to_double(a);
        const auto y = small_to_double(b);
        const auto quotient = hn::Trunc(hn::Div(x, y));
        return hn::IfThenZeroElse(
            hn::Eq(b, hn::Zero(d)),
            small_to_integer(kPrim == Prim::Div ? quotient : hn::NegMulAdd(quotient, y, x)));
      }
    }
    const V limit =
        hn::Set(d, hn::TFromD<D>{1} << (hwy::MantissaBits<hn::TFromD<decltype(df)>>() - 1));
    const auto is_small = [&](V x) HWY_ATTR {
      return hn::And(hn::Lt(x, limit), hn::Gt(x, hn::Neg(limit)));
    };
    if (!hn::AllTrue(d, hn::And(is_small(a), is_small(b)))) {
      return lane_by_lane(d, kPrim == Prim::Div ? arithmetic::div : arithmetic::mod, a, b);
    }
    const V quotient = hn::ConvertTo(d, hn::Div(hn::ConvertTo(df, a), hn::ConvertTo(df, b)));
    return hn::IfThenZeroElse(hn::Eq(b, hn::Zero(d)),
                              kPrim == Prim::Div ? quotient : hn::Sub(a, hn::Mul(quotient, b)));
  }
};

struct FloatRemainder {
  template <class D, class V>
  static HWY_INLINE V apply(D d, V a, V b) {
    using T = hn::TFromD<D>;
    // A rounded quotient that is small is right or one too large, and a fused multiply-add then
    // leaves the exact remainder.
    const V size = hn::Abs(b);
    const V quotient = hn::Trunc(hn::Div(hn::Abs(a), size));
    if (HWY_NATIVE_FMA &&
        hn::AllTrue(
            d, hn::And(hn::Lt(quotient, hn::Set(d, hwy::MantissaEnd<T>())), hn::IsFinite(b)))) {
      const V rest = hn::NegMulAdd(quotient, size, hn::Abs(a));
      return hn::CopySign(hn::IfThenElse(hn::Lt(rest, hn::Zero(d)), hn::Add(rest, size), rest), a);
    }
    return lane_by_lane(d, [](T x, T y) { return std::fmod(x, y); }, a, b);
  }
};

struct AddProduct {
  template <class D, class V>
  static HWY_INLINE V apply(D /*tag*/, V sum, V a, V b) {
    return hn::Add(sum, hn::Mul(a, b));
  }
};

template <class T>
TileFunction floating_function(Prim prim) {
  switch (prim) {
    case Prim::Floor:
      return map<T, T, Unary<Prim::Floor>, 1>;
    case Prim::Trunc:
      return map<T, T, Unary<Prim::Trunc>, 1>;
    case Prim::Round:
      return map<T, T, Unary<Prim::Round>, 1>;
    case Prim::Sqrt:
      return map<T, T, Unary<Prim::Sqrt>, 1>;
    case Prim::Fmod:
      return map<T, T, FloatRemainder, 2>;
    default:
      return with_binary<Prim::Div, Prim::Copysign>(prim,
                                                    []<class F>(F) { return &map<T, T, F, 2>; });
  }
}

template <class T>
TileFunction integer_function(Prim prim) {
  switch (prim) {
    case Prim::Div:
      return map<T, T, IntegerDivision<Prim::Div>, 2>;
    case Prim::Fmod:
      return map<T, T, IntegerDivision<Prim::Fmod>, 2>;
    case Prim::Pow:
      return map<T, T, ScalarInteger<arithmetic::pow>, 2>;
    case Prim::ShiftLeft:
      return map<T, T, Shift<Prim::ShiftLeft>, 2>;
    case Prim::ShiftRight:
      return map<T, T, Shift<Prim::ShiftRight>, 2>;
    default:
      return with_binary<Prim::BitwiseAnd, Prim::BitwiseOr, Prim::BitwiseXor>(
          prim, []<class F>(F) { return &map<T, T, F, 2, kUnroll>; });
  }
}

template <class T>
TileFunction function_for(Prim prim) {
  using Bits = hwy::MakeSigned<T>;
  switch (prim) {
    case Prim::Neg:
      return map<T, T, Unary<Prim::Neg>, 1, kUnroll>;
    case Prim::Abs:
      return map<T, T, Unary<Prim::Abs>, 1, kUnroll>;
    case Prim::Eq:
      return map<T, Bits, Compare<Prim::Eq>, 2, kUnroll>;
    case Prim::Lt:
      return map<T, Bits, Compare<Prim::Lt>, 2, kUnroll>;
    case Prim::Le:
      return map<T, Bits, Compare<Prim::Le>, 2, kUnroll>;
    case Prim::Where:
      return map<Bits, Bits, Where, 3, kUnroll>;
    default:
      break;
  }
  if (const TileFunction shared =
          with_binary<Prim::Add, Prim::Sub, Prim::Mul, Prim::Maximum, Prim::Minimum>(
              prim, []<class F>(F) { return &map<T, T, F, 2, kUnroll>; })) {
    return shared;
  }
  if constexpr (hwy::IsFloat<T>()) {
    return floating_function<T>(prim);
  } else {
    return integer_function<T>(prim);
  }
}

}  // namespace

TileFunction find_arithmetic(Prim prim, DType lanes) {
  return with_lanes(lanes, [&]<class T>(T) { return function_for<T>(prim); });
}

TileFunction find_add_product(DType lanes) {
  return with_lanes(lanes, []<class T>(T) { return &map<T, T, AddProduct, 3, kUnroll>; });
}

}  // namespace primref::fusion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace primref::fusion {

HWY_EXPORT(find_arithmetic);
HWY_EXPORT(find_add_product);

TileFunction arithmetic_function(Prim prim, DType lanes) {
  return prim == Prim::Philox ? philox_function()
                              : HWY_DYNAMIC_DISPATCH(find_arithmetic)(prim, lanes);
}

TileFunction add_product_function(DType lanes) {
  return HWY_DYNAMIC_DISPATCH(find_add_product)(lanes);
}

}  // namespace primref::fusion
#endif
