// Reductions along the rows or the columns of a tile.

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

template <class D>
HWY_INLINE hn::TFromD<D> product_of_lanes(D d, hn::Vec<D> lanes) {
  if constexpr (hn::MaxLanes(d) == 1) {
    return hn::GetLane(lanes);
  } else {
    const hn::Half<D> half;
    return product_of_lanes(half, hn::Mul(hn::LowerHalf(half, lanes), hn::UpperHalf(half, lanes)));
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
      return product_of_lanes(D(), lanes);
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

template <Prim kCombine, class T>
HWY_FLATTEN void reduce_columns(const Instruction& instruction, const Tile* tiles,
                                std::int64_t rows, std::int64_t columns) {
  const Tag<T> d;
  constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(d));
  const Tile in = tiles[instruction.in[0]];
  T* out = tiles[instruction.out].row<T>(0);
  const auto join = [&](auto a, auto b) HWY_ATTR { return Binary<kCombine>::apply(d, a, b); };
  const auto reduce = [&](std::int64_t column, const auto& load) HWY_ATTR {
    const auto at = [&](std::int64_t row) HWY_ATTR {
      return load(in.row<T>(row) + (in.column_stride != 0 ? column : 0));
    };
    auto total = Running<kCombine, T>::start();
    std::int64_t row = 0;
    for (; row + 4 <= rows; row += 4) {
      total = join(total, join(join(at(row), at(row + 1)), join(at(row + 2), at(row + 3))));
    }
    for (; row < rows; ++row) {
      total = join(total, at(row));
    }
    store_first(total, d, out + column, columns - column);
  };
  std::int64_t column = 0;
  for (; column + kLanes <= columns; column += kLanes) {
    reduce(column, [&](const T* source) HWY_ATTR { return hn::LoadU(d, source); });
  }
  if (column < columns) {
    reduce(column,
           [&](const T* source) HWY_ATTR { return hn::LoadN(d, source, columns - column); });
  }
}

}  // namespace

std::int64_t own_target() { return HWY_TARGET; }

TileFunction find_reduction(Prim combine, DType lanes, bool of_rows) {
  return with_lanes(lanes, [&]<class T>(T) {
    return with_binary<Prim::Add, Prim::Mul, Prim::Maximum, Prim::Minimum>(
        combine, [&]<Prim kCombine>(Binary<kCombine>) {
          return of_rows ? &reduce_rows<kCombine, T> : &reduce_columns<kCombine, T>;
        });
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
  return HWY_DYNAMIC_DISPATCH(find_reduction)(combine, lanes, true);
}

TileFunction column_reduce_function(Prim combine, DType lanes) {
  return HWY_DYNAMIC_DISPATCH(find_reduction)(combine, lanes, false);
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
