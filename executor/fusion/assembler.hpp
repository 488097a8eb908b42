// Collects instructions on virtual registers, and gives the registers their places.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "executor/fusion/tile_program.hpp"

namespace primref::fusion {

using RegisterId = std::int32_t;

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
  struct Register {
    DType dtype;
    /// `Full`, `Columns`, `Rows` or `Uniform`.
    Span span;
    /// Whether a `Full` register holds a vector of copies for each row.
    bool is_spread = false;
    /// Set if it lies in a node's buffer, and not in scratch memory.
    std::optional<Address> address;
    std::optional<Scalar> constant;
  };

  struct Operation {
    TileFunction function;
    Span span;
    std::vector<RegisterId> in;
    /// Whether each element of the result comes from the inputs' elements at its position.
    bool is_map = true;
    /// Set for an elementwise prim, so that neighbours can be chained.
    std::optional<Prim> prim;
    HostFunction host = nullptr;
  };

  Assembler(const Loop& loop, const Tiling& tiling) : loop_(loop), tiling_(tiling) {}

  const Register& operator[](RegisterId id) const { return registers_[id]; }

  RegisterId add(Register added);
  RegisterId constant(DType dtype, const Scalar& value);
  /// Runs `operation` into a new scratch register of its span.
  RegisterId emit(Section section, DType dtype, Operation operation);
  void emit_into(Section section, RegisterId out, Operation operation);

  /// Makes the instruction that computes `id` write straight to `address`, if it can.
  bool try_redirect(RegisterId id, Section section, Span span, const Address& address);
  /// Whether arithmetic can work on `address` where it lies.
  bool is_dense(const Address& address, Span span) const;

  /// A register that starts each pass of `stage` as the identity of `combine`.
  RegisterId accumulator(int stage, DType dtype, Span span, Prim combine);
  RegisterId failure();

  TileProgram finish() &&;

 private:
  struct Emitted {
    RegisterId out;
    Operation operation;
  };

  struct Accumulator {
    int stage;
    Emitted reset;
    Emitted merge;
  };

  void chain_neighbours();
  /// Sets the `start` of the tiles in scratch memory, and returns its size.
  std::int64_t allocate_scratch(std::vector<Tile>& tiles) const;
  /// Lists `tiles` in the program's order, and returns the position of each.
  std::vector<std::int32_t> list_tiles(std::vector<Tile> tiles, TileProgram& program) const;
  Tile tile_of(const Register& value) const;
  std::int64_t bytes_of(const Register& value) const;
  std::vector<TileProgram::Level> levels(const std::vector<std::size_t>& axes) const;

  const Loop& loop_;
  const Tiling& tiling_;
  std::vector<Register> registers_;
  /// For each register that one instruction computes afresh, the section of that.
  std::vector<std::optional<Section>> home_;
  std::map<Section, std::vector<Emitted>> sections_;
  int stage_count_ = 0;
  std::vector<Accumulator> accumulators_;
  std::optional<RegisterId> failure_;
};

}  // namespace primref::fusion
