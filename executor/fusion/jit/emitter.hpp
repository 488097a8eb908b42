// Turns vector code into an x86 tile function.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "executor/fusion/jit/vector_code.hpp"
#include "executor/fusion/tile.hpp"

namespace primref::fusion::jit {

/// The best of this machine's instruction sets that there is an emitter for.
std::optional<Isa> available_isa();

/// A tile that the code walks through.
struct Stream {
  /// Its position in the array of tiles.
  std::int32_t tile;
  std::int64_t row_stride;
  DType dtype;
  /// If set, it is only prefetched, this many bytes ahead.
  std::optional<std::int64_t> prefetch_distance;
};

/// Each stream takes a general register.
inline constexpr std::size_t kMostStreams = 10;

/// The body is interleaved up to this many times, and each copy has accumulators of its own. Those
/// of reduction `r` are numbered from `r * kMostCopies`.
inline constexpr int kMostCopies = 4;

struct RowReduction {
  Prim combine;
  DType lanes;
  /// The literal that it starts from.
  Slot identity;
  std::int32_t result_tile;
};

/// What to do for each vector of each row.
struct Routine {
  VectorCode body;
  std::vector<Stream> streams;
  /// Tiles with one vector of copies for each row.
  std::vector<Stream> row_values;
  std::vector<RowReduction> reductions;
};

struct MachineCode {
  TileFunction function;
  std::shared_ptr<const void> owner;
};

/// Empty if the routine needs more registers than there are.
std::optional<MachineCode> emit(const Routine& routine);

}  // namespace primref::fusion::jit
