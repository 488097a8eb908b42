// Reductions along the rows of a tile.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "executor/fusion/vector/reduction.cpp"
// clang-format off
#include "executor/fusion/vector/targets.hpp"
#include <hwy/foreach_target.h>
// clang-format on

#include <limits>

#include "executor/fusion/vector/operations-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace primref::fusion::HWY_NAMESPACE {
namespace {

/// Independent chains of additions, to hide their latency.
constexpr std::int64_t kChains = 4;

template <Prim kCombine, class T>
constexpr T identity() {
  using Limits = std::numeric_limits<T>;
  if constexpr (kCombine == Prim::Maximum) {
    return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  } else if constexpr (kCombine == Prim::Minimum) {
    return Limits::has_infinity ? Limits::infinity() : Limits::max();
  } else {
    return kCombine == Prim::Add ? 0 : 1;
  }
}

/// A running result for each lane. Extremes use the plain instructions, and watch for NaN apart.
template <Prim kCombine, class T>
struct Running {
  using D = Tag<T>;
  using V = hn::Vec<D>;
  static constexpr bool kWatchesNaN =
      hwy::IsFloat<T>() && (kCombine == Prim::Maximum || kCombine == Prim::Minimum);

  static HWY_INLINE V start() { return hn::Set(D(), identity<kCombine, T>()); }

  static HWY_INLINE V join(V a, V b) {
    if constexpr (kWatchesNaN) {
      return kCombine == Prim::Maximum ? hn::Max(a, b) : hn::Min(a, b);
    } else {
      return Binary<kCombine>::apply(D(), a, b);
    }
  }

  static HWY_INLINE hn::Mask<D> watch(hn::Mask<D> seen, V a, V b) {
    if constexpr (kWatchesNaN) {
      return hn::Or(seen, hn::IsEitherNaN(a, b));
    } else {
      return seen;
    }
  }

  static HWY_INLINE T across_lanes(V lanes, hn::Mask<D> seen) {
    if (kWatchesNaN && !hn::AllFalse(D(), seen)) {
      return std::numeric_limits<T>::quiet_NaN();
    }
    if constexpr (kCombine == Prim::Add) {
      return hn::ReduceSum(D(), lanes);
    } else if constexpr (kCombine == Prim::Mul) {
      for (std::size_t half = hn::MaxLanes(D()) / 2; half > 0; half /= 2) {
        lanes = hn::Mul(lanes, hn::SlideDownLanes(D(), lanes, half));
      }
      return hn::GetLane(lanes);
    } else {
      return kCombine == Prim::Maximum ? hn::ReduceMax(D(), lanes) : hn::ReduceMin(D(), lanes);
    }
  }
};

template <Prim kCombine, class T>
void reduce_rows(const Instruction& instruction, const Tile* tiles, std::int64_t rows,
                 std::int64_t columns) {
  using R = Running<kCombine, T>;
  const Tag<T> d;
  constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(d));
  const Tile in = tiles[instruction.in[0]];
  const std::int64_t step = in.column_stride != 0 ? kLanes : 0;
  T* out = tiles[instruction.out].row<T>(0);
  for (std::int64_t row = 0; row < rows; ++row) {
    const T* source = in.row<T>(row);
    auto total = R::start();
    auto seen = hn::MaskFalse(d);
    std::int64_t left = columns;
    if (left >= kChains * kLanes) {
      auto second = total;
      auto third = total;
      auto fourth = total;
      for (; left >= kChains * kLanes; left -= kChains * kLanes, source += kChains * step) {
        const auto a = hn::LoadU(d, source);
        const auto b = hn::LoadU(d, source + step);
        const auto c = hn::LoadU(d, source + 2 * step);
        const auto e = hn::LoadU(d, source + 3 * step);
        total = R::join(total, a);
        second = R::join(second, b);
        third = R::join(third, c);
        fourth = R::join(fourth, e);
        seen = R::watch(R::watch(seen, a, b), c, e);
      }
      total = R::join(R::join(total, second), R::join(third, fourth));
    }
    for (; left > 0; left -= kLanes, source += step) {
      const auto next =
          left >= kLanes ? hn::LoadU(d, source) : hn::LoadNOr(R::start(), d, source, left);
      total = R::join(total, next);
      seen = R::watch(seen, next, next);
    }
    out[row] = R::across_lanes(total, seen);
  }
}

}  // namespace

std::int64_t own_target() { return HWY_TARGET; }

TileFunction find_reduction(Prim combine, DType lanes) {
  return with_lanes(lanes, [&]<class T>(T) {
    return with_binary<Prim::Add, Prim::Mul, Prim::Maximum, Prim::Minimum>(
        combine, [&]<Prim kCombine>(Binary<kCombine>) { return &reduce_rows<kCombine, T>; });
  });
}

}  // namespace primref::fusion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace primref::fusion {

HWY_EXPORT(own_target);
HWY_EXPORT(find_reduction);

// `hwy::SupportedTargets` asks the processor each time, which is slow in a virtual machine.
std::int64_t vector_target() { return HWY_DYNAMIC_DISPATCH(own_target)(); }

TileFunction row_reduce_function(Prim combine, DType lanes) {
  return HWY_DYNAMIC_DISPATCH(find_reduction)(combine, lanes);
}

Scalar identity_of(Prim combine, DType lanes) {
  if (combine == Prim::Add || combine == Prim::Mul) {
    return combine == Prim::Add ? 0 : 1;
  }
  if (is_floating(lanes)) {
    return std::numeric_limits<double>::infinity() * (combine == Prim::Maximum ? -1 : 1);
  }
  return combine == Prim::Maximum ? integer_limits(lanes).lowest : integer_limits(lanes).highest;
}

}  // namespace primref::fusion
#endif
