// Applies a function of vectors across tiles. Highway compiles this once for each target.

#if defined(PRIMREF_FUSION_MAP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PRIMREF_FUSION_MAP_INL
#undef PRIMREF_FUSION_MAP_INL
#else
#define PRIMREF_FUSION_MAP_INL
#endif

#include <hwy/highway.h>

#include <utility>

#include "executor/fusion/tile.hpp"

HWY_BEFORE_NAMESPACE();
namespace primref::fusion::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::CappedTag<T, kVectorBytes / sizeof(T)>;

/// Calls `choose` with a value of the C++ type of `lanes`.
template <class Choose>
TileFunction with_lanes(DType lanes, const Choose& choose) {
  switch (lanes) {
    case DType::Float32:
      return choose(float{});
    case DType::Float64:
      return choose(double{});
    case DType::Int32:
      return choose(std::int32_t{});
    default:
      return choose(std::int64_t{});
  }
}

/// Stores the first `count` lanes, or all if there are fewer. With AVX2 it goes by halves,
/// because masked stores are slow on AMD processors.
template <class D>
HWY_INLINE void store_first(hn::Vec<D> lanes, D d, hn::TFromD<D>* target, std::int64_t count) {
  constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(d));
  if (count >= kLanes) {
    hn::StoreU(lanes, d, target);
  } else if constexpr (HWY_TARGET != HWY_AVX2 || sizeof(*target) < 4) {
    hn::StoreN(lanes, d, target, count);
  } else if constexpr (kLanes > 1) {
    const hn::Half<D> half;
    if (count >= kLanes / 2) {
      hn::StoreU(hn::LowerHalf(half, lanes), half, target);
      lanes = hn::ConcatUpperUpper(d, lanes, lanes);
      target += kLanes / 2;
      count -= kLanes / 2;
    }
    store_first(hn::LowerHalf(half, lanes), half, target, count);
  }
}

template <class In, class Out, class Function, int kUnroll, std::size_t... I>
HWY_INLINE void map_rows(const Instruction& instruction, const Tile* tiles, std::int64_t rows,
                         std::int64_t columns, std::index_sequence<I...> /*inputs*/) {
  using Wider = std::conditional_t<(sizeof(In) > sizeof(Out)), In, Out>;
  const hn::Rebind<In, Tag<Wider>> d_in;
  const hn::Rebind<Out, Tag<Wider>> d_out;
  constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(d_in));
  const Tile out = tiles[instruction.out];
  const std::array<Tile, sizeof...(I)> in = {tiles[instruction.in[I]]...};
  const std::array<std::int64_t, sizeof...(I)> step = {(in[I].column_stride != 0 ? kLanes : 0)...};

  for (std::int64_t row = 0; row < rows; ++row) {
    std::array<const In*, sizeof...(I)> source = {in[I].template row<const In>(row)...};
    Out* target = out.row<Out>(row);
    const auto next = [&]() HWY_ATTR {
      hn::StoreU(Function::apply(d_out, hn::LoadU(d_in, source[I])...), d_out, target);
      ((source[I] += step[I]), ...);
      target += kLanes;
    };
    std::int64_t left = columns;
    if constexpr (kUnroll > 1) {
      for (; left >= kUnroll * kLanes; left -= kUnroll * kLanes) {
#pragma GCC unroll 4
        for (int i = 0; i < kUnroll; ++i) {
          next();
        }
      }
    }
    for (; left >= kLanes; left -= kLanes) {
      next();
    }
    if (left > 0) {
      // Spare lanes hold 1, which keeps every math function on its fast path.
      const auto one = hn::Set(d_in, hwy::ConvertScalarTo<In>(1));
      store_first(Function::apply(d_out, hn::LoadNOr(one, d_in, source[I], left)...), d_out, target,
                  left);
    }
  }
}

/// The tile function for `Function::apply(tag of the result, kArity vectors)`. A cheap function is
/// unrolled, since the loop would otherwise cost as much as it does.
template <class In, class Out, class Function, std::size_t kArity, int kUnroll = 1>
HWY_FLATTEN void map(const Instruction& instruction, const Tile* tiles, std::int64_t rows,
                     std::int64_t columns) {
  map_rows<In, Out, Function, kUnroll>(instruction, tiles, rows, columns,
                                       std::make_index_sequence<kArity>{});
}

// AVX2 has no conversions between int64 and float64, and Highway's general ones are long. But the
// low bits of `kWholeShift + x` count up with a whole `x` that is small.
inline constexpr double kWholeShift = 0x1.8p52;

/// Whether every int64 lane is within 2^51 of zero.
template <class D>
HWY_INLINE bool all_small(D d, hn::Vec<D> x) {
  const auto lifted = hn::Add(x, hn::Set(d, std::int64_t{1} << 51));
  return hn::AllTrue(d, hn::Eq(hn::And(lifted, hn::Set(d, -(std::int64_t{1} << 52))), hn::Zero(d)));
}

template <class V, class Doubles = hn::RebindToFloat<hn::DFromV<V>>>
HWY_INLINE hn::Vec<Doubles> small_to_double(V x) {
  const auto shift = hn::Set(Doubles(), kWholeShift);
  return hn::Sub(hn::BitCast(Doubles(), hn::Add(x, hn::BitCast(hn::DFromV<V>(), shift))), shift);
}

template <class V, class Integers = hn::RebindToSigned<hn::DFromV<V>>>
HWY_INLINE hn::Vec<Integers> small_to_integer(V whole) {
  const auto shift = hn::Set(hn::DFromV<V>(), kWholeShift);
  return hn::Sub(hn::BitCast(Integers(), hn::Add(whole, shift)), hn::BitCast(Integers(), shift));
}

/// Applies a scalar function to each lane, for the cases that have no vector form.
template <class D, class Function, class... V>
HWY_INLINE hn::Vec<D> lane_by_lane(D d, Function function, V... vectors) {
  using Lanes = std::array<hn::TFromD<D>, hn::MaxLanes(D())>;
  const auto unpack = [&](auto vector) HWY_ATTR {
    Lanes lanes;
    hn::StoreU(vector, d, lanes.data());
    return lanes;
  };
  Lanes results;
  [&](const auto&... operands) HWY_ATTR {
    for (std::size_t i = 0; i < results.size(); ++i) {
      results[i] = static_cast<hn::TFromD<D>>(function(operands[i]...));
    }
  }(unpack(vectors)...);
  return hn::LoadU(d, results.data());
}

}  // namespace primref::fusion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
