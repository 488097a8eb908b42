// The step that runs a whole op's kernel. Every backend gets it through `fallback_step`.
#pragma once

#include "executor/backend.hpp"

namespace primref {

/// Computes the `Call` node `id`, and the `Result` nodes after it.
Step op_call_step(const PrimGraph& graph, NodeId id);

}  // namespace primref
