#include "executor/backend.hpp"

namespace primref {

Step step_for_node(const PrimGraph& graph, NodeId id, std::string kernel_name,
                   std::unique_ptr<const Kernel> kernel) {
  Step step{std::move(kernel), std::move(kernel_name), {id}, {id}};
  for (const Access& operand : graph[id].operands) {
    step.buffers.push_back(operand.node);
  }
  return step;
}

Step step_for_call(const PrimGraph& graph, NodeId id, std::string kernel_name,
                   std::unique_ptr<const Kernel> kernel) {
  Step step = step_for_node(graph, id, std::move(kernel_name), std::move(kernel));
  step.nodes.push_back(id + 1);
  step.buffers.push_back(id + 1);
  return step;
}

bool needs_kernel(const Node& node) {
  return !node.is_leaf() && node.prim != Prim::Result && !node.is_in(PrimGroup::Executor);
}

}  // namespace primref
