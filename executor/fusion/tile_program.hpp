// A fused loop as instructions on tiles, ready to run.
//
//   setup                        once on each thread
//   for each step along the kept axes:
//     prelude
//     for each stage:            only if rows are longer than a tile
//       for each step along the reduced axes: body
//       after
//     epilogue
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "executor/fusion/tile.hpp"
#include "executor/fusion/tiling.hpp"

namespace primref::fusion {

using Instructions = std::vector<Instruction>;

struct TileProgram {
  /// An axis that is looped over.
  struct Level {
    enum class Cuts : std::uint8_t { Nothing, Rows, Columns };

    std::int64_t steps;
    Cuts cuts;
    /// The rows or columns of its last tile.
    std::int64_t last_size;
    /// The bytes that one step adds to each of the `sources`' tiles.
    Ints deltas;
  };

  /// A running result of a reduction.
  struct Accumulator {
    /// Sets it to the identity.
    Instruction reset;
    /// Joins `in[1]`, a saved copy of the same accumulator, into it.
    Instruction merge;
    std::int64_t bytes;
  };

  /// One pass over the rows.
  struct Stage {
    std::vector<Accumulator> accumulators;
    Instructions body;
    Instructions after;
  };

  /// The first tiles lie in these nodes' buffers, and their `start` is an offset into that. With
  /// `kNoNode` it is a position.
  std::vector<NodeId> sources;
  /// The tiles from there up to `first_constant` have an offset into the thread's scratch memory.
  /// The rest have one into `constants`.
  std::size_t first_constant = 0;
  std::vector<Tile> tiles;
  std::vector<std::byte> constants;
  std::int64_t scratch_bytes = 0;
  /// Keeps the instructions that are machine code alive.
  std::vector<std::shared_ptr<const void>> machine_code;

  std::int64_t rows = 1;
  std::int64_t columns = 1;
  /// Outermost first.
  std::vector<Level> kept_levels;
  std::vector<Level> reduced_levels;
  std::int64_t cycles = 0;

  Instructions setup;
  Instructions prelude;
  std::vector<Stage> stages;
  Instructions epilogue;
  /// The tile that holds the `Failure` of an assertion.
  std::optional<std::int32_t> failure;
};

TileProgram compile(Loop loop);

}  // namespace primref::fusion
