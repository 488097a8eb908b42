#include <algorithm>

#include "decomp/rewrite.hpp"
#include "executor/fusion/rewrites.hpp"
#include "executor/fusion/tile.hpp"
#include "executor/kernels/gemm.hpp"
#include "executor/onednn/bfloat16.hpp"
#include "executor/onednn/contractions.hpp"
#include "executor/onednn/primitive.hpp"

namespace primref::onednn {
namespace {

/// Below this many products, a fused loop is done before oneDNN has started.
constexpr std::int64_t kFewestProducts = 4096;

/// `x` as [batch, rows, columns], if its leading dimensions are evenly spaced.
std::optional<Access> with_one_batch_dim(const Access& x) {
  const Shape sizes = {x.numel() / x.sizes[x.rank() - 2] / x.sizes.back(), x.sizes[x.rank() - 2],
                       x.sizes.back()};
  const std::optional<Strides> strides = reshaped_strides(x.layout(), sizes);
  return strides
             ? std::optional(Access{x.node, x.dtype, to_ints(sizes), to_ints(*strides), x.offset})
             : std::nullopt;
}

/// Row-major or transposed matrices, one right after the other. oneDNN gives wrong values for some
/// other batches. A lone matrix may have gaps between its rows.
bool is_safe(const Access& x) {
  const std::int64_t rows = x.sizes[1];
  const std::int64_t columns = x.sizes[2];
  if (x.sizes[0] == 1) {
    return (x.strides[2] == 1 && x.strides[1] >= columns) ||
           (x.strides[1] == 1 && x.strides[2] >= rows);
  }
  return has_strides(x, {rows * columns, columns, 1}) || has_strides(x, {rows * columns, 1, rows});
}

/// A batch that repeats one matrix keeps size 1.
Access as_safe_batch(PrimGraph& graph, const Access& x, DType dtype, const std::string& origin) {
  std::optional<Access> batch = with_one_batch_dim(x);
  if (batch && batch->strides[0] == 0) {
    batch->sizes[0] = 1;
  }
  if (batch && batch->dtype == dtype && is_safe(*batch)) {
    return *batch;
  }
  // The copy keeps the inner dimension inside, so that it need not transpose.
  const Access& source = batch ? *batch : x;
  Ints order(source.rank());
  std::ranges::generate(order, [dim = 0]() mutable { return dim++; });
  if (source.strides[source.rank() - 2] == 1) {
    std::swap(order[order.size() - 2], order.back());
  }
  return with_one_batch_dim(add_copy(graph, source, dtype, origin,
                                     to_ints(strides_in_order(to_shape(source.sizes), order))))
      .value();
}

/// `x` in bfloat16, if that is what it is or was just widened from.
std::optional<Access> as_bfloat16(const PrimGraph& graph, const Access& x) {
  if (x.dtype == DType::BFloat16) {
    return x;
  }
  const std::optional<Access> source = still_before_conversion(graph, x);
  return source && source->dtype == DType::BFloat16 ? source : std::nullopt;
}

/// The frozen matrix `weights` as the panels that `kernels::gemm_step` takes.
std::shared_ptr<const void> as_panels(const PrimGraph& graph, const Access& weights,
                                      PackedWeights& packed) {
  static_assert(kernels::kFloat32PanelWidth == 16);
  Access transposed = weights;
  transposed.sizes = {weights.sizes[2], weights.sizes[1], 1};
  transposed.strides = {weights.strides[2], weights.strides[1], 1};
  const auto panels = packed.get(
      graph[weights.node].storage, transposed,
      {transposed.sizes, dnnl::memory::data_type::f32, dnnl::memory::format_tag::Abc16a});
  return {panels, panels->get_data_handle()};
}

}  // namespace

Access prepare_weights(PrimGraph& graph, const Access& weights, const std::string& origin,
                       const IsFrozen& is_frozen) {
  const Access source = before_conversion(graph, weights).value_or(weights);
  if (is_half(source.dtype) && is_frozen(graph[source.node])) {
    return source;
  }
  const bool suits =
      weights.dtype == DType::Float32 && is_non_overlapping_and_dense(weights.layout());
  return suits ? weights : add_copy(graph, weights, DType::Float32, origin);
}

NodeId prepare_matmul(PrimGraph& graph, Node matmul, const IsFrozen& is_frozen) {
  const std::int64_t rows = matmul.sizes[matmul.sizes.size() - 2];
  const std::int64_t columns = matmul.sizes.back();
  const std::int64_t depth = matmul.operands.front().sizes.back();
  // With a vector, memory is the limit, and a fused loop reads it as fast without packing.
  if (std::min({rows, columns, depth}) == 1 || matmul.numel() * depth < kFewestProducts) {
    return fusion::matmul_as_sum(graph, matmul);
  }
  const DType sums = fusion::lane_dtype(matmul.dtype);
  DType factors = sums;
  if (const auto a = as_bfloat16(graph, matmul.operands[0]),
      b = as_bfloat16(graph, matmul.operands[1]);
      a && b && sums == DType::Float32 && multiplies_bfloat16()) {
    factors = DType::BFloat16;
    matmul.operands = {*a, *b};
  }
  Access left = as_safe_batch(graph, matmul.operands[0], factors, matmul.origin);
  const Access weights = before_conversion(graph, matmul.operands[1]).value_or(matmul.operands[1]);
  const bool packs_halves = factors == DType::Float32 && weights.rank() == 2 &&
                            is_half(weights.dtype) && is_frozen(graph[weights.node]);
  const Access right = packs_halves
                           ? with_one_batch_dim(weights).value()
                           : as_safe_batch(graph, matmul.operands[1], factors, matmul.origin);

  Ints sizes = {matmul.numel() / rows / columns, rows, columns};
  if (std::max(left.sizes[0], right.sizes[0]) <
      sizes[0]) {  // Both repeat, which oneDNN cannot be told.
    left.sizes[0] = sizes[0];
    left.strides[0] = 0;
    left = add_copy(graph, left, factors, matmul.origin);
  }
  if (right.sizes[0] == 1 && has_strides(left, contiguous_strides(left.sizes))) {
    sizes = {1, sizes[0] * rows, columns};
    left.sizes = {1, sizes[1], depth};
    left.strides = contiguous_strides(left.sizes);
  }
  const NodeId product = graph.add(Prim::Matmul, sums, sizes, contiguous_strides(sizes),
                                   {left, right}, {}, matmul.origin);
  const Access result{product, sums, matmul.sizes, matmul.strides};
  return matmul.dtype == sums ? product : add_copy(graph, result, matmul.dtype, matmul.origin).node;
}

Step matmul_step(const PrimGraph& graph, NodeId id, const IsFrozen& is_frozen,
                 PackedWeights& packed) {
  Operands operands{graph[id].operands[0], graph[id].operands[1], graph.result(id)};
  const Node& weights = graph[operands.weights.node];
  const bool packs = operands.target.sizes[0] == 1 && is_frozen(weights);
  if (operands.target.dtype != DType::Float32) {
    return kernels::gemm_step(graph, id);
  }
  if (operands.source.dtype == DType::Float32 && kernels::gemm_leads_in_float32()) {
    return kernels::gemm_step(graph, id,
                              packs ? as_panels(graph, operands.weights, packed) : nullptr);
  }
  if (operands.target.sizes[0] == 1) {
    for (Access* matrix : {&operands.source, &operands.weights, &operands.target}) {
      matrix->sizes.erase(matrix->sizes.begin());
      matrix->strides.erase(matrix->strides.begin());
    }
  }
  const auto layout = [](const Access& x) { return describe(x.sizes, x.strides, x.dtype); };
  const dnnl::matmul::primitive_desc description(
      engine(), layout(operands.source),
      packs ? any_layout(operands.weights.sizes, operands.source.dtype) : layout(operands.weights),
      layout(operands.target), attributes());
  if (packs) {
    operands.packed = packed.get(weights.storage, operands.weights, description.weights_desc());
  }
  Step step = primitive_step(id, "onednn matmul", description, std::move(operands));
  return graph[id].operands[0].dtype == DType::BFloat16
             ? guard_bfloat16(graph, id, packs, std::move(step))
             : std::move(step);
}

}  // namespace primref::onednn
