// Rewrites that put more of a graph within reach of fused loops. Each is a `Rewrite`.
#pragma once

#include "decomp/rewrite.hpp"

namespace primref::fusion {

/// Gives an update a copy of any other operand that lies in the buffer it writes. The fuser removes
/// the copy again where that is safe.
NodeId isolate_update(PrimGraph& graph, Node update);

/// A reduction over single elements as an elementwise prim. Loops take no such reduction.
NodeId reduction_as_map(PrimGraph& graph, const Node& reduction);

/// Adds a reduction. If it runs along short rows and across them too, as in pooling, it first goes
/// across, where vectors are full. Then far fewer rows are left to fold.
NodeId reduce_across_first(PrimGraph& graph, Node reduction);

/// A matrix product as a broadcast product and a sum.
NodeId matmul_as_sum(PrimGraph& graph, const Node& matmul);

/// Whether `cat` joins two small or similar halves, as a rotary embedding does.
bool is_cat_of_halves(const PrimGraph& graph, const Node& cat);
/// Such a `cat` as a `where`, which fuses into its readers.
NodeId cat_as_where(PrimGraph& graph, const Node& cat);

}  // namespace primref::fusion
