#include "primref/graph/shapes.hpp"

#include <algorithm>
#include <array>

#include "decomp/analysis/inference.hpp"

namespace primref {
namespace {

constexpr auto kDataDependent = std::to_array<std::string_view>({
    "nonzero",
});

constexpr auto kInexactOnSymbols = std::to_array<std::string_view>({
    "squeeze",
});

/// A name stands for all its overloads, and for the forms that are derived from it.
bool is_listed(std::span<const std::string_view> names, const Operator& op) {
  const std::string_view name = std::string_view(op.name()).substr(op.name().rfind(':') + 1);
  return std::ranges::count(names, name) +
                 std::ranges::count(names, name.substr(0, name.find('.'))) >
             0 ||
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
  return !has_data_dependent_shapes(op) && !is_listed(kInexactOnSymbols, op);
}

}  // namespace primref
