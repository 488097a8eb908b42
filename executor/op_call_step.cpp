#include "executor/op_call_step.hpp"

#include "decomp/op_call.hpp"
#include "primref/core/context.hpp"
#include "primref/prims.hpp"

namespace primref {
namespace {

Tensor tensor_at(const Buffers& buffers, const Access& access) {
  return Tensor::wrap(buffers.at(access), access.dtype, to_shape(access.sizes),
                      to_shape(access.strides));
}

class OpCallKernel final : public Kernel {
 public:
  OpCallKernel(const Node& node, std::vector<Access> results)
      : call_(node.call), operands_(node.operands), results_(std::move(results)) {}

  void run(const Buffers& buffers) const override {
    // A plan may run in the midst of a trace, and the kernel's own op calls are no part of that.
    const ContextScope scope(default_context());
    try {
      store(call_->kernel(arguments(buffers)), buffers);
    } catch (const Error& error) {
      throw error.within(call_->op->name());
    }
  }

 private:
  /// Where result number `index` goes. One that nothing reads has no buffer in the plan.
  Tensor result_at(std::size_t index, const Buffers& buffers) const {
    const Tensor& like = call_->results[index];
    return results_[index].node != kNoNode ? tensor_at(buffers, results_[index])
                                           : Tensor::allocate(like.dtype(), like.layout());
  }

  Values arguments(const Buffers& buffers) const {
    auto operand = operands_.begin();
    std::size_t next_written = call_->new_count;
    Values values;
    for (std::size_t i = 0; i < call_->arguments.size(); ++i) {
      values.push_back(map_tensors(call_->arguments[i], [&](const Tensor& like) {
        const Tensor x = like.numel() > 0 ? tensor_at(buffers, *operand++)
                                          : Tensor::allocate(like.dtype(), like.layout());
        return call_->op->schema().arguments[i].is_written()
                   ? prims::copy_to(result_at(next_written++, buffers), x)
                   : x;
      }));
    }
    return values;
  }

  void store(const Value& result, const Buffers& buffers) const {
    const Tensors given = new_tensors(call_->op->schema(), result);
    check(given.size() == call_->new_count, "the kernel gave {} tensors, but its shape rule {}",
          given.size(), call_->new_count);
    for (std::size_t i = 0; i < given.size(); ++i) {
      const Tensor& expected = call_->results[i];
      check(given[i].dtype() == expected.dtype() && known_equal(given[i].sizes(), expected.sizes()),
            "the kernel gave {}, but its shape rule {}", given[i], expected);
      if (results_[i].node != kNoNode) {
        prims::copy_to(result_at(i, buffers), given[i]);
      }
    }
  }

  std::shared_ptr<const OpCall> call_;
  std::vector<Access> operands_;
  std::vector<Access> results_;
};

}  // namespace

Step op_call_step(const PrimGraph& graph, NodeId id) {
  std::vector<Access> results(graph[id].call->results.size());
  NodeId end = id + 1;
  for (; end < graph.size() && graph[end].prim == Prim::Result; ++end) {
    results[graph[end].input_index] = graph.result(end);
  }
  Step step = step_for_node(graph, id, "kernel " + graph[id].call->op->name(),
                            std::make_unique<OpCallKernel>(graph[id], std::move(results)));
  for (NodeId result = id + 1; result < end; ++result) {
    step.nodes.push_back(result);
    step.buffers.push_back(result);
  }
  return step;
}

}  // namespace primref
