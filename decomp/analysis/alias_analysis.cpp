#include "primref/graph/alias_analysis.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <unordered_map>

#include "decomp/graph/types.hpp"

namespace primref {
namespace {

/// ATen ops that may return an argument or a view of one, though their schemas do not say so.
constexpr auto kUnannotatedAliases =
    std::to_array<std::string_view>({"aten::_unsafe_view",
                                     "aten::alpha_dropout",
                                     "aten::atleast_1d",
                                     "aten::atleast_2d",
                                     "aten::atleast_3d",
                                     "aten::broadcast_tensors",
                                     "aten::cartesian_prod",
                                     "aten::conj_physical",
                                     "aten::dropout",
                                     "aten::einsum",
                                     "aten::feature_alpha_dropout",
                                     "aten::feature_dropout",
                                     "aten::histogram",
                                     "aten::histogramdd",
                                     "aten::meshgrid",
                                     "aten::sum_to_size",
                                     "aten::type_as",
                                     "aten::unsafe_chunk",
                                     "aten::unsafe_split",
                                     "aten::unsafe_split_with_sizes"});

/// ATen ops that update their running statistics, though their schemas do not say so.
constexpr auto kUnannotatedWriters = std::to_array<std::string_view>({
    "aten::_batch_norm_impl_index",
    "aten::batch_norm",
    "aten::batch_norm_update_stats",
    "aten::instance_norm",
    "aten::native_batch_norm",
});

bool is_listed(std::span<const std::string_view> names, const Operator& op) {
  return std::ranges::contains(names, op.schema().name);
}

bool may_be_tensor(const Argument& argument) {
  const Type::Kind kind = argument.type.innermost().kind;
  return kind == Type::Kind::Tensor || kind == Type::Kind::Other;
}

bool share_a_set(const AliasInfo* a, const AliasInfo* b) {
  const auto is_wildcard = [](const AliasInfo* info) {
    return info != nullptr && std::ranges::contains(info->before, "*");
  };
  return is_wildcard(a) || (a != nullptr && b != nullptr &&
                            std::ranges::find_first_of(a->before, b->before) != a->before.end());
}

bool writes_anything(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Graph::Node& node) {
    bool writes = std::ranges::any_of(node.branches, writes_anything);
    for (std::size_t i = 0; node.kind == NodeKind::Call && i < node.inputs.size(); ++i) {
      writes = writes || may_write(*node.op, i);
    }
    return writes;
  });
}

/// Joins values into classes. The items of a constructed list are kept apart.
class Classes {
 public:
  explicit Classes(const Graph& graph)
      : graph_(graph), parent_(graph.values.size()), items_(graph.values.size()) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }

  void add(const Graph::Node& node) {
    if (is_construct(node)) {
      items_[node.outputs.front()] = &node.inputs;
    } else if (node.kind == NodeKind::Call) {
      add_call(node);
    } else if (node.kind == NodeKind::Constant) {
      for_each_tensor(node.constant, [&](const Tensor& tensor) {
        const ValueId id = node.outputs.front();
        join(id, constants_.try_emplace(tensor.storage().get(), id).first->second);
      });
    } else if (const ValueIds* items = is_unpack(node) ? items_[node.inputs.front()] : nullptr;
               items != nullptr && items->size() == node.outputs.size()) {
      for (std::size_t i = 0; i < items->size(); ++i) {
        join(node.outputs[i], (*items)[i]);
      }
    } else {
      ValueIds all = node.inputs;
      all.insert(all.end(), node.outputs.begin(), node.outputs.end());
      join_all(all);
    }
  }

  void join_all(const ValueIds& ids) {
    const auto first = std::ranges::find_if(ids, [&](ValueId id) { return holds_tensors(id); });
    for (auto next = first; next != ids.end(); ++next) {
      join(*first, *next);
    }
  }

  ValueId find(ValueId id) {
    while (parent_[id] != id) {
      id = parent_[id] = parent_[parent_[id]];
    }
    return id;
  }

  bool holds_tensors(ValueId id) const { return may_hold_tensors(graph_.values[id].type); }

 private:
  void add_call(const Graph::Node& node) {
    if (node.op->has_inferred_schema || node.op->schema().name == "aten::set_") {
      join_all(node.inputs);  // It may put one argument on another's storage.
    }
    for (std::size_t result = 0; result < node.outputs.size(); ++result) {
      for (std::size_t argument = 0; argument < node.inputs.size(); ++argument) {
        if (may_return_alias(*node.op, result, argument)) {
          join(node.outputs[result], node.inputs[argument]);
        }
      }
    }
  }

  void join(ValueId a, ValueId b) {
    std::vector<std::pair<ValueId, ValueId>> pending = {{a, b}};
    while (!pending.empty()) {
      const auto [x, y] = pending.back();
      pending.pop_back();
      if (!holds_tensors(x) || !holds_tensors(y)) {
        continue;
      }
      parent_[find(x)] = find(y);
      for (const ValueId list : {x, y}) {
        if (const ValueIds* items = std::exchange(items_[list], nullptr)) {
          for (const ValueId item : *items) {
            pending.emplace_back(list, item);
          }
        }
      }
    }
  }

  const Graph& graph_;
  ValueIds parent_;
  std::vector<const ValueIds*> items_;
  std::unordered_map<const Storage*, ValueId> constants_;
};

void normalise(AliasAnalysis::Locations& locations) {
  std::ranges::sort(locations);
  locations.erase(std::ranges::unique(locations).begin(), locations.end());
}

bool intersect(const AliasAnalysis::Locations& a, const AliasAnalysis::Locations& b) {
  return std::ranges::any_of(
      a, [&](auto location) { return std::ranges::binary_search(b, location); });
}

}  // namespace

bool may_return_alias(const Operator& op, std::size_t result, std::size_t argument) {
  const Argument& given = op.schema().arguments[argument];
  const Argument& returned = op.schema().returns[result];
  return may_be_tensor(given) && may_be_tensor(returned) &&
         (op.has_inferred_schema ||
          share_a_set(returned.type.any_alias(), given.type.any_alias()) ||
          (!op.schema().is_mutating() &&
           (is_listed(kUnannotatedAliases, op) || op.name().starts_with("aten::_cast_"))));
}

bool may_write(const Operator& op, std::size_t argument) {
  const Argument& given = op.schema().arguments[argument];
  return may_be_tensor(given) &&
         (op.has_inferred_schema || given.is_written() ||
          (given.name.starts_with("running_") && is_listed(kUnannotatedWriters, op)));
}

AliasAnalysis::AliasAnalysis(const Graph& graph, Inputs inputs)
    : locations_(graph.values.size()),
      written_(graph.values.size()),
      external_(graph.values.size()) {
  Classes classes(graph);
  if (inputs == Inputs::MayAlias) {
    classes.join_all(graph.inputs);
  }
  for (const Graph::Node& node : graph.nodes) {
    classes.add(node);
  }
  for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
    if (classes.holds_tensors(id)) {
      locations_[id] = {classes.find(id)};
    }
  }
  const auto mark = [](std::vector<bool>& flags, const Locations& locations) {
    for (const Location location : locations) {
      flags[location] = true;
    }
  };
  for (const ValueId input : graph.inputs) {
    mark(external_, locations_[input]);
  }
  for (const Graph::Node& node : graph.nodes) {
    if (is_construct(node)) {
      Locations& all = locations_[node.outputs.front()];
      for (const ValueId item : node.inputs) {
        all.insert(all.end(), locations_[item].begin(), locations_[item].end());
      }
      normalise(all);
    }
    // A block may return a constant of its own.
    if (node.kind == NodeKind::Constant || node.kind == NodeKind::If) {
      for (const ValueId output : node.outputs) {
        mark(external_, locations_[output]);
      }
    }
    mark(written_, written_by(node));
  }
}

AliasAnalysis::Locations AliasAnalysis::written_by(const Graph::Node& node) const {
  const bool writes_all = std::ranges::any_of(node.branches, writes_anything);
  Locations written;
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    if (writes_all || (node.kind == NodeKind::Call && may_write(*node.op, i))) {
      const Locations& more = locations_[node.inputs[i]];
      written.insert(written.end(), more.begin(), more.end());
    }
  }
  normalise(written);
  return written;
}

bool AliasAnalysis::may_alias(ValueId a, ValueId b) const {
  return intersect(locations_[a], locations_[b]);
}

bool AliasAnalysis::writes_to(const Graph::Node& node, ValueId value) const {
  return intersect(locations_[value], written_by(node));
}

bool AliasAnalysis::is_written(ValueId value) const {
  return std::ranges::any_of(locations_[value], [&](Location at) { return written_[at]; });
}

bool AliasAnalysis::is_external(ValueId value) const {
  return std::ranges::any_of(locations_[value], [&](Location at) { return external_[at]; });
}

}  // namespace primref
