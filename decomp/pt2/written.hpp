// Which of a graph's inputs it may write to.
#pragma once

#include <vector>

#include "primref/graph.hpp"

namespace primref::pt2 {

/// One flag for each input, from the ops' schemas alone. It errs towards true.
std::vector<bool> written_inputs(const Graph& graph);

}  // namespace primref::pt2
