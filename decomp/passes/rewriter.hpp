// Builds a new graph from an old one, where each node is copied or replaced by some op calls.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "decomp/analysis/inference.hpp"
#include "decomp/passes/recorder.hpp"
#include "primref/graph/alias_analysis.hpp"

namespace primref {

class Rewriter {
 public:
  using Visit = std::function<void(const Graph::Node&)>;
  using Body = std::function<Values(Arguments)>;

  /// The calls that replace nodes are decomposed down to the ops to `keep`.
  Rewriter(const Graph& source, OpFilter keep);

  /// With the types that have been inferred so far.
  const Graph& source() const { return source_; }
  /// Of the source, with its inputs taken as distinct.
  const AliasAnalysis& aliases() const { return aliases_; }

  /// Calls `visit` on each node in turn, which must copy it, replace it, or set its outputs.
  void for_each_node(const Visit& visit);
  /// The new graph, without dead code.
  Graph finish() &&;

  /// Adds a node like `node`, with `blocks` if there are any.
  void copy(const Graph::Node& node, std::vector<Graph> blocks = {});
  /// Records what `body` calls on the inputs of `node`. It does nothing, and gives false, if too
  /// little is known of them or a graph cannot express it.
  bool try_replace(const Graph::Node& node, const Body& body);

  /// A tensor or a number that stands for a source value whose type is complete.
  Value stand_in(ValueId old);
  /// The present node's inputs, each with a layout of integers.
  bool has_concrete_layouts() const;
  /// The new value that later uses of a source value refer to.
  ValueId& id(ValueId old);
  /// Gives the name of a source value to a new one, unless that has a better one.
  void pass_name(ValueId old, ValueId id);
  Recorder& recorder() { return recorder_; }

 private:
  Value stand_in(const Fact& fact, ValueId id);
  void define(ValueId old, ValueId id, std::size_t first_new);
  bool can_express(const Graph::Node& node, const Values& inputs, const Recorder::Mark& mark);

  Graph source_;
  AliasAnalysis aliases_;
  InferenceCache cache_;
  Inference inference_;
  Recorder recorder_;
  /// Of the present node's inputs, before it runs.
  Facts facts_;
  ValueIds ids_;
  /// By handle: the view that took the place of a tensor whose layout an op changed.
  std::vector<std::optional<ValueId>> views_;
  /// By handle: whether the tensor is known outside its own value, so that no view can replace it.
  std::vector<bool> is_shared_;
  std::vector<bool> is_named_;
};

/// Decomposes the nodes that are `chosen`, down to prims and the ops to `keep`.
Graph decompose_nodes(const Graph& graph, const OpFilter& keep,
                      const std::function<bool(const Graph::Node&, const AliasAnalysis&)>& chosen);

}  // namespace primref
