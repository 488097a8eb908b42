// Clean-up passes over a prim graph. None changes a bit of any result.
#pragma once

#include "decomp/prim_graph.hpp"

namespace primref {

/// Skips copies that change nothing, shares repeated work, and removes dead nodes.
void simplify(PrimGraph& graph);

/// Keeps only what an output, an assertion or a write to the caller's memory needs.
void remove_dead_nodes(PrimGraph& graph);

}  // namespace primref
