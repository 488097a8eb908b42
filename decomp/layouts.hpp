// Chooses the layouts of a prim graph's intermediate results.
#pragma once

#include "decomp/prim_graph.hpp"

namespace primref {

/// Lays out each elementwise result, reduction and copy in the order of its operand, where all its
/// readers can follow. A channels-last convolution thus keeps a whole network channels-last.
/// Outputs keep their layouts, and so does whatever a kernel with needs of its own reads.
void choose_layouts(PrimGraph& graph);

}  // namespace primref
