// Computes once, while planning, what does not depend on a call's inputs.
#pragma once

#include "executor/backend.hpp"

namespace primref {

/// For each node, whether it is a frozen storage that the graph does not write.
std::vector<bool> frozen_constants(const PrimGraph& graph);

/// Replaces what follows from frozen constants alone by its value, as `backend` computes it, and
/// settles assertions on such values. Large results are left to be computed in each call.
void fold_constants(PrimGraph& graph, const Backend& backend);

}  // namespace primref
