// Walks a graph node by node, and keeps what is known of each value.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "decomp/analysis/call_inference.hpp"
#include "primref/graph/shapes.hpp"

namespace primref {

class Inference {
 public:
  /// It writes each value's type into `graph` as it goes.
  Inference(Graph& graph, InferenceCache& cache);

  void step(Graph::Node& node);
  /// Checks that the assumptions can all hold, and returns them.
  std::vector<Assumption> finish();

  /// As of now: an op such as `t_` changes it.
  const Fact* fact(ValueId id);
  /// The first value that is the very same tensor.
  ValueId handle(ValueId id) const { return handles_[id]; }

 private:
  /// For a block of `node` in `outer`.
  Inference(Graph& block, Inference& outer, const Graph::Node& node);

  void step_call(const Graph::Node& node);
  void step_unpack(const Graph::Node& node);
  void step_if(Graph::Node& node);
  const Fact* constant(const Value& value);

  void define(ValueId id, const Fact* fact);
  void define_same(ValueId id, ValueId earlier);
  void change(ValueId id, const Fact* fact);
  const Fact* name_gaps(const Fact* fact, const std::string& name);
  Dim fresh_symbol(std::int64_t lowest);
  void assume(const Condition& condition, const Graph::Node& node);
  Dim resolve(Dim symbol) const;

  Graph& graph_;
  InferenceCache& cache_;
  /// The inference of the whole graph, which names the symbols.
  Inference& root_;
  /// Tells the anonymous symbols of a block from all others.
  std::string scope_;

  ValueIds handles_;
  Facts facts_;
  /// For a list or a tuple, the node that constructs it.
  std::vector<const Graph::Node*> constructs_;
  /// False once something has written to an integer tensor.
  bool trusts_elements_ = true;
  Facts arguments_;

  std::unordered_set<std::string> symbol_names_;
  std::int64_t next_symbol_ = 0;
  std::int64_t next_scope_ = 0;
  std::vector<Assumption> assumptions_;
  std::unordered_set<std::string> assumed_;
  /// Symbols that an assumption has settled, and the facts that have been updated for that.
  std::unordered_map<const Expression*, Dim> settled_;
  std::unordered_map<const Fact*, const Fact*> refined_;
};

}  // namespace primref
