#include <fmt/ranges.h>

#include <memory>

#include "cli/commands.hpp"
#include "primref/core/registry.hpp"
#include "prims/prim.hpp"
#include "validate/prim_usage.hpp"

namespace primref::cli {
namespace {

struct Options {
  std::vector<std::string> ops;
  std::int64_t cases = 8;
};

Status list_prims(const Options& options) {
  check(options.cases > 0, "--cases must be positive, but is {}", options.cases);
  if (options.ops.empty()) {
    for (const PrimInfo& prim : all_prims().first(kCorePrimCount)) {
      fmt::println("{}", prim_name(prim));
    }
  }
  for (const std::string& name : options.ops) {
    const Operator& op = builtin_ops().get(name.contains("::") ? name : "aten::" + name);
    try {
      fmt::println("{}: {}", op.name(), fmt::join(validate::prims_used_by(op, options.cases), " "));
    } catch (const Error& error) {
      throw error.within(op.name());
    }
  }
  return Status::Success;
}

}  // namespace

Command prims_command() {
  const auto options = std::make_shared<Options>();
  return {"prims",
          "List the core prims, or the prims that ops need on generated cases",
          {
              {"ops", &options->ops, "Overloads, such as add.Tensor"},
              {"--cases", &options->cases, "Cases for each op and dtype"},
          },
          [options] { return list_prims(*options); }};
}

}  // namespace primref::cli
