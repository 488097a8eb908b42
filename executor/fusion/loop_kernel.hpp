// Runs a fused loop, tile by tile and on several threads.
#pragma once

#include "executor/backend.hpp"
#include "executor/fusion/loop.hpp"

namespace primref::fusion {

Step loop_step(const PrimGraph& graph, Loop loop);

}  // namespace primref::fusion
