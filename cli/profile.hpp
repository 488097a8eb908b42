// Shows where the time of a call went.
#pragma once

#include <string>

#include "primref/executor/explanation.hpp"

namespace primref::cli {

double total_seconds(const Explanation& run);

/// A line for each kind of step, slowest first. Repeated layers share their lines.
std::string profile_table(const Explanation& run);

/// The steps end to end, in the Trace Event JSON format that Perfetto reads.
std::string trace_events(const Explanation& run);

}  // namespace primref::cli
