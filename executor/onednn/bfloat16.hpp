// Matrix products on the processor's bfloat16 instructions, which are twice as fast as float32.
#pragma once

#include "executor/backend.hpp"

namespace primref::onednn {

/// Whether this processor has them.
bool multiplies_bfloat16();

/// Those instructions flush subnormal factors and sums to zero. So the step that is returned runs
/// `fast` only if the operands' values cannot lead to any, and else multiplies in float32.
Step guard_bfloat16(const PrimGraph& graph, NodeId matmul, bool has_frozen_weights, Step fast);

}  // namespace primref::onednn
