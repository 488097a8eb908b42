// Groups a prim graph's nodes into loops.
#pragma once

#include <optional>
#include <vector>

#include "executor/fusion/loop.hpp"

namespace primref::fusion {

/// Whether loops can compute `node`: elementwise prims, casts, copies, gathers, reductions and
/// assertions, on any dtype but the complex ones.
bool is_fusible(const Node& node);

/// A loop, or else one node that is not fusible and has its operands in memory.
struct Group {
  NodeId root;
  std::optional<Loop> loop;
};

/// The groups in an order that is right to run. Updates must have been through `isolate_update`,
/// and reductions over single elements through `reduction_as_map`.
std::vector<Group> fuse(const PrimGraph& graph);

}  // namespace primref::fusion
