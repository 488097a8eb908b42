#include "executor/onednn/backend.hpp"

#include "executor/interpreter/interpreter.hpp"

namespace primref {
namespace {

class OneDnnBackend final : public Backend {
 public:
  std::string_view name() const override { return "onednn"; }

  std::vector<Step> lower(PrimGraph& graph) const override {
    std::vector<Step> steps;
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (needs_kernel(graph[id])) {
        steps.push_back(fallback_step(graph, id));
      }
    }
    return steps;
  }
};

}  // namespace

std::unique_ptr<Backend> make_onednn_backend() { return std::make_unique<OneDnnBackend>(); }

}  // namespace primref
