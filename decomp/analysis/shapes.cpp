#include "primref/graph/shapes.hpp"

#include <algorithm>
#include <array>

#include "decomp/analysis/inference.hpp"

namespace primref {
namespace {

/// The last three give a result whose size depends on strides, as eager's does.
constexpr auto kDataDependent =
    std::to_array<std::string_view>({"_ctc_loss.Tensor",
                                     "_ctc_loss_backward.Tensor",
                                     "_pack_padded_sequence",
                                     "_pack_padded_sequence_backward",
                                     "_pad_packed_sequence",
                                     "_unique",
                                     "_unique2",
                                     "argwhere",
                                     "bincount",
                                     "ctc_loss.Tensor",
                                     "gru.data",
                                     "lstm.data",
                                     "masked_select",
                                     "nonzero",
                                     "nonzero_numpy",
                                     "one_hot",
                                     "repeat_interleave.Tensor",
                                     "repeat_interleave.self_Tensor",
                                     "rnn_relu.data",
                                     "rnn_tanh.data",
                                     "tensor_split.tensor_indices_or_sections",
                                     "unique_consecutive",
                                     "unique_dim",
                                     "unique_dim_consecutive",
                                     "where.default",
                                     "_embedding_bag",
                                     "_embedding_bag_forward_only",
                                     "embedding_bag"});

/// The rank or the number of the results depends on a size.
constexpr auto kResultsBySize = std::to_array<std::string_view>(
    {"chunk", "corrcoef", "cov", "histogramdd.int_bins", "split.Tensor", "squeeze", "unbind",
     "unsafe_chunk", "unsafe_split"});

/// The ref takes a number of steps that depends on a size.
constexpr auto kStepsBySize =
    std::to_array<std::string_view>({"_ctc_loss", "_ctc_loss_backward", "_logcumsumexp", "ctc_loss",
                                     "gru", "linalg_householder_product", "logcumsumexp", "lstm",
                                     "lu_unpack", "orgqr", "ormqr", "rnn_relu", "rnn_tanh"});

/// A name stands for all its overloads, and for the forms that are derived from it.
bool is_listed(std::span<const std::string_view> names, const Operator& op) {
  const Schema& schema = op.schema();
  const std::string name = schema.name.substr(schema.name.rfind(':') + 1);
  const std::string overload = name + "." + (schema.overload.empty() ? "default" : schema.overload);
  return std::ranges::count(names, name) + std::ranges::count(names, overload) > 0 ||
         (op.functional != nullptr && is_listed(names, *op.functional));
}

}  // namespace

ShapeAnalyzer::ShapeAnalyzer() : cache_(std::make_unique<InferenceCache>()) {}

ShapeAnalyzer::~ShapeAnalyzer() = default;

std::vector<Assumption> ShapeAnalyzer::infer(Graph& graph) {
  Inference inference(graph, *cache_);
  for (Graph::Node& node : graph.nodes) {
    inference.step(node);
  }
  return inference.finish();
}

std::vector<Assumption> infer_shapes(Graph& graph) { return ShapeAnalyzer().infer(graph); }

bool has_data_dependent_shapes(const Operator& op) { return is_listed(kDataDependent, op); }

bool has_complete_shapes(const Operator& op) {
  return !has_data_dependent_shapes(op) && !is_listed(kResultsBySize, op) &&
         !is_listed(kStepsBySize, op);
}

}  // namespace primref
