// Runs an exported graph that branches on data, or takes sizes from it.
//
// A trace that reads data holds for one call only. So the graph is cut at each such node, and the
// stretches between are functions that keep their plans.
#pragma once

#include <optional>
#include <vector>

#include "primref/executor/runtime.hpp"
#include "primref/graph.hpp"

namespace primref {

class StagedGraph {
 public:
  /// `frozen` has, for each input, the tensor that it always is, or None. Plans capture those, so
  /// that they can precompute from them.
  StagedGraph(const Graph& graph, const Values& frozen, Runtime& runtime);

  /// Whether there is any node to cut at.
  static bool is_needed_for(const Graph& graph);

  /// Adds the kernels that ran to `explanation`, unless that is null.
  Values run(Arguments inputs, Explanation* explanation) const;

 private:
  struct Stage {
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    /// The values that nothing needs afterwards.
    std::vector<ValueId> released;
    /// A stretch of nodes, or else the two branches of an `If`.
    std::optional<Function> function;
    std::vector<StagedGraph> branches;
  };

  static Values run(const Stage& stage, const Values& inputs, Explanation* explanation);

  std::size_t value_count_;
  std::vector<ValueId> inputs_;
  std::vector<ValueId> outputs_;
  std::vector<Stage> stages_;
};

}  // namespace primref
