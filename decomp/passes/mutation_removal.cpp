// Turns writes into new values. A write to a view is carried back through the views that lead to
// it, and gives the next version of the tensor that owns the memory. Stale views are then made
// anew.

#include <algorithm>

#include "decomp/passes/functional_updates.hpp"
#include "decomp/passes/rewriter.hpp"
#include "primref/core/registry.hpp"

namespace primref {
namespace {

std::optional<Prim> prim_of(const Graph::Node& node) {
  const PrimInfo* info = node.op != nullptr ? prim_info(*node.op) : nullptr;
  return info != nullptr ? std::optional(info->prim) : std::nullopt;
}

bool is_update(const Graph::Node& node) {
  return prim_of(node) == Prim::CopyTo || prim_of(node) == Prim::Scatter;
}

bool is_view(const Graph::Node& node) {
  return prim_of(node) && prim_info(*node.op)->group == PrimGroup::View;
}

bool may_return_any_alias(const Operator& op) {
  for (std::size_t result = 0; result < op.schema().returns.size(); ++result) {
    for (std::size_t argument = 0; argument < op.schema().arguments.size(); ++argument) {
      if (may_return_alias(op, result, argument)) {
        return true;
      }
    }
  }
  return false;
}

bool is_functional(const Operator& op) {
  for (std::size_t argument = 0; argument < op.schema().arguments.size(); ++argument) {
    if (may_write(op, argument)) {
      return false;
    }
  }
  return !may_return_any_alias(op);
}

/// Leaves all that writes, or shows written memory, to the prims.
Graph expose_writes(const Graph& graph) {
  return decompose_nodes(graph, is_functional, [](const Graph::Node& node, const auto& aliases) {
    return std::ranges::any_of(node.inputs, [&](ValueId id) { return aliases.is_written(id); });
  });
}

class MutationRemover {
 public:
  explicit MutationRemover(const Graph& graph)
      : rewriter_(graph, [](const Operator&) { return true; }),
        graph_(rewriter_.source()),
        values_(graph.values.size()),
        locations_(graph.values.size()) {
    for (const Graph::Node& node : graph_.nodes) {
      survey(node);
    }
    for (const ValueId output : graph_.outputs) {
      ++values_[output].uses;
    }
  }

  Graph run() && {
    rewriter_.for_each_node([&](const Graph::Node& node) {
      for (const ValueId input : node.inputs) {
        refresh(input);
      }
      if (is_update(node) && !location(node.inputs.front()).must_stay) {
        const ContextScope scope(rewriter_.recorder());
        write(node);
      } else {
        rewriter_.copy(node);
      }
      for (const ValueId output : node.outputs) {
        values_[output].version = is_update(node) ? -1 : version(output);
      }
    });
    write_back();
    for (const ValueId output : graph_.outputs) {
      refresh(output);
    }
    return std::move(rewriter_).finish();
  }

 private:
  struct ValueState {
    const Graph::Node* producer = nullptr;
    /// For the result of an update, the view or the owner that it is.
    std::optional<ValueId> same_as;
    /// Whether the views from its owner show each element at most once.
    bool is_writable = true;
    std::int64_t uses = 0;
    std::int64_t version = 0;
  };
  struct LocationState {
    /// Whether something besides the prims takes part in its aliasing or mutation.
    bool must_stay = false;
    std::int64_t version = 0;
  };

  LocationState& location(ValueId id) {
    return locations_[rewriter_.aliases().locations(id).front()];
  }

  std::int64_t version(ValueId id) const {
    std::int64_t sum = 0;
    for (const auto at : rewriter_.aliases().locations(id)) {
      sum += locations_[at].version;
    }
    return sum;
  }

  void keep_mutation(const ValueIds& ids) {
    for (const ValueId id : ids) {
      for (const auto at : rewriter_.aliases().locations(id)) {
        locations_[at].must_stay = true;
      }
    }
  }

  void survey(const Graph::Node& node) {
    for (const ValueId input : node.inputs) {
      ++values_[input].uses;
    }
    for (const ValueId output : node.outputs) {
      values_[output].producer = &node;
    }
    const auto is_known = [&](ValueId id) {
      const ValueType& type = graph_.values[id].type;
      return type.kind != Value::Kind::Tensor || (type.dtype && type.sizes);
    };
    if (is_update(node) || is_view(node)) {
      const ValueState& parent = values_[node.inputs.front()];
      ValueState& result = values_[node.outputs.front()];
      const bool are_known =
          std::ranges::all_of(node.inputs, is_known) && is_known(node.outputs[0]);
      result.is_writable = parent.is_writable && are_known && shows_elements_once(node);
      if (is_update(node)) {
        result.same_as = parent.same_as.value_or(node.inputs.front());
      }
      if (prim_of(node) == Prim::AsStrided || (is_update(node) && !result.is_writable)) {
        keep_mutation({node.inputs.front()});
      }
    } else if (node.kind == NodeKind::Constant) {
      const Tensors held = tensors_in({&node.constant, 1});
      if (!held.empty() &&
          (node.constant.is_list() || !constants_.insert(held[0].storage().get()).second)) {
        keep_mutation(node.outputs);
      }
    } else if (!is_construct(node) && (node.op == nullptr || !is_functional(*node.op))) {
      keep_mutation(node.inputs);
    }
  }

  bool shows_elements_once(const Graph::Node& node) const {
    const auto count = [&](ValueId id) { return product(*graph_.values[id].type.sizes); };
    const Dim shown = count(node.outputs.front());
    if (prim_of(node) == Prim::BroadcastInDim) {
      return known(shown == count(node.inputs.front())) || known(shown == 0);
    }
    if (prim_of(node) != Prim::Window) {
      return true;
    }
    const Graph::Node* step = values_[node.inputs.back()].producer;
    return step != nullptr && step->constant.is_scalar() &&
           known(step->constant.to<Dim>() >= graph_.values[node.outputs[0]].type.sizes->back());
  }

  /// The view that gives `id`, or null for the owner of its memory.
  const Graph::Node* view_giving(ValueId id) const {
    const Graph::Node* producer = values_[id].producer;
    return producer != nullptr && is_view(*producer) ? producer : nullptr;
  }

  /// Makes `id` show the latest version of its memory.
  void refresh(ValueId id) {
    ValueState& state = values_[id];
    if (std::exchange(state.version, version(id)) == version(id)) {
      return;
    }
    if (state.same_as && !location(id).must_stay) {
      refresh(*state.same_as);
      rewriter_.id(id) = rewriter_.id(*state.same_as);
    } else if (state.producer != nullptr && (view_giving(id) || is_construct(*state.producer))) {
      for (const ValueId input : state.producer->inputs) {
        refresh(input);
      }
      rewriter_.copy(*state.producer);
    }
  }

  Values stand_ins(const ValueIds& ids) {
    Values values;
    for (const ValueId id : ids) {
      refresh(id);
      values.push_back(rewriter_.stand_in(id));
    }
    return values;
  }

  void write(const Graph::Node& node) {
    const Values x = stand_ins(node.inputs);
    const bool is_copy = prim_of(node) == Prim::CopyTo;
    Tensor value = is_copy
                       ? x[1].tensor()
                       : scattered(x[0].tensor(), x[1].to<Tensors>(), x[2].tensor(), x[3].string());
    // The next version must have memory of its own.
    const ValueId source = node.inputs[1];
    const Graph::Node* producer = values_[source].producer;
    bool is_new = is_copy && values_[source].uses == 1 && producer != nullptr &&
                  producer->op != nullptr && !may_return_any_alias(*producer->op);
    ValueId owner = *values_[node.outputs.front()].same_as;
    while (const Graph::Node* view = view_giving(owner)) {
      value = written_through(*view, stand_ins(view->inputs), value);
      is_new = prim_of(*view) == Prim::Slice;
      owner = values_[view->inputs.front()].same_as.value_or(view->inputs.front());
    }
    const Tensor old = rewriter_.stand_in(owner).tensor();
    if (!is_new || !known_equal(value.strides(), old.strides())) {
      value = call_op("aten::copy", {old, value});
    }
    if (location(owner).version++ == 0 && rewriter_.aliases().is_external(owner)) {
      originals_.emplace_back(owner, rewriter_.id(owner));
    }
    rewriter_.id(owner) = rewriter_.recorder().id_of(value);
    if (owner == values_[node.outputs.front()].same_as) {
      rewriter_.pass_name(node.outputs.front(), rewriter_.id(owner));
    }
  }

  void write_back() {
    Recorder& recorder = rewriter_.recorder();
    for (const auto& [owner, original] : originals_) {
      recorder.add({.op = &recorder.registry().get("aten::copy_"),
                    .inputs = {original, rewriter_.id(owner), recorder.id_of(false)}},
                   {graph_.values[owner].type});
      rewriter_.id(owner) = original;
      ++location(owner).version;
    }
  }

  Rewriter rewriter_;
  const Graph& graph_;
  std::vector<ValueState> values_;
  std::vector<LocationState> locations_;
  std::unordered_set<const Storage*> constants_;
  /// Each input or constant that was written, and its value in the new graph.
  std::vector<std::pair<ValueId, ValueId>> originals_;
};

}  // namespace

Graph remove_mutation(const Graph& graph) { return MutationRemover(expose_writes(graph)).run(); }

}  // namespace primref
