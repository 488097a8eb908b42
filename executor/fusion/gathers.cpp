#include "executor/fusion/gathers.hpp"

#include <algorithm>
#include <span>

namespace primref::fusion {
namespace {

/// A table pays if each of its entries is used this often.
constexpr std::int64_t kFewestUses = 8;

/// The sizes of `gather`, with 1 where no index varies.
Ints table_sizes(const Node& gather) {
  Ints sizes(gather.sizes.size(), 1);
  for (const Access& index : std::span(gather.operands).subspan(1)) {
    for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
      sizes[dim] = index.strides[dim] != 0 ? gather.sizes[dim] : sizes[dim];
    }
  }
  return sizes;
}

}  // namespace

std::optional<Count> as_count(const PrimGraph& graph, NodeId id) {
  const Node& node = graph[id];
  if (node.prim == Prim::Iota) {
    return Count{0, 1};
  }
  if (node.prim != Prim::Sub) {
    return std::nullopt;
  }
  const Node& start = graph[node.operands[0].node];
  const NodeId count = node.operands[1].node;
  const bool descends = graph[count].prim == Prim::Iota &&
                        node.operands[1] == graph.result(count) && start.prim == Prim::Full &&
                        start.dtype == DType::Int64 &&
                        start.attribute("value").scalar().equals(node.numel() - 1);
  return descends ? std::optional(Count{node.numel() - 1, -1}) : std::nullopt;
}

NodeId combine_indices(PrimGraph& graph, Node gather) {
  const auto indices = std::span(gather.operands).subspan(1);
  const Ints sizes = table_sizes(gather);
  const auto is_irregular = [&](const Access& index) { return !as_count(graph, index.node); };
  if (indices.size() < 2 || !std::ranges::all_of(indices, is_irregular) ||
      product(to_shape(sizes)).value() > gather.numel() / kFewestUses) {
    return graph.add(std::move(gather));
  }
  const auto step = [&](Prim prim, std::vector<Access> operands, Values attributes = {}) {
    return graph.result(graph.add(prim, DType::Int64, sizes, contiguous_strides(sizes),
                                  std::move(operands), std::move(attributes), gather.origin));
  };
  const auto with = [&](Prim prim, const Access& x, std::int64_t number) {
    return step(prim, {x, step(Prim::Full, {}, {sizes, number, DType::Int64})});
  };
  Access source = gather.operands.front();
  std::optional<Access> offsets;
  std::int64_t extent = 1;
  for (Access index : indices) {
    const std::int64_t last = source.sizes.front() - 1;
    const std::int64_t stride = source.strides.front();
    source.sizes.erase(source.sizes.begin());
    source.strides.erase(source.strides.begin());
    index.sizes = sizes;
    const Access term =
        with(Prim::Mul, with(Prim::Minimum, with(Prim::Maximum, index, 0), last), stride);
    offsets = offsets ? step(Prim::Add, {*offsets, term}) : term;
    extent += last * stride;
  }
  source.sizes.insert(source.sizes.begin(), extent);
  source.strides.insert(source.strides.begin(), 1);
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    offsets->strides[dim] = sizes[dim] == 1 ? 0 : offsets->strides[dim];
  }
  offsets->sizes = gather.sizes;
  gather.operands = {source, *offsets};
  return graph.add(std::move(gather));
}

}  // namespace primref::fusion
