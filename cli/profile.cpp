#include "cli/profile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "io/json.hpp"

namespace primref::cli {

double total_seconds(const Explanation& run) {
  double seconds = 0;
  for (const Explanation::Step& step : run.steps) {
    seconds += step.seconds;
  }
  return seconds;
}

std::string profile_table(const Explanation& run) {
  struct Cost {
    double seconds = 0;
    int calls = 0;
  };
  std::map<std::string, Cost> costs;
  for (const Explanation::Step& step : run.steps) {
    Cost& cost =
        costs[fmt::format("{:20} {:26} {}", step.kernel, step.result, fmt::join(step.ops, ", "))];
    cost.seconds += step.seconds;
    ++cost.calls;
  }
  std::vector<std::pair<std::string, Cost>> rows(costs.begin(), costs.end());
  std::ranges::sort(rows, std::greater{}, [](const auto& row) { return row.second.seconds; });

  const double total = total_seconds(run);
  std::string text = fmt::format("{:>10} {:>6} {:>6}  {:20} {:26} ops\n", "ms", "share", "calls",
                                 "kernel", "result");
  for (const auto& [label, cost] : rows) {
    text += fmt::format("{:10.3f} {:5.1f}% {:6}  {}\n", cost.seconds * 1e3,
                        100 * cost.seconds / total, cost.calls, label);
  }
  return text + fmt::format("{:10.3f} {:6} {:6}  in all\n", total * 1e3, "", run.steps.size());
}

std::string trace_events(const Explanation& run) {
  const auto joined = [](const std::vector<std::string>& names) {
    return io::json_string(fmt::format("{}", fmt::join(names, ", ")));
  };
  std::vector<std::string> events;
  std::int64_t start = 0;  // In whole nanoseconds, so that rounding makes no two events overlap.
  for (const Explanation::Step& step : run.steps) {
    const auto duration = static_cast<std::int64_t>(step.seconds * 1e9);
    events.push_back(fmt::format(R"({{"name":{},"ph":"X","pid":1,"tid":1,"ts":{:.3f},"dur":{:.3f},)"
                                 R"("args":{{"result":{},"ops":{},"prims":{}}}}})",
                                 io::json_string(step.kernel), static_cast<double>(start) / 1e3,
                                 static_cast<double>(duration) / 1e3, io::json_string(step.result),
                                 joined(step.ops), joined(step.prims)));
    start += duration;
  }
  return fmt::format("{{\"traceEvents\":[\n{}\n]}}\n", fmt::join(events, ",\n"));
}

}  // namespace primref::cli
