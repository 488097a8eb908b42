// Chooses among the overloads of a name by the types of the arguments.
#pragma once

#include <string_view>

#include "decomp/graph/types.hpp"

namespace primref {

/// The overload of `name` that fits the inputs and outputs of `node` best, or null. Trailing inputs
/// that have defaults may be missing.
const Operator* choose_overload(std::string_view name, const Graph& graph, const Graph::Node& node);

/// Whether `op` fits them at all.
bool fits(const Operator& op, const Graph& graph, const Graph::Node& node);

}  // namespace primref
