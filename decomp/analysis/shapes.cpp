#include "primref/graph/shapes.hpp"

#include <algorithm>
#include <array>

#include "decomp/analysis/inference.hpp"

namespace primref {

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

bool has_complete_shapes(const Operator& op) { return op.pointwise; }

}  // namespace primref
