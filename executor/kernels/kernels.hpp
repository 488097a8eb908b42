// The prims that are neither fused nor given to oneDNN, on real numbers, and two whole ops.
#pragma once

#include "executor/backend.hpp"

namespace primref::kernels {

/// Drops the conversions around a float64 `scan` of float32 values whose result is only read as
/// float32. The kernel for float32 runs on in float64 anyway.
void narrow_scans(PrimGraph& graph);

/// Rewrites a `scan` or an `argsort` to read contiguous lanes, as its kernel needs.
NodeId prepare_ordering(PrimGraph& graph, Node node);

/// Lets a `scatter` of gathered rows, as in an embedding bag, read them from their table. Its last
/// operands become a factor for each row if they have one, the rows' index and the table. It gains
/// an attribute that says whether there are factors.
void absorb_gathered_rows(PrimGraph& graph);

/// Whether a convolution would leave most of oneDNN's vectors empty. They run along the channels.
bool has_few_channels(std::int64_t outputs, std::int64_t inputs_per_group, std::int64_t groups);
/// Whether a `convolution` is for the direct kernel, and not for oneDNN.
bool suits_direct_convolution(const Node& node);
/// Rewrites it to one in float32, float64 or int64, on layouts that the kernel takes.
NodeId prepare_direct_convolution(PrimGraph& graph, const Node& node);

bool is_fourier_transform(const Operator& op);
/// Whether a valid call of one is for the kernel, and not for the prims of its ref.
bool suits_fourier_kernel(Arguments arguments, const Tensor& result);

bool is_nonzero_static(const Operator& op);
/// Whether a valid call of it is on a vector of bools.
bool suits_positions_kernel(Arguments arguments, const Tensor& result);

// These compute a claimed call, which is the `Call` node `id`.
Step fourier_step(const PrimGraph& graph, NodeId id);
Step positions_step(const PrimGraph& graph, NodeId id);

Step direct_convolution_step(const PrimGraph& graph, NodeId id);
Step scan_step(const PrimGraph& graph, NodeId id);
/// Writes only the part of each line that the graph reads, such as the first few for `topk`.
Step argsort_step(const PrimGraph& graph, NodeId id);
Step scatter_step(const PrimGraph& graph, NodeId id);

}  // namespace primref::kernels
