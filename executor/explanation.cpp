#include "primref/executor/explanation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace primref {

std::int64_t Explanation::fallback_count() const {
  return std::ranges::count_if(steps, &Step::is_fallback);
}

void Explanation::append(const Explanation& later) {
  backend = later.backend;
  steps.insert(steps.end(), later.steps.begin(), later.steps.end());
  workspace_bytes = std::max(workspace_bytes, later.workspace_bytes);
}

std::string to_string(const Explanation& explanation) {
  std::string text;
  std::size_t number = 0;
  for (const Explanation::Step& step : explanation.steps) {
    text += fmt::format("{:4}  {:20} {:26} {}  <- {}\n", ++number, step.kernel, step.result,
                        fmt::join(step.prims, " "), fmt::join(step.ops, ", "));
  }
  return text +
         fmt::format(
             "{} kernels on backend {}, {} fell back to the interpreter; {} bytes of workspace\n",
             number, explanation.backend, explanation.fallback_count(),
             explanation.workspace_bytes);
}

}  // namespace primref
