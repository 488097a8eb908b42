// Conversions between dtypes, as `prims::convert` defines them.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "executor/fusion/vector/conversion.cpp"
// clang-format off
#include "executor/fusion/vector/targets.hpp"
#include <hwy/foreach_target.h>
// clang-format on

#include "core/element.hpp"
#include "executor/fusion/vector/map-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace primref::fusion::HWY_NAMESPACE {
namespace {

/// Not every target has instructions for float16, and Highway's stand-ins ignore NaN and infinity.
constexpr bool kHasFloat16 = HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2);

struct Convert {
  template <class D, class V>
  static HWY_INLINE hn::Vec<D> apply(D d, V x) {
    using From = hn::TFromV<V>;
    using To = hn::TFromD<D>;
    if constexpr (hwy::IsFloat<From>() && hwy::IsInteger<To>()) {
      const hn::DFromV<V> from;
      const V lowest = hn::Set(from, static_cast<From>(hwy::LowestValue<To>()));
      return resized(d, hn::IfThenElse(hn::Lt(hn::Abs(x), hn::Neg(lowest)), x, lowest));
    } else if constexpr (hwy::IsInteger<From>() && hwy::IsInteger<To>() &&
                         sizeof(To) < sizeof(From)) {
      return hn::BitCast(d, hn::TruncateTo(hn::RebindToUnsigned<D>(),
                                           hn::BitCast(hn::RebindToUnsigned<hn::DFromV<V>>(), x)));
    } else if constexpr (std::is_same_v<From, std::int64_t> && HWY_TARGET == HWY_AVX2) {
      if (all_small(hn::DFromV<V>(), x)) [[likely]] {
        return resized(d, small_to_double(x));
      }
      return resized(d, x);
    } else {
      return resized(d, x);
    }
  }

  template <class D, class V>
  static HWY_INLINE hn::Vec<D> resized(D d, V x) {
    if constexpr (std::is_same_v<hn::Vec<D>, V>) {
      return x;
    } else if constexpr (sizeof(hn::TFromD<D>) > sizeof(hn::TFromV<V>)) {
      return hn::PromoteTo(d, x);
    } else if constexpr (sizeof(hn::TFromD<D>) < sizeof(hn::TFromV<V>)) {
      return hn::DemoteTo(d, x);
    } else {
      return hn::ConvertTo(d, x);
    }
  }
};

struct IsNonZero {
  template <class D, class V>
  static HWY_INLINE hn::Vec<D> apply(D d, V x) {
    return hn::Min(hn::PromoteTo(d, x), hn::Set(d, 1));
  }
};

/// To `Narrow` and back.
template <class Narrow>
struct Round {
  template <class D, class V>
  static HWY_INLINE V apply(D d, V x) {
    return Convert::apply(d, Convert::apply(hn::Rebind<Narrow, D>(), x));
  }
};

template <class From, class Through, class To>
void convert_elements(const Instruction& instruction, const Tile* tiles, std::int64_t rows,
                      std::int64_t columns) {
  const Tile in = tiles[instruction.in[0]];
  for (std::int64_t row = 0; row < rows; ++row) {
    To* out = tiles[instruction.out].row<To>(row);
    for (std::int64_t column = 0; column < columns; ++column) {
      out[column] = convert_element<To>(
          convert_element<Through>(in.row<From>(row)[in.column_stride != 0 ? column : 0]));
    }
  }
}

template <class From, class To>
TileFunction conversion() {
  constexpr bool kUsesFloat16 = std::is_same_v<From, Float16> || std::is_same_v<To, Float16>;
  if constexpr (std::is_same_v<From, To>) {
    return nullptr;
  } else if constexpr (kUsesFloat16 && !kHasFloat16) {
    return convert_elements<From, To, To>;
  } else {
    return map<From, To, Convert, 1, 2>;
  }
}

/// Calls `choose` with values of a narrow dtype's C++ type and of its lanes'. A bool is a byte.
template <class Choose>
TileFunction with_narrow(DType dtype, const Choose& choose) {
  switch (dtype) {
    case DType::Int8:
      return choose(std::int8_t{}, std::int32_t{});
    case DType::Int16:
      return choose(std::int16_t{}, std::int32_t{});
    case DType::Float16:
      return choose(Float16{}, float{});
    case DType::BFloat16:
      return choose(BFloat16{}, float{});
    default:
      return choose(std::uint8_t{}, std::int32_t{});
  }
}

}  // namespace

TileFunction find_convert(DType from, DType to) {
  if (from == DType::Bool) {
    return map<std::uint8_t, std::int32_t, IsNonZero, 1, 2>;
  }
  if (from != lane_dtype(from)) {
    return with_narrow(
        from, []<class Narrow, class Lanes>(Narrow, Lanes) { return conversion<Narrow, Lanes>(); });
  }
  if (to != lane_dtype(to)) {
    return with_narrow(
        to, []<class Narrow, class Lanes>(Narrow, Lanes) { return conversion<Lanes, Narrow>(); });
  }
  return with_lanes(from, [&]<class From>(From) {
    return with_lanes(to, []<class To>(To) { return conversion<From, To>(); });
  });
}

TileFunction find_rounding(DType dtype) {
  return with_narrow(dtype, []<class Narrow, class Lanes>(Narrow, Lanes) -> TileFunction {
    if constexpr (std::is_same_v<Narrow, Float16> && !kHasFloat16) {
      return convert_elements<Lanes, Narrow, Lanes>;
    } else {
      return map<Lanes, Lanes, Round<Narrow>, 1, 2>;
    }
  });
}

}  // namespace primref::fusion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace primref::fusion {

HWY_EXPORT(find_convert);
HWY_EXPORT(find_rounding);

TileFunction convert_function(DType from, DType to) {
  return HWY_DYNAMIC_DISPATCH(find_convert)(from, to);
}

TileFunction rounding_function(DType dtype) { return HWY_DYNAMIC_DISPATCH(find_rounding)(dtype); }

}  // namespace primref::fusion
#endif
