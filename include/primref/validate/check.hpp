// Checks a candidate against the references. docs/checking-kernels.md is the guide.
//
//   const Report report = check_op("relu", kernel([](const Tensor& x) { ... }));
//
// Ops are looked up in the current context, so a runtime's custom ops are checked like any other.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "primref/validate/candidate.hpp"
#include "primref/validate/report.hpp"

#pragma GCC visibility push(default)
namespace primref::validate {

struct CheckOptions {
  DTypeSet dtypes = kAllDTypes;
  std::uint64_t seed = 0;
  /// For each op and dtype.
  std::int64_t cases = 512;
  bool shrink = true;
  /// Run the candidate in forked processes, so that a crash or a hang is a failure like any other.
  /// Turn it off to use a debugger, or a device that does not survive a fork.
  bool isolate = true;
  /// How long one call may take when isolated.
  double timeout_seconds = 10;
  /// How many processes work at once when isolated. 0 means one for each core.
  std::int64_t jobs = 1;
  /// Take only every `shard_count`th pair of op and dtype, from number `shard_index` on.
  std::int64_t shard_index = 0;
  std::int64_t shard_count = 1;

  /// Called in the caller's process as each result arrives.
  std::function<void(const Result& result, std::size_t done, std::size_t total)> progress;
  /// Gives `Failure::repeat`. The default is a line of C++.
  std::function<std::string(const std::string& op, DType dtype)> repeat;
  /// Stands in for `::fork`, for a host such as Python that has to know.
  std::function<int()> fork;
};

/// By its full name, or for ATen without the namespace: "aten::add.Tensor", "add.Tensor", "relu".
const Operator& find_op(std::string_view name);

/// The ops that any of `patterns` selects, or all if there are none. A pattern is an op's name, a
/// name without its overload ("add"), or a family or its folder ("nn/softmax", "prims").
std::vector<const Operator*> select_ops(const std::vector<std::string>& patterns);

/// The dtypes for which `op` has cases.
std::vector<DType> dtypes_to_check(const Operator& op, DTypeSet wanted = kAllDTypes);

Report check_ops(const std::vector<const Operator*>& ops, const Candidate& candidate,
                 const CheckOptions& options = {});
Report check_op(std::string_view name, const Candidate& candidate,
                const CheckOptions& options = {});

/// Judges one call on the given values, which stay as they are. Nothing is shrunk.
Report check_call(const Operator& op, Arguments arguments, const Candidate& candidate,
                  const CheckOptions& options = {});

struct SavedCase {
  const Operator* op;
  /// One for each argument of the schema.
  Values arguments;
};

/// Case files are JSON, and hold every byte of the arguments' storages.
std::string to_case_file(const Operator& op, Arguments arguments);
SavedCase parse_case_file(std::string_view text);

/// Judges the call in a case file.
Report replay(std::string_view case_file, const Candidate& candidate,
              const CheckOptions& options = {});

}  // namespace primref::validate
#pragma GCC visibility pop
