// A call of a whole op within a prim graph.
//
// It is one `Call` node, followed directly by a `Result` node for each tensor that it gives. The
// call reads its non-empty tensor arguments, and writes nothing but the results' buffers. What the
// op writes to an argument is a further result, which an ordinary `copy_to` then stores.
#pragma once

#include "decomp/prim_graph.hpp"

namespace primref {

struct OpCall {
  const Operator* op;
  /// Takes one value for each argument of the schema, and gives the op's result. Empty if the
  /// backend has claimed the call.
  BoxedFunction kernel;
  /// With tensors that have no data.
  Values arguments;
  /// The layouts of the tensors that it gives, then those of the arguments that it writes. A
  /// `Result` node's `input_index` is a position here.
  Tensors results;
  /// How many of `results` it gives.
  std::size_t new_count = 0;

  /// Whether it runs for effects that the graph does not show, such as a check.
  bool has_effects() const { return op->schema().returns.empty() && !op->schema().is_mutating(); }
};

/// The tensors in `result` that are not simply written arguments, depth first.
Tensors new_tensors(const Schema& schema, const Value& result);

}  // namespace primref
