// How long a graph needs each of its values.
#pragma once

#include <cstddef>
#include <vector>

#include "primref/graph.hpp"

namespace primref {

/// For each value, the position of the last node that reads it. Outputs are read after all nodes.
std::vector<std::size_t> last_uses(const Graph& graph);

}  // namespace primref
