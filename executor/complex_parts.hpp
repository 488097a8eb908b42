// Brings complex arithmetic within reach of kernels that know only real numbers.
#pragma once

#include "decomp/prim_graph.hpp"

namespace primref {

/// Rewrites complex copies, arithmetic, indexing, sums and matrix products as real prims on the
/// same bytes. Complex math functions, products of many elements and convolutions stay.
void split_complex_numbers(PrimGraph& graph);

}  // namespace primref
