// Tools for bringing up a plug-in: what to write next, and which prim is wrong.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "primref/executor/program.hpp"
#include "primref/validate/check.hpp"

#pragma GCC visibility push(default)
namespace primref::validate {

/// How much of something runs on a plug-in without the interpreter.
struct Coverage {
  struct Missing {
    /// Such as "exp in float32".
    std::string kernel;
    std::int64_t needed_by = 0;
    /// How many run once this and all before it are written.
    std::int64_t running_after = 0;
  };

  std::int64_t total = 0;
  std::int64_t running = 0;
  /// The most useful first.
  std::vector<Missing> missing;
};

/// Counts pairs of op and dtype, by planning a few generated calls of each.
Coverage coverage_of_ops(std::shared_ptr<const Plugin> plugin,
                         const std::vector<const Operator*>& ops, DTypeSet dtypes);
/// Counts the kernel calls of one run, but for those that the host always makes.
Coverage coverage_of_model(std::shared_ptr<const Plugin> plugin, const ExportedProgram& model,
                           const Values& inputs);

struct PluginReport {
  Report report;
  /// The prims and claimed ops that failed. Cases of other ops that need them count as declined.
  std::vector<std::string> at_fault;
};

/// Checks the prims before the ops that are built on them. With `strict`, it is a failure to leave
/// a prim to the interpreter if it has only `options.dtypes`, bool and int64.
PluginReport check_plugin(std::shared_ptr<const Plugin> plugin,
                          const std::vector<const Operator*>& ops, const CheckOptions& options = {},
                          bool strict = false);

struct Bisection {
  struct WrongNode {
    /// A prim or a claimed op.
    std::string op;
    /// The model's op call that it is part of, and the position of that, from 1.
    std::string origin;
    std::int64_t position = 0;
    /// Its one failure has the shrunk case.
    Report report;
  };

  /// How many nodes were within their bounds, and how many the backend declined.
  std::int64_t right = 0;
  std::int64_t declined = 0;
  std::optional<WrongNode> wrong;
};

/// Runs the model on the interpreter, and has `backend` repeat each node on the same operands until
/// one is out of its bounds. Rounding errors thus never add up. `model` is only replayed.
Bisection bisect(const RuntimeOptions& backend, const Program& model, const Values& inputs,
                 const CheckOptions& options = {});

}  // namespace primref::validate
#pragma GCC visibility pop
