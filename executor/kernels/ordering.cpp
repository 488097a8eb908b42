#include "decomp/rewrite.hpp"
#include "executor/fusion/tile.hpp"
#include "executor/kernels/kernels.hpp"

namespace primref::kernels {

NodeId prepare_ordering(PrimGraph& graph, Node node) {
  Access& source = node.operands.front();
  const DType dtype = node.dtype;
  // A sum of bools must not wrap around to 0.
  const DType lanes = node.prim == Prim::Scan && dtype == DType::Bool
                          ? DType::Int64
                          : fusion::lane_dtype(source.dtype);
  // A running count reads its marks as they are, which is an eighth of the memory.
  const std::optional<Access> marks = still_before_conversion(graph, source);
  const bool counts = node.prim == Prim::Scan && dtype == DType::Int64 && marks &&
                      marks->dtype == DType::Bool &&
                      combine_named(node.attribute("combine").string()) == Combine::Sum;
  source = counts ? *marks : source;
  const DType read_as = counts ? DType::Bool : lanes;
  if (source.dtype != read_as || !has_strides(source, contiguous_strides(source.sizes))) {
    source = add_copy(graph, source, read_as, node.origin);
  }
  if (node.prim == Prim::Argsort || lanes == dtype) {
    return graph.add(std::move(node));
  }
  const NodeId wide = graph.add(Prim::Scan, lanes, node.sizes, node.strides, node.operands,
                                node.attributes, node.origin);
  return add_copy(graph, graph.result(wide), dtype, node.origin).node;
}

}  // namespace primref::kernels
