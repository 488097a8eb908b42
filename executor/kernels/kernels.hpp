// The prims that are neither fused nor given to oneDNN. None of these takes complex numbers.
#pragma once

#include "executor/backend.hpp"

namespace primref::kernels {

/// Rewrites a `scan` or an `argsort` to read contiguous lanes, as its kernel needs.
NodeId prepare_ordering(PrimGraph& graph, Node node);

/// A matmul in float64, int32 or int64, with one batch dimension.
Step gemm_step(const PrimGraph& graph, NodeId id);
Step scan_step(const PrimGraph& graph, NodeId id);
Step argsort_step(const PrimGraph& graph, NodeId id);
Step scatter_step(const PrimGraph& graph, NodeId id);

}  // namespace primref::kernels
