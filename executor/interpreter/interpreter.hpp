// The oracle: a plain loop for every prim and dtype.
//
// It works in int64, float64 or complex128, and rounds each prim's result once. It shares no kernel
// with the fast backend, so that each checks the other.
#pragma once

#include <memory>

#include "executor/backend.hpp"

namespace primref {

std::unique_ptr<Backend> make_interpreter_backend();

/// The step for a node that another backend declines.
Step fallback_step(const PrimGraph& graph, NodeId id);

}  // namespace primref
