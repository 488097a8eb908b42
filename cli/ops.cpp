#include <fmt/base.h>

#include <memory>

#include "cli/commands.hpp"
#include "primref/core/registry.hpp"

namespace primref::cli {
namespace {

struct Options {
  std::string filter;
  bool names_only = false;
};

Status list_ops(const Options& options) {
  bool found = false;
  for (const Operator* op : builtin_ops().all()) {
    if (op->name().contains(options.filter)) {
      fmt::println("{}", options.names_only ? op->name() : to_string(op->schema()));
      found = true;
    }
  }
  check(found, "no op has '{}' in its name", options.filter);
  return Status::Success;
}

}  // namespace

Command ops_command() {
  const auto options = std::make_shared<Options>();
  return {"ops",
          "List the prims, and the ops that have a reference",
          {
              {"filter", &options->filter, "Only those with this text in their name"},
              {"--names", &options->names_only, "Print names without schemas"},
          },
          [options] { return list_ops(*options); }};
}

}  // namespace primref::cli
