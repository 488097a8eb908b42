// Collects instructions on virtual registers, and gives the registers their places.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "executor/fusion/operation.hpp"
#include "executor/fusion/tile_program.hpp"

namespace primref::fusion {

/// A list of instructions in a `TileProgram`. They run in the order of their numbers.
struct Section {
  int number;

  static constexpr Section setup() { return {0}; }
  /// What runs once `stage` passes over the rows are done. After none, that is the prelude.
  static constexpr Section after(int stage) { return {1 + 2 * stage}; }
  static constexpr Section body(int stage) { return {2 + 2 * stage}; }
  static constexpr Section epilogue() { return {1 << 20}; }

  friend auto operator<=>(Section, Section) = default;
};

class Assembler {
 public:
  Assembler(const Loop& loop, const Tiling& tiling) : loop_(loop), tiling_(tiling) {}

  const Register& operator[](RegisterId id) const { return registers_[id]; }

  RegisterId add(Register added);
  RegisterId constant(DType dtype, const Scalar& value);
  /// Runs `operation` into a new scratch register of its span.
  RegisterId emit(Section section, DType dtype, Operation operation);
  void emit_into(Section section, RegisterId out, Operation operation);

  /// For a register whose tile moves: it shares no memory, and is not redirected.
  void set_apart(RegisterId id) { home_[id].reset(); }
  /// Makes the instruction that computes `id` write straight to `address`, if it can.
  bool try_redirect(RegisterId id, Section section, Span span, const Address& address);
  /// Whether arithmetic can work on `address` where it lies.
  bool is_dense(const Address& address, Span span) const;

  /// A register that starts each pass of `stage` as the identity of `combine`.
  RegisterId accumulator(int stage, DType dtype, Span span, Prim combine);
  RegisterId failure();

  TileProgram finish() &&;

 private:
  struct Accumulator {
    int stage;
    Operation reset;
    Operation merge;
  };

  /// Lists the tiles by where they lie, and returns the position of each register's.
  std::vector<std::int32_t> tile_positions() const;
  void merge_into_machine_code(const std::vector<Tile>& tiles,
                               const std::vector<std::int32_t>& positions, TileProgram& program);
  /// Sets the `start` of the tiles in scratch memory, and returns its size.
  std::int64_t allocate_scratch(std::vector<Tile>& tiles) const;
  void list_tiles(const std::vector<Tile>& tiles, const std::vector<std::int32_t>& positions,
                  TileProgram& program) const;
  Tile tile_of(const Register& value) const;
  std::int64_t bytes_of(const Register& value) const;
  std::vector<TileProgram::Level> levels(const std::vector<std::size_t>& axes) const;

  const Loop& loop_;
  const Tiling& tiling_;
  std::vector<Register> registers_;
  /// For each register that one instruction computes afresh, the section of that.
  std::vector<std::optional<Section>> home_;
  std::map<Section, std::vector<Operation>> sections_;
  int stage_count_ = 0;
  std::vector<Accumulator> accumulators_;
  std::optional<RegisterId> failure_;
};

}  // namespace primref::fusion
