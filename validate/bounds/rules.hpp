// How each kind of prim carries error bounds from its operands to its result. docs/error-bounds.md
// gives the reasons.
#pragma once

#include <span>

#include "decomp/prim_graph.hpp"
#include "validate/bounds/bounded.hpp"

namespace primref::validate {

/// One for each of a node's operands.
using Operands = std::span<Bounded>;

/// An elementwise or host prim. It may reuse the operands' memory.
Bounded bound_elementwise(const Node& node, Operands operands, const Precision& precision);

/// A prim on complex numbers that mixes their parts.
Bounded bound_complex(const Node& node, Operands operands, const Format& format);

Bounded bound_convert(const Node& node, Bounded source);

/// A reduction, scan, sort, scatter or contraction.
Bounded bound_across_elements(const Node& node, Operands operands, const Precision& precision);

/// The terms in each result of a `sum` or a contraction.
std::int64_t term_count(const Node& node);

/// Runs `node` on the interpreter in int64, float64 or complex128, with operands in row-major
/// order. Indices are int64, and the other operands and the result are widened from `dtype`.
Numbers interpret(Node node, DType dtype, std::span<const Numbers* const> operands);

/// Whether operand `i` of `node` holds positions rather than data.
inline bool is_index(const Node& node, std::size_t i) {
  return node.prim == Prim::Scatter && i > 0 && i + 1 < node.operands.size();
}

}  // namespace primref::validate
