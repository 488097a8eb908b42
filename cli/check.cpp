#include <fmt/base.h>

#include <algorithm>
#include <memory>

#include "cli/commands.hpp"
#include "primref/core/registry.hpp"
#include "validate/compare.hpp"

namespace primref::cli {
namespace {

struct Options {
  std::vector<std::string> ops;
  std::int64_t seed = 0;
  std::int64_t cases = 8;
};

/// "aten::add.Tensor" is selected by itself, "add.Tensor", "add", or the start of its family.
bool selects(const std::string& pattern, const Operator& op) {
  const std::string name = pattern.find("::") == std::string::npos ? "aten::" + pattern : pattern;
  return op.name() == name || op.schema().name == name || op.family == pattern ||
         op.family.starts_with(pattern + "/");
}

Status check_ops(const Options& options) {
  std::int64_t checked = 0;
  std::int64_t failed = 0;
  for (const Operator* op : builtin_ops().all()) {
    if (options.ops.empty() ||
        std::ranges::any_of(options.ops, [&](const auto& name) { return selects(name, *op); })) {
      const std::string fault = validate::compare_with_interpreter(Runtime::default_runtime(), *op,
                                                                   options.seed, options.cases);
      ++checked;
      if (!fault.empty()) {
        ++failed;
        fmt::println("FAILED {}", fault);
      }
    }
  }
  check(checked > 0, "no op or family is called {}", options.ops);
  fmt::println("{} ops checked, {} failed", checked, failed);
  return failed == 0 ? Status::Success : Status::FaultFound;
}

}  // namespace

Command check_command() {
  const auto options = std::make_shared<Options>();
  return {
      "check",
      "Check a backend against the references, on generated cases",
      {
          {"ops", &options->ops, "Ops (add, add.Tensor) or families (nn/softmax); default: all"},
          {"--seed", &options->seed, "Another seed gives other cases"},
          {"--cases", &options->cases, "Cases for each op and dtype"},
      },
      [options] { return check_ops(*options); }};
}

}  // namespace primref::cli
