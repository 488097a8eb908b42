// The prims as data: what each is called, means and accepts.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "primref/core/operator.hpp"

#pragma GCC visibility push(default)
namespace primref {

class Registry;

enum class Prim : std::uint8_t {
  AsStrided,
  BroadcastInDim,
  Squeeze,
  Transpose,
  Slice,
  Reshape,
  Window,
  Diagonal,
  Bitcast,
  EmptyStrided,
  CopyTo,
  Convert,
  Full,
  Iota,
  Cat,
  Neg,
  Abs,
  Floor,
  Trunc,
  Round,
  Sqrt,
  Exp,
  Expm1,
  Log,
  Log1p,
  Log2,
  Sin,
  Cos,
  Tanh,
  Erf,
  Add,
  Sub,
  Mul,
  Div,
  Fmod,
  Pow,
  Atan2,
  Maximum,
  Minimum,
  Copysign,
  BitwiseAnd,
  BitwiseOr,
  BitwiseXor,
  ShiftLeft,
  ShiftRight,
  Eq,
  Lt,
  Le,
  Where,
  Sum,
  Prod,
  Amax,
  Amin,
  Scan,
  Argsort,
  Gather,
  Scatter,
  Matmul,
  Convolution,
  RandomKey,
  Philox,
  AssertAll,
  /// Any host prim: a special function that a library computes, and no backend has to write.
  Host,
  /// Not prims, but the leaves of a prim graph.
  Input,
  Constant,
  /// Not prims either: a call of a whole op in a prim graph, and one tensor that it gives.
  Call,
  Result,
};

inline constexpr std::size_t kCorePrimCount = static_cast<std::size_t>(Prim::Host);

enum class PrimGroup : std::uint8_t {
  /// Only changes a layout, so no backend sees it.
  View,
  /// The executor provides it.
  Executor,
  Memory,
  Elementwise,
  Reduction,
  Ordering,
  Indexing,
  Contraction,
  Other,
  Host,
};

/// How `scan` and `scatter` join two values.
enum class Combine : std::uint8_t { Replace, Sum, Prod, Max, Min };

Combine combine_named(std::string_view name);
/// The elementwise prim that a reduction or a `Combine` repeats.
Prim combining_prim(Prim reduction);
Prim combining_prim(Combine combine);

using HostFunction = double (*)(std::span<const double> operands);

struct PrimInfo {
  Prim prim;
  PrimGroup group;
  std::string_view schema;
  /// Of the first tensor argument.
  DTypeSet dtypes;
  Boxed shape_rule;
  /// Exact enough to implement from, in Markdown.
  std::string_view meaning;
  bool commutative = false;
  HostFunction host = nullptr;
};

/// The core prims in the order of `Prim`, then the host prims.
std::span<const PrimInfo> all_prims();
const PrimInfo& prim_info(Prim core_prim);
/// Null if `op` is not a prim.
const PrimInfo* prim_info(const Operator& op);
/// Such as "add".
std::string_view prim_name(const PrimInfo& info);

void register_prims(Registry& registry);

}  // namespace primref
#pragma GCC visibility pop
