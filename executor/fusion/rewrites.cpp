#include "executor/fusion/rewrites.hpp"

#include <algorithm>

#include "executor/fusion/tile.hpp"

namespace primref::fusion {
namespace {

Ints inserted(Ints values, std::int64_t position, std::int64_t value) {
  values.push_back(value);
  std::rotate(values.begin() + position, values.end() - 1, values.end());
  return values;
}

/// `access` repeated `size` times along a new dimension.
Access repeated(Access access, std::int64_t dim, std::int64_t size) {
  access.sizes = inserted(access.sizes, dim, size);
  access.strides = inserted(access.strides, dim, 0);
  return access;
}

}  // namespace

NodeId isolate_update(PrimGraph& graph, Node update) {
  for (std::size_t i = 1; i < update.operands.size(); ++i) {
    if (Access& operand = update.operands[i]; operand.node == update.operands.front().node) {
      operand = add_copy(graph, operand, operand.dtype, update.origin);
    }
  }
  return graph.add(std::move(update));
}

NodeId reduction_as_map(PrimGraph& graph, const Node& reduction) {
  const Access& x = reduction.operands.front();
  if (reduction.prim != Prim::Sum) {
    return add_copy(graph, x, x.dtype, reduction.origin, reduction.strides).node;
  }
  // A sum starts from +0, which turns -0 into +0.
  const NodeId zero = graph.add(Prim::Full, x.dtype, x.sizes, reduction.strides, {},
                                {x.sizes, 0, x.dtype}, reduction.origin);
  return graph.add(Prim::Add, x.dtype, x.sizes, reduction.strides, {graph.result(zero), x}, {},
                   reduction.origin);
}

NodeId reduce_across_first(PrimGraph& graph, Node reduction) {
  constexpr std::int64_t kLongestShortRow = 16;
  constexpr std::int64_t kFewestRows = 4;
  const Access x = reduction.operands.front();
  const auto dim_with_stride = [&](std::int64_t stride) -> std::optional<std::int64_t> {
    for (std::int64_t dim = 0; dim < x.rank(); ++dim) {
      if (x.sizes[dim] > 1 && x.strides[dim] == stride) {
        return dim;
      }
    }
    return std::nullopt;
  };
  const std::optional<std::int64_t> row = dim_with_stride(1);
  const std::optional<std::int64_t> next = row ? dim_with_stride(x.sizes[*row]) : std::nullopt;
  // The partial results are stored. So the rows must be an image's own, and not overlapping windows
  // or values computed from such, which may never be in memory.
  const Node& source = graph[x.node];
  const bool is_image = x.numel() * item_size(x.dtype) <= source.bytes &&
                        (source.is_leaf() || source.sizes != x.sizes);
  // A narrower dtype would be rounded in between.
  if (!is_image || !row || !next || reduction.sizes[*row] != 1 || reduction.sizes[*next] == 1 ||
      x.sizes[*row] > kLongestShortRow || x.dtype != lane_dtype(x.dtype) ||
      x.numel() < kFewestRows * x.sizes[*row] * reduction.numel()) {
    return graph.add(std::move(reduction));
  }
  Ints across = reduction.attributes.front().to<Ints>();
  std::erase(across, *row);
  Ints sizes = reduction.sizes;
  sizes[*row] = x.sizes[*row];
  reduction.operands = {graph.result(graph.add(
      reduction.prim, x.dtype, sizes, contiguous_strides(sizes), {x}, {across}, reduction.origin))};
  reduction.attributes = {Ints{*row}};
  return graph.add(std::move(reduction));
}

NodeId matmul_as_sum(PrimGraph& graph, const Node& matmul) {
  const DType wide = compute_dtype(matmul.dtype);
  const auto widened = [&](const Access& x) {
    return x.dtype == wide ? x : add_copy(graph, x, wide, matmul.origin);
  };
  const std::int64_t depth_dim = std::ssize(matmul.sizes) - 1;
  // Both factors become [..., M, K, N].
  const Access left = repeated(widened(matmul.operands[0]), depth_dim + 1, matmul.sizes.back());
  const Access right =
      repeated(widened(matmul.operands[1]), depth_dim - 1, matmul.sizes[depth_dim - 1]);
  const NodeId terms = graph.add(Prim::Mul, wide, left.sizes, contiguous_strides(left.sizes),
                                 {left, right}, {}, matmul.origin);
  NodeId sum = graph.add(Prim::Sum, wide, inserted(matmul.sizes, depth_dim, 1),
                         inserted(matmul.strides, depth_dim, 1), {graph.result(terms)},
                         {Ints{depth_dim}}, matmul.origin);
  if (left.sizes[depth_dim] == 1) {
    sum = reduction_as_map(graph, Node(graph[sum]));
  }
  return wide == matmul.dtype
             ? sum
             : add_copy(graph, graph.result(sum), matmul.dtype, matmul.origin, graph[sum].strides)
                   .node;
}

bool is_cat_of_halves(const PrimGraph& graph, const Node& cat) {
  // Both halves are computed for each element, so they must be loads or one step from them.
  const auto is_simple = [&](const Access& part) {
    return graph[part.node].is_leaf() || graph[part.node].prim == Prim::Neg ||
           part.numel() < graph[part.node].numel();
  };
  constexpr std::int64_t kShortestHalf = 8;
  return cat.operands.size() == 2 && cat.operands[0].sizes == cat.operands[1].sizes &&
         !is_complex(cat.dtype) &&
         cat.attribute("dim").to<std::int64_t>() + 1 == std::ssize(cat.sizes) &&
         cat.sizes.back() >= 2 * kShortestHalf && std::ranges::all_of(cat.operands, is_simple);
}

NodeId cat_as_where(PrimGraph& graph, const Node& cat) {
  const std::int64_t dim = std::ssize(cat.sizes) - 1;
  const Access first = repeated(cat.operands[0], dim, 2);
  const NodeId half = graph.add(Prim::Iota, DType::Int64, {2}, {1}, {}, {2}, cat.origin);
  const Access is_second{add_copy(graph, graph.result(half), DType::Bool, cat.origin).node,
                         DType::Bool, first.sizes, inserted(Ints(cat.sizes.size(), 0), dim, 1)};
  return graph.add(Prim::Where, cat.dtype, first.sizes,
                   inserted(cat.strides, dim, cat.strides[dim] * first.sizes.back()),
                   {is_second, repeated(cat.operands[1], dim, 2), first}, {}, cat.origin);
}

}  // namespace primref::fusion
