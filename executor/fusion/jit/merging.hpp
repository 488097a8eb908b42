// Merges runs of instructions into machine code, which keeps their intermediates in registers.
#pragma once

#include <memory>
#include <vector>

#include "executor/fusion/jit/vector_code.hpp"
#include "executor/fusion/operation.hpp"

namespace primref::fusion::jit {

/// What is known about a loop's registers, by `RegisterId`.
struct RegisterFacts {
  const std::vector<Register>& registers;
  const std::vector<Tile>& tiles;
  /// Each one's position in the array of tiles.
  const std::vector<std::int32_t>& positions;
  /// How many operations read it, in any section.
  std::vector<int> readers;
  /// For one in a buffer, the bytes from one tile to the next.
  std::vector<std::int64_t> steps;
};

/// Reorders `operations` so that those that can share a pass are neighbours, and replaces each such
/// run by one operation. `owners` gets what keeps the code alive.
void merge_operations(std::vector<Operation>& operations, const RegisterFacts& facts, Isa isa,
                      std::vector<std::shared_ptr<const void>>& owners);

}  // namespace primref::fusion::jit
