// Moving elements between layouts. These only see bits, so they go by element size.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "executor/fusion/vector/movement.cpp"
// clang-format off
#include "executor/fusion/vector/targets.hpp"
#include <hwy/foreach_target.h>
// clang-format on

#include <algorithm>
#include <cstring>

#include "executor/fusion/vector/map-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace primref::fusion::HWY_NAMESPACE {
namespace {

template <class T>
constexpr auto kSize = static_cast<std::int64_t>(sizeof(T));

Tile transposed(const Tile& tile) { return {tile.start, tile.column_stride, tile.row_stride}; }

Tile from(const Tile& tile, std::int64_t row, std::int64_t column) {
  return {tile.start + row * tile.row_stride + column * tile.column_stride, tile.row_stride,
          tile.column_stride};
}

/// Other types' memory is read as `T` here, which only `memcpy` may do.
template <class T>
HWY_INLINE T element(std::uintptr_t address) {
  T value;
  std::memcpy(&value, std::bit_cast<const void*>(address), sizeof value);
  return value;
}

template <class T>
void move_elements(Tile out, Tile in, std::int64_t rows, std::int64_t columns) {
  for (std::int64_t row = 0; row < rows; ++row) {
    auto* target = out.row<std::byte>(row);
    const auto* source = in.row<std::byte>(row);
#pragma GCC unroll 4
    for (std::int64_t column = 0; column < columns; ++column) {
      std::memcpy(target + column * out.column_stride, source + column * in.column_stride,
                  sizeof(T));
    }
  }
}

/// Calls `visit(tag, first)` on vectors that together cover `count` elements.
/// The last overlaps its neighbour, because masked stores are slow on some processors.
template <class D, class Visit>
HWY_INLINE void cover_row(D d, std::int64_t count, const Visit& visit) {
  constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(d));
  if (count < kLanes) {
    if constexpr (kLanes > 1) {
      cover_row(hn::Half<D>(), count, visit);
    }
    return;
  }
#pragma GCC unroll 4
  for (std::int64_t i = 0; i + kLanes < count; i += kLanes) {
    visit(d, i);
  }
  visit(d, count - kLanes);
}

template <class T>
HWY_INLINE void copy_row(T* target, const T* source, std::int64_t count) {
  cover_row(Tag<T>(), count, [&](auto d, std::int64_t i) HWY_ATTR {
    hn::StoreU(hn::LoadU(d, source + i), d, target + i);
  });
}

/// `source` is the row's first element, which lies last in memory.
template <class T>
HWY_INLINE void reverse_row(T* target, const T* source, std::int64_t count) {
  const Tag<T> d;
  constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(d));
  for (std::int64_t next = 0; next < count; next += kLanes) {
    const std::int64_t i = std::min(next, count - kLanes);
    hn::StoreU(hn::Reverse(d, hn::LoadU(d, source - i - (kLanes - 1))), d, target + i);
  }
}

template <class T>
HWY_INLINE void fill_row(T* target, T value, std::int64_t count) {
  cover_row(Tag<T>(), count,
            [&](auto d, std::int64_t i) HWY_ATTR { hn::StoreU(hn::Set(d, value), d, target + i); });
}

/// Blocks are square, so narrow elements use less than a whole vector.
template <class T>
using BlockTag = hn::CappedTag<T, std::min<std::size_t>(16, kVectorBytes / sizeof(T))>;

/// `in` is dense down its columns. Each round of interleaving moves one bit of the row number into
/// the column number.
template <class T>
HWY_INLINE void transpose_block(Tile out, Tile in) {
  const BlockTag<T> d;
  constexpr std::size_t kSide = hn::MaxLanes(d);
  hn::Vec<BlockTag<T>> lines[kSide];
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kSide; ++i) {
    lines[i] = hn::LoadU(d, transposed(in).row<T>(i));
  }
  constexpr int kRounds = std::countr_zero(kSide);
#pragma GCC unroll 4
  for (int round = 0; round < kRounds; ++round) {
    hn::Vec<BlockTag<T>> mixed[kSide];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kSide / 2; ++i) {
      mixed[2 * i] = hn::InterleaveWholeLower(d, lines[i], lines[i + kSide / 2]);
      mixed[2 * i + 1] = hn::InterleaveWholeUpper(d, lines[i], lines[i + kSide / 2]);
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kSide; ++i) {
      lines[i] = mixed[i];
    }
  }
#pragma GCC unroll 16
  for (std::size_t i = 0; i < kSide; ++i) {
    hn::StoreU(lines[i], d, out.row<T>(i));
  }
}

/// The last blocks overlap their neighbours, so that none is partial.
template <class T>
void transpose(Tile out, Tile in, std::int64_t rows, std::int64_t columns) {
  constexpr auto kSide = static_cast<std::int64_t>(hn::MaxLanes(BlockTag<T>()));
  for (std::int64_t next_column = 0; next_column < columns; next_column += kSide) {
    const std::int64_t column = std::min(next_column, columns - kSide);
    for (std::int64_t next_row = 0; next_row < rows; next_row += kSide) {
      const std::int64_t row = std::min(next_row, rows - kSide);
      transpose_block<T>(from(out, row, column), from(in, row, column));
    }
  }
}

/// Every `kStride`th element, such as one colour of an image. Rows are longer than a vector.
template <class T, int kStride>
void deinterleave(Tile out, Tile in, std::int64_t rows, std::int64_t columns) {
  const Tag<T> d;
  constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(d));
  hn::Vec<Tag<T>> first;
  hn::Vec<Tag<T>> middle;
  hn::Vec<Tag<T>> last;
  const auto load = [&](const T* source) HWY_ATTR {
    if constexpr (kStride == 2) {
      hn::LoadInterleaved2(d, source, first, last);
    } else {
      hn::LoadInterleaved3(d, source, first, middle, last);
    }
  };
  const std::int64_t end = columns - kLanes;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < end; column += kLanes) {
      load(in.row<T>(row) + column * kStride);
      hn::StoreU(first, d, out.row<T>(row) + column);
    }
    // The final load ends at the row's last element, so that it reads nothing beyond.
    load(in.row<T>(row) + end * kStride - (kStride - 1));
    hn::StoreU(last, d, out.row<T>(row) + end);
  }
}

/// To every other element, leaving those between alone.
template <class T>
void scatter_to_even(Tile out, Tile in, std::int64_t rows, std::int64_t columns) {
  const Tag<T> d;
  constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(d));
  const auto even = hn::Eq(hn::And(hn::Iota(d, 0), hn::Set(d, 1)), hn::Zero(d));
  const std::int64_t whole = columns / kLanes * kLanes;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < whole; column += kLanes) {
      const auto values = hn::LoadU(d, in.row<T>(row) + column);
      T* target = out.row<T>(row) + 2 * column;
      hn::BlendedStore(hn::InterleaveWholeLower(d, values, values), even, d, target);
      hn::BlendedStore(hn::InterleaveWholeUpper(d, values, values), even, d, target + kLanes);
    }
  }
  move_elements<T>(from(out, 0, whole), from(in, 0, whole), rows, columns - whole);
}

template <class T>
void move_to_dense_rows(Tile out, Tile in, std::int64_t rows, std::int64_t columns) {
  constexpr auto kSide = static_cast<std::int64_t>(hn::MaxLanes(BlockTag<T>()));
  const bool is_long = columns > static_cast<std::int64_t>(hn::MaxLanes(Tag<T>()));
  if (in.column_stride == kSize<T>) {
    for (std::int64_t row = 0; row < rows; ++row) {
      copy_row(out.row<T>(row), in.row<T>(row), columns);
    }
  } else if (in.column_stride == 0) {
    for (std::int64_t row = 0; row < rows; ++row) {
      fill_row(out.row<T>(row), element<T>(from(in, row, 0).start), columns);
    }
  } else if (in.column_stride == -kSize<T> && is_long) {
    for (std::int64_t row = 0; row < rows; ++row) {
      reverse_row(out.row<T>(row), in.row<T>(row), columns);
    }
  } else if (in.row_stride == kSize<T> && rows >= kSide && columns >= kSide) {
    transpose<T>(out, in, rows, columns);
  } else if (in.column_stride == 2 * kSize<T> && is_long) {
    deinterleave<T, 2>(out, in, rows, columns);
  } else if (in.column_stride == 3 * kSize<T> && is_long) {
    deinterleave<T, 3>(out, in, rows, columns);
  } else {
    move_elements<T>(out, in, rows, columns);
  }
}

template <class T>
void move(const Instruction& instruction, const Tile* tiles, std::int64_t rows,
          std::int64_t columns) {
  const Tile& out = tiles[instruction.out];
  const Tile& in = tiles[instruction.in[0]];
  if (out.column_stride == kSize<T> || out.column_stride == 0) {
    move_to_dense_rows<T>({out.start, out.row_stride, kSize<T>}, in, rows, columns);
  } else if (out.column_stride == 2 * kSize<T> && in.column_stride == kSize<T> &&
             HWY_TARGET == HWY_AVX3) {
    // Other targets' masked stores are slow, or not masked.
    scatter_to_even<T>(out, in, rows, columns);
  } else if (out.row_stride == kSize<T> && rows >= 8) {
    move_to_dense_rows<T>(transposed(out), transposed(in), columns, rows);
  } else {
    move_elements<T>(out, in, rows, columns);
  }
}

template <class T>
void interleave(const Instruction& instruction, const Tile* tiles, std::int64_t rows,
                std::int64_t columns) {
  const Tile even = tiles[instruction.in[0]];
  const Tile odd = tiles[instruction.in[1]];
  for (std::int64_t row = 0; row < rows; ++row) {
    T* target = tiles[instruction.out].row<T>(row);
    cover_row(Tag<T>(), columns, [&](auto d, std::int64_t i) HWY_ATTR {
      const auto load = [&](const Tile& in) HWY_ATTR {
        return in.column_stride == 0 ? hn::Set(d, element<T>(from(in, row, 0).start))
                                     : hn::LoadU(d, in.row<T>(row) + i);
      };
      hn::StoreInterleaved2(load(even), load(odd), d, target + 2 * i);
    });
  }
}

template <class T>
void spread(const Instruction& instruction, const Tile* tiles, std::int64_t /*rows*/,
            std::int64_t columns) {
  const Tile in = tiles[instruction.in[0]];
  const Tile out = tiles[instruction.out];
  for (std::int64_t i = 0; i < columns; ++i) {
    hn::Store(hn::Set(Tag<T>(), element<T>(from(in, 0, i).start)), Tag<T>(), out.row<T>(i));
  }
}

/// One block of elements from a dense `source`. Indices that count up or down by one, as most do in
/// a padding, take a single load.
template <class T>
HWY_INLINE void gather_block(T* target, const T* source, const std::int64_t* index,
                             std::int64_t last) {
  const BlockTag<T> d;
  constexpr auto kSide = static_cast<std::int64_t>(hn::MaxLanes(d));
  const hn::CappedTag<std::int64_t, kSide> wide;
  alignas(kVectorBytes) std::array<std::int64_t, kSide> at;
  for (std::int64_t i = 0; i < kSide; i += hn::MaxLanes(wide)) {
    hn::Store(hn::Clamp(hn::LoadU(wide, index + i), hn::Zero(wide), hn::Set(wide, last)), wide,
              &at[i]);
  }
  const bool ascends = at.back() > at.front();
  bool is_run = std::abs(at.back() - at.front()) == kSide - 1;
  for (std::int64_t i = 0; is_run && i < kSide; i += hn::MaxLanes(wide)) {
    const auto distance = hn::Sub(hn::Load(wide, &at[i]), hn::Set(wide, at.front()));
    is_run = hn::AllTrue(wide, hn::Eq(ascends ? distance : hn::Neg(distance), hn::Iota(wide, i)));
  }
  if (is_run) {
    const auto values = hn::LoadU(d, source + std::min(at.front(), at.back()));
    return hn::StoreU(ascends ? values : hn::Reverse(d, values), d, target);
  }
#pragma GCC unroll 16
  for (std::int64_t i = 0; i < kSide; ++i) {
    std::memcpy(target + i, source + at[i], sizeof(T));
  }
}

/// From any layout. With the addresses worked out in vectors, more loads are in flight at once.
template <class T>
HWY_INLINE void gather_scattered(T* target, Tile in, const std::int64_t* index, std::int64_t last,
                                 std::int64_t stride, std::int64_t count) {
  const Tag<std::int64_t> d;
  constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(d));
  constexpr std::int64_t kBatch = 256;
  alignas(kVectorBytes) std::array<std::int64_t, kBatch> at;
  auto starts =
      hn::MulAdd(hn::Iota(d, 0), hn::Set(d, in.column_stride), hn::Set(d, std::int64_t(in.start)));
  for (std::int64_t first = 0; first < count; first += kBatch) {
    const std::int64_t size = std::min(kBatch, count - first);
    for (std::int64_t i = 0; i < size; i += kLanes) {
      const auto given = size - i >= kLanes ? hn::LoadU(d, index + first + i)
                                            : hn::LoadN(d, index + first + i, size - i);
      const auto clamped = hn::Clamp(given, hn::Zero(d), hn::Set(d, last));
      hn::Store(hn::MulAdd(clamped, hn::Set(d, stride), starts), d, &at[i]);
      starts = hn::Add(starts, hn::Set(d, kLanes * in.column_stride));
    }
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < size; ++i) {
      std::memcpy(target + first + i, std::bit_cast<const void*>(at[i]), sizeof(T));
    }
  }
}

template <class T>
void gather(const Instruction& instruction, const Tile* tiles, std::int64_t rows,
            std::int64_t columns) {
  const Tile in = tiles[instruction.in[0]];
  const Tile indices = tiles[instruction.in[1]];
  const std::int64_t last = *tiles[instruction.in[2]].row<std::int64_t>(0);
  const std::int64_t stride = *tiles[instruction.in[3]].row<std::int64_t>(0);
  const auto offset = [&](std::int64_t index) {
    // A branch that is never taken costs less than clamping every index.
    if (static_cast<std::uint64_t>(index) > static_cast<std::uint64_t>(last)) [[unlikely]] {
      return index < 0 ? 0 : last * stride;
    }
    return index * stride;
  };
  constexpr auto kSide = static_cast<std::int64_t>(hn::MaxLanes(BlockTag<T>()));
  for (std::int64_t row = 0; row < rows; ++row) {
    auto* target = tiles[instruction.out].row<std::byte>(row);
    const std::int64_t* index = indices.row<std::int64_t>(row);
    const std::uintptr_t first = from(in, row, 0).start;
    if (indices.column_stride == 0 && in.column_stride == kSize<T>) {
      copy_row(reinterpret_cast<T*>(target), std::bit_cast<const T*>(first + offset(*index)),
               columns);
    } else if (indices.column_stride == 0) {
      move_to_dense_rows<T>({std::bit_cast<std::uintptr_t>(target), 0, kSize<T>},
                            {first + offset(*index), 0, in.column_stride}, 1, columns);
    } else {
      std::int64_t column = 0;
      for (; in.column_stride == 0 && stride == kSize<T> && column + kSide <= columns;
           column += kSide) {
        gather_block(reinterpret_cast<T*>(target) + column, std::bit_cast<const T*>(first),
                     index + column, last);
      }
      if (columns - column >= 32) {
        gather_scattered(reinterpret_cast<T*>(target) + column, from(in, row, column),
                         index + column, last, stride, columns - column);
        continue;
      }
      for (; column < columns; ++column) {
        const T value = element<T>(first + column * in.column_stride + offset(index[column]));
        std::memcpy(target + column * kSize<T>, &value, sizeof value);
      }
    }
  }
}

template <class T>
void position(const Instruction& instruction, const Tile* tiles, std::int64_t rows,
              std::int64_t columns) {
  const Tag<T> d;
  constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(d));
  const Tile in = tiles[instruction.in[0]];
  const auto within = hn::Mul(hn::Iota(d, 0), hn::Set(d, static_cast<T>(in.column_stride)));
  const auto step = hn::Set(d, static_cast<T>(kLanes * in.column_stride));
  for (std::int64_t row = 0; row < rows; ++row) {
    T* target = tiles[instruction.out].row<T>(row);
    auto next = hn::Add(within, hn::Set(d, static_cast<T>(from(in, row, 0).start)));
    for (std::int64_t column = 0; column < columns; column += kLanes, next = hn::Add(next, step)) {
      store_first(next, d, target + column, columns - column);
    }
  }
}

template <class T, class Witness>
void check(const Instruction& instruction, const Tile* tiles, std::int64_t rows,
           std::int64_t columns) {
  const Tag<T> d;
  constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(d));
  const Tile holds = tiles[instruction.in[0]];
  Failure& failure = *tiles[instruction.out].row<Failure>(0);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t start = 0; start < columns; start += kLanes) {
      const T* next = from(holds, row, start).row<T>(0);
      const auto values = columns - start >= kLanes
                              ? hn::LoadU(d, next)
                              : hn::LoadNOr(hn::Set(d, 1), d, next, columns - start);
      const auto fails = hn::Eq(values, hn::Zero(d));
      if (hn::AllFalse(d, fails)) [[likely]] {
        continue;
      }
      const auto lane = static_cast<std::int64_t>(hn::FindKnownFirstTrue(d, fails));
      const auto place =
          static_cast<std::int64_t>(from(tiles[instruction.in[2]], row, start + lane).start);
      if (failure.position < 0 || place < failure.position) {
        failure.position = place;
        std::memcpy(failure.witness.data(),
                    from(tiles[instruction.in[1]], row, start + lane).row<void>(0),
                    sizeof(Witness));
      }
      break;
    }
  }
}

template <class Choose>
TileFunction with_size(std::int64_t size, const Choose& choose) {
  switch (size) {
    case 1:
      return choose(std::uint8_t{});
    case 2:
      return choose(std::uint16_t{});
    case 4:
      return choose(std::uint32_t{});
    default:
      return choose(std::uint64_t{});
  }
}

}  // namespace

TileFunction find_move(std::int64_t size) {
  return with_size(size, []<class T>(T) { return &move<T>; });
}
TileFunction find_interleave(std::int64_t size) {
  return with_size(size, []<class T>(T) { return &interleave<T>; });
}
TileFunction find_spread(std::int64_t size) {
  return with_size(size, []<class T>(T) { return &spread<T>; });
}
TileFunction find_gather(std::int64_t size) {
  return with_size(size, []<class T>(T) { return &gather<T>; });
}
TileFunction find_position(DType lanes) {
  return lanes == DType::Int32 ? &position<std::int32_t> : &position<std::int64_t>;
}

TileFunction find_check(DType lanes, std::int64_t witness_size) {
  return with_size(witness_size, [&]<class T>(T) {
    return lanes == DType::Int32 ? &check<std::int32_t, T> : &check<std::int64_t, T>;
  });
}

}  // namespace primref::fusion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace primref::fusion {

HWY_EXPORT(find_move);
HWY_EXPORT(find_interleave);
HWY_EXPORT(find_spread);
HWY_EXPORT(find_gather);
HWY_EXPORT(find_position);
HWY_EXPORT(find_check);

TileFunction move_function(std::int64_t size) { return HWY_DYNAMIC_DISPATCH(find_move)(size); }
TileFunction interleave_function(std::int64_t size) {
  return HWY_DYNAMIC_DISPATCH(find_interleave)(size);
}
TileFunction spread_function(std::int64_t size) { return HWY_DYNAMIC_DISPATCH(find_spread)(size); }
TileFunction gather_function(std::int64_t size) { return HWY_DYNAMIC_DISPATCH(find_gather)(size); }
TileFunction pointing_function() {
  return [](const Instruction& instruction, const Tile* tiles, std::int64_t, std::int64_t) {
    const auto number = [&](std::size_t i) {
      return *tiles[instruction.in[i]].row<std::int64_t>(0);
    };
    // Each thread has an array of tiles of its own.
    const_cast<Tile&>(tiles[instruction.out]).start =
        tiles[instruction.in[0]].start +
        std::clamp<std::int64_t>(number(1), 0, number(2)) * number(3);
  };
}
TileFunction position_function(DType lanes) { return HWY_DYNAMIC_DISPATCH(find_position)(lanes); }
TileFunction check_function(DType lanes, std::int64_t witness_size) {
  return HWY_DYNAMIC_DISPATCH(find_check)(lanes, witness_size);
}

}  // namespace primref::fusion
#endif
