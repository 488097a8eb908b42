// An exported PyTorch model, ready to run.
#pragma once

#include <memory>
#include <string>

#include "primref/executor/runtime.hpp"
#include "primref/exported.hpp"

#pragma GCC visibility push(default)
namespace primref {

class StagedGraph;

/// Plans the whole graph once for each set of input shapes that it meets. Copies share the weights
/// and the plans. Many threads may call it at once, unless the model updates its own buffers.
class Program {
 public:
  /// Reads a `.pt2` file. The runtime must outlive the program.
  explicit Program(const std::string& path, Runtime& runtime = Runtime::default_runtime());
  explicit Program(ExportedProgram exported, Runtime& runtime = Runtime::default_runtime());

  const ExportedProgram& exported() const { return *exported_; }
  /// The whole graph as one function. It takes a value for each of `exported().inputs`, and gives
  /// the list of outputs.
  const Function& function() const { return function_; }

  /// A value for each of `exported().output_names`.
  Values operator()(const Values& inputs) const;
  /// Also tells which kernels ran, and how long each took.
  Values operator()(const Values& inputs, Explanation& explanation) const;

  /// The inputs in order: those given by name, and `positional` for the rest.
  Values bind(const Values& positional, const Keywords& named) const;

 private:
  Values run(const Values& inputs, Explanation* explanation) const;

  Runtime* runtime_;
  std::shared_ptr<const ExportedProgram> exported_;
  Function function_;
  /// Null unless the graph depends on data, when `function_` could keep no plan.
  std::shared_ptr<const StagedGraph> stages_;
};

}  // namespace primref
#pragma GCC visibility pop
