#include "decomp/tracer.hpp"

#include <algorithm>
#include <utility>

namespace primref {
namespace {

bool is_empty(const Access& access) { return access.numel() == 0; }

/// Turns `node` into a constant fill, for a result that none of its operands' elements reach.
void fold_to_full(Node& node, const Scalar& value) {
  node.prim = Prim::Full;
  node.info = &prim_info(Prim::Full);
  node.operands.clear();
  node.attributes = {node.sizes, value, node.dtype};
}

}  // namespace

Tracer::Tracer(const Context& parent, Storages inputs, Evaluate evaluate, const Claimant* claimant)
    : Decomposer(parent),
      inputs_(std::move(inputs)),
      evaluate_(std::move(evaluate)),
      claimant_(claimant) {}

void Tracer::on_prim(const Operator& prim, Arguments arguments, const Value& result) {
  const PrimInfo& info = *prim_info(prim);
  if (info.group == PrimGroup::View) {
    const Tensor& viewed = arguments.front().tensor();
    const bool resized = item_size(viewed.dtype()) != item_size(result.tensor().dtype());
    has_seen_storage_ |= viewed.has_data() && (info.prim == Prim::AsStrided || resized);
    return;
  }
  Node node{.prim = info.prim, .info = &info, .origin = origin()};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (prim.schema().arguments[i].type.innermost().kind == Type::Kind::Tensor) {
      for_each_tensor(arguments[i], [&](const Tensor& x) { node.operands.push_back(access(x)); });
    } else {
      node.attributes.push_back(arguments[i]);
    }
  }
  if (result.is_none() || node.is_update()) {
    if (std::ranges::any_of(node.operands, is_empty)) {
      return;
    }
    if (result.is_none()) {
      graph_.add(std::move(node));
    } else {
      add_update(std::move(node), result.tensor());
    }
  } else {
    add_result(std::move(node), result.tensor());
  }
}

void Tracer::add_update(Node node, const Tensor& target) {
  const std::shared_ptr<Storage>& storage = target.storage();
  const Access& window = node.operands.front();
  node.dtype = window.dtype;
  node.bytes = storage->bytes().value();
  const bool whole = window.numel() * item_size(window.dtype) == node.bytes;
  if (node.prim == Prim::CopyTo && !storage->has_data() && whole && window.covers(window.numel())) {
    // Nothing of the old version is left, so this is just a value with a stated layout.
    versions_[storage.get()].node =
        graph_.add(Prim::Convert, node.dtype, window.sizes, window.strides, {node.operands.back()},
                   {node.dtype}, node.origin);
  } else {
    versions_[storage.get()].node = graph_.add(std::move(node));
  }
}

void Tracer::add_result(Node node, const Tensor& result) {
  const std::shared_ptr<Storage>& storage = result.storage();
  if (node.prim == Prim::EmptyStrided || result.numel() == 0) {
    versions_[storage.get()] = {storage, add_buffer(storage->bytes().value())};
    return;
  }
  node.dtype = result.dtype();
  node.sizes = to_ints(result.sizes());
  node.strides = to_ints(result.strides());
  node.bytes = storage->bytes().value();
  if (node.prim == Prim::Cat) {
    std::erase_if(node.operands, is_empty);
  } else if (std::ranges::any_of(node.operands, is_empty)) {
    fold_to_full(node, node.prim == Prim::Prod ? 1 : 0);
  }
  versions_[storage.get()] = {storage, graph_.add(std::move(node))};
}

Access Tracer::access(const Tensor& tensor) {
  return {current_version(tensor.storage()), tensor.dtype(), to_ints(tensor.sizes()),
          to_ints(tensor.strides()), tensor.offset().value()};
}

NodeId Tracer::current_version(const std::shared_ptr<Storage>& storage) {
  const std::int64_t bytes = storage->bytes().value();
  if (const auto found = versions_.find(storage.get()); found != versions_.end()) {
    NodeId& node = found->second.node;
    if (!storage->has_data() && graph_[node].bytes < bytes) {
      node = grown(node, bytes);
    }
    return node;
  }
  check(storage->has_data(), "a tensor has no data: it is abstract, or was traced in another call");
  Node leaf{.prim = Prim::Input, .bytes = bytes};
  leaf.input_index = std::ranges::find(inputs_, storage) - inputs_.begin();
  if (leaf.input_index == inputs_.size()) {
    leaf.prim = Prim::Constant;
    leaf.storage = storage;
  }
  return (versions_[storage.get()] = {storage, graph_.add(std::move(leaf))}).node;
}

NodeId Tracer::add_buffer(std::int64_t bytes) {
  return graph_.add(
      {.prim = Prim::EmptyStrided, .info = &prim_info(Prim::EmptyStrided), .bytes = bytes});
}

/// A larger buffer that starts with the contents of `old`, after `resize_`.
NodeId Tracer::grown(NodeId old, std::int64_t bytes) {
  const NodeId larger = add_buffer(bytes);
  if (graph_[old].prim == Prim::EmptyStrided) {
    return larger;
  }
  const auto start_of = [&](NodeId node) {
    return Access{node, DType::UInt8, {graph_[old].bytes}, {1}};
  };
  return graph_.add({.prim = Prim::CopyTo,
                     .info = &prim_info(Prim::CopyTo),
                     .dtype = DType::UInt8,
                     .bytes = bytes,
                     .operands = {start_of(larger), start_of(old)}});
}

Tensor Tracer::read(const Tensor& tensor) {
  has_read_ = true;
  // Whatever a handle can still reach is computed now, so that nothing is computed twice.
  Storages live;
  for (const auto& [address, version] : versions_) {
    if (!version.storage->has_data() && version.storage.use_count() > 1) {
      live.push_back(version.storage);
    }
  }
  std::vector<Memory> computed = evaluate_(take_graph(live));
  for (std::size_t i = 0; i < live.size(); ++i) {
    live[i]->fill(std::move(computed[i]));
  }
  return tensor;
}

PrimGraph Tracer::take_graph(const Storages& outputs) {
  for (const std::shared_ptr<Storage>& storage : outputs) {
    const NodeId node = current_version(storage);
    graph_.outputs.push_back(node);
  }
  graph_.input_count = inputs_.size();
  versions_.clear();
  return std::exchange(graph_, {});
}

}  // namespace primref
