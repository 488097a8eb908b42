// Rebuilds a prim graph node by node, for passes that add nodes.
#pragma once

#include <functional>
#include <optional>

#include "decomp/prim_graph.hpp"

namespace primref {

/// Gets a node whose operands are in `graph` already, and adds it or whatever replaces it. The node
/// that it returns must leave the same bytes in its buffer.
using Rewrite = std::function<NodeId(PrimGraph& graph, Node node)>;

/// Nodes that a replacement no longer reads stay, until dead nodes are removed.
void rewrite(PrimGraph& graph, const Rewrite& replace);

/// Adds a dense copy of `source` as `dtype`, contiguous unless `strides` are given.
Access add_copy(PrimGraph& graph, const Access& source, DType dtype, const std::string& origin,
                std::optional<Ints> strides = {});

/// Whether `access` has these strides in every dimension that has more than one element.
bool has_strides(const Access& access, const Ints& strides);

/// Whether any node after `id` is an update, which might overwrite what `id` read.
bool has_update_after(const PrimGraph& graph, NodeId id);

/// If `access` reads a `convert` node, the same elements of what that converts.
std::optional<Access> before_conversion(const PrimGraph& graph, const Access& access);
/// The same, unless an update since the conversion might have overwritten them.
std::optional<Access> still_before_conversion(const PrimGraph& graph, const Access& access);

}  // namespace primref
