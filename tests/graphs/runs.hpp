// Runs graphs on the interpreter, and compares what two of them do.
#pragma once

#include <string>

#include "primref/executor/runtime.hpp"
#include "primref/graph.hpp"

namespace primref::test {

Runtime& interpreter();

/// What differs between two values, or else nothing. NaN equals NaN.
std::string difference(const Value& actual, const Value& expected, double tolerance = 0);

/// The outputs of `graph` on a copy of `inputs`, followed by that copy.
Values outcome(const Graph& graph, const Values& inputs);

}  // namespace primref::test
