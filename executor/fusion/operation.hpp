// Instructions on virtual registers: what a loop is between its expressions and its program.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "executor/fusion/loop.hpp"
#include "executor/fusion/tile.hpp"

namespace primref::fusion {

using RegisterId = std::int32_t;

struct Register {
  DType dtype;
  /// `Full`, `Columns`, `Rows` or `Uniform`.
  Span span;
  /// Whether a `Full` register holds a vector of copies for each row.
  bool is_spread = false;
  /// Set if it lies in a node's buffer, and not in scratch memory.
  std::optional<Address> address;
  std::optional<Scalar> constant;
  /// Whether its float32 lanes hold only values of bfloat16.
  bool is_bfloat16 = false;
};

struct Operation {
  enum class Kind : std::uint8_t {
    /// An elementwise `prim`.
    Arithmetic,
    Convert,
    /// To the precision of `narrow`, staying in lanes.
    Round,
    /// Machine code for a run of the above.
    MergedMaps,
    Move,
    /// Each row to one element, with `prim`.
    ReduceRows,
    Other,
  };

  Kind kind;
  TileFunction function;
  Span span;
  std::vector<RegisterId> in;
  /// Only machine code has several.
  std::vector<RegisterId> out;
  Prim prim = Prim::Convert;
  DType narrow = DType::Bool;
  HostFunction host = nullptr;

  bool accumulates() const { return std::ranges::contains(in, out.front()); }
  /// Whether each element of the result comes from the inputs' elements at its position.
  bool is_map() const { return kind <= Kind::MergedMaps; }
};

}  // namespace primref::fusion
