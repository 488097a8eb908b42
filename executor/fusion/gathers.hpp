// Cheaper forms of `gather`, for indices that are regular or few.
#pragma once

#include <optional>

#include "decomp/prim_graph.hpp"

namespace primref::fusion {

/// A buffer whose element `i` is `first + i * step`.
struct Count {
  std::int64_t first;
  std::int64_t step;
};

/// Recognises an `iota`, and one that is subtracted from its last value. A gather by either is mere
/// striding.
std::optional<Count> as_count(const PrimGraph& graph, NodeId id);

/// A `Rewrite`. Indices that vary along few dimensions, as those of a padding do, become one table
/// of offsets, which a loop can then walk as one long row.
NodeId combine_indices(PrimGraph& graph, Node gather);

}  // namespace primref::fusion
