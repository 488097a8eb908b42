// Chooses how a loop walks its index space.
#pragma once

#include "executor/fusion/loop.hpp"

namespace primref::fusion {

/// Two axes are walked a tile at a time, and vectors run along the columns.
struct Tiling {
  std::size_t row_axis;
  std::size_t column_axis;
  std::int64_t rows;
  std::int64_t columns;
  /// The axes that take more than one step, outermost first.
  std::vector<std::size_t> kept_order;
  std::vector<std::size_t> reduced_order;
  /// A rough count of the cycles that the whole loop takes.
  std::int64_t cycles;

  /// How far one step along `axis` goes.
  std::int64_t step(std::size_t axis) const {
    return axis == row_axis ? rows : (axis == column_axis ? columns : 1);
  }
};

/// First merges the loop's axes where it can, and adds axes of size 1 if it has too few.
Tiling choose_tiling(Loop& loop);

}  // namespace primref::fusion
