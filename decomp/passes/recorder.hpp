// The context that writes the ops called in it into a `Graph`.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "decomp/decomposer.hpp"
#include "decomp/graph/types.hpp"
#include "primref/graph/passes.hpp"

namespace primref {

/// Records the prims, the opaque ops and the ops to keep, and decomposes all others. What a graph
/// cannot express, such as a read or an unknown size, is `Undecided`.
class Recorder final : public Decomposer {
 public:
  Recorder(const Context& parent, OpFilter keep) : Decomposer(parent), keep_(std::move(keep)) {}

  Value call(const Operator& op, Arguments arguments) override;
  Tensor read(const Tensor& tensor) override;

  /// Makes `id` stand for the tensors and symbols in `value`.
  void bind(const Value& value, ValueId id);
  /// Makes `id` a source of the symbols in `value` alone.
  void bind_symbols(const Value& value, ValueId id);
  /// Lets go of the tensors bound so far.
  void forget_tensors();
  /// The graph's value for `value`, with new nodes if it is a constant, a list or an expression.
  ValueId id_of(const Value& value);
  /// The items of the list `id`, if they are values of the graph already.
  const ValueIds* items_of(ValueId id) const;

  /// Adds `node`, with a new output of each of the `types`.
  ValueIds add(Graph::Node node, std::vector<ValueType> types);

  struct Mark {
    std::size_t nodes;
    std::size_t values;
    std::size_t sizes;
  };
  Mark mark() const { return {graph.nodes.size(), graph.values.size(), size_log_.size()}; }
  /// Takes back all that was recorded after `mark`.
  void roll_back(const Mark& mark);

  /// Names the values that have no name, avoiding those that `names` has taken.
  Graph finish(Names names) &&;

  Graph graph;

 private:
  struct Bound {
    Tensor handle;
    /// What the handle showed when it was bound. An op such as `t_` changes that.
    Tensor snapshot;
    ValueId id;
  };
  /// Where a size can be had: as the value `id` itself, or as one of its dimensions.
  struct Source {
    ValueId id;
    std::optional<std::int64_t> dim;
  };

  void on_prim(const Operator& /*prim*/, Arguments /*arguments*/,
               const Value& /*result*/) override {}
  Value record(const Operator& op, Arguments arguments);
  void bind_tensor(const Tensor& tensor, ValueId id);
  ValueId tensor_id(const Tensor& tensor);
  ValueId size_id(Dim size);
  ValueId compute_size(Dim size);
  ValueId integer_op(std::string_view name, ValueIds inputs);
  void add_source(Dim size, Source source);

  OpFilter keep_;
  std::vector<Bound> bound_;
  std::unordered_map<const void*, std::size_t> bound_by_identity_;
  std::unordered_map<ValueId, ValueIds> items_;
  std::unordered_map<const Expression*, Source> sources_;
  /// Each change to `sources_`, with the entry that it replaced.
  std::vector<std::pair<const Expression*, std::optional<Source>>> size_log_;
  std::int64_t reads_ = 0;
};

}  // namespace primref
