// The machine that runs fused loops: instructions on small 2-d tiles that stay in the L1 cache.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "prims/prim.hpp"

namespace primref::fusion {

/// No vector target is wider. A value that is the same along a row is held as this many bytes of
/// copies, so that instructions load it like any other.
inline constexpr std::int64_t kVectorBytes = 64;

/// Where an instruction finds or puts its elements. Strides count bytes.
struct Tile {
  std::uintptr_t start = 0;
  std::int64_t row_stride = 0;
  /// The element size, or 0 for a row of copies. Only moves take any other. A result is always
  /// written out in full, so for it 0 means the element size too.
  std::int64_t column_stride = 0;

  template <class T>
  T* row(std::int64_t index) const {
    return std::bit_cast<T*>(start + index * row_stride);
  }
};

struct Instruction;

using TileFunction = void (*)(const Instruction&, const Tile* tiles, std::int64_t rows,
                              std::int64_t columns);

/// The rows and columns that an instruction runs over, in terms of the current tile's.
enum class Span : std::uint8_t {
  Full,
  /// All elements as one row, where no operand has gaps between rows.
  Flat,
  /// One row, for a value that only changes from column to column.
  Columns,
  /// One element for each row, side by side.
  Rows,
  /// A vector of copies of one value.
  Uniform,
  Single,
};

inline constexpr std::size_t kSpanCount = 6;

struct Instruction {
  static constexpr std::size_t kMostInputs = 4;

  TileFunction function = nullptr;
  /// Positions in the array of tiles.
  std::int32_t out = 0;
  std::array<std::int32_t, kMostInputs> in = {};
  std::uint8_t input_count = 0;
  Span span = Span::Full;
  HostFunction host = nullptr;
};

/// Where an `assert_all` first failed on one thread.
struct Failure {
  /// Negative while there is none.
  std::int64_t position;
  std::array<std::byte, 8> witness;
};

/// Arithmetic is done on float32, float64, int32 and int64 lanes. Narrower dtypes are widened.
constexpr DType lane_dtype(DType dtype) {
  return dtype < DType::Int32 ? DType::Int32 : compute_dtype(dtype);
}

/// Highway's number for the best vector target of this machine.
std::int64_t vector_target();

// Each of these returns the function for that target.

/// An elementwise prim, or `philox`. Bools are 0 or 1 in integer lanes as wide as the operands'.
TileFunction arithmetic_function(Prim prim, DType lanes);
/// The random bits at the positions `in[0]`, for the two words of a key.
TileFunction philox_function();
/// `in[0] + in[1] * in[2]`, rounded twice.
TileFunction add_product_function(DType lanes);
/// A transcendental prim on floating lanes. Null for any other.
TileFunction math_function(Prim prim, DType lanes);
/// `Instruction::host` on float64 lanes.
TileFunction host_function();

/// Between two lane dtypes, or between a narrower dtype and its lanes.
TileFunction convert_function(DType from, DType to);
/// Rounds or wraps lanes as storing them in the narrower `dtype` would.
TileFunction rounding_function(DType dtype);

/// Each row to one element, with the results side by side.
TileFunction row_reduce_function(Prim combine, DType lanes);
/// Each column to one element.
TileFunction column_reduce_function(Prim combine, DType lanes);
/// What a reduction with `combine` starts from.
Scalar identity_of(Prim combine, DType lanes);

/// Copies elements of `size` bytes between tiles with any strides.
TileFunction move_function(std::int64_t size);
/// Moves `in[0]` to `out`, which has every other element, and `in[1]` to those in between.
TileFunction interleave_function(std::int64_t size);
/// Each element of a row to a row of copies.
TileFunction spread_function(std::int64_t size);
/// Like a move, with `clamp(in[1], 0, in[2]) * in[3]` bytes added to the source.
TileFunction gather_function(std::int64_t size);
/// Like a gather of one dense row, but it moves the tile `out` there instead of copying.
TileFunction pointing_function();
/// The numbers that the start and strides of `in[0]` stand for.
TileFunction position_function(DType lanes);
/// Keeps in the `Failure` at `out` the first place where `in[0]` is 0, by the positions of `in[2]`,
/// with the element of `in[1]` there.
TileFunction check_function(DType lanes, std::int64_t witness_size);

}  // namespace primref::fusion
