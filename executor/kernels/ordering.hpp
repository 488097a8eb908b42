// What the kernels for scans and sorts share.
#pragma once

#include "executor/kernels/kernels.hpp"

namespace primref::kernels {

/// The array as [outer, length, inner], with `length` along the dimension.
struct Lines {
  Access source;
  Access target;
  std::int64_t length;
  std::int64_t inner;
  std::int64_t outer;

  Lines(const PrimGraph& graph, NodeId id)
      : source(graph[id].operands.front()), target(graph.result(id)) {
    const auto dim = graph[id].attribute("dim").to<std::int64_t>();
    length = target.sizes[dim];
    inner = contiguous_strides(target.sizes)[dim];
    outer = target.numel() / length / inner;
  }
};

template <class Make>
std::unique_ptr<const Kernel> with_lanes(DType lanes, const Make& make) {
  if (is_floating(lanes)) {
    return lanes == DType::Float32 ? make(float{}) : make(double{});
  }
  return lanes == DType::Int32 ? make(std::int32_t{}) : make(std::int64_t{});
}

}  // namespace primref::kernels
