// The positions of the marks in a mask, on which `nonzero` and boolean indexing rest. As prims that
// is a running count and a scatter, which move several times the memory.

#include <algorithm>

#include "decomp/op_call.hpp"
#include "executor/kernels/kernels.hpp"
#include "primref/ops/basic.hpp"

namespace primref::kernels {
namespace {

/// The arguments of `nonzero_static`.
enum Position : std::uint8_t { kSelf, kSize, kFillValue };

class PositionsKernel final : public Kernel {
 public:
  PositionsKernel(Access mask, Access result, std::int64_t fill_value)
      : mask_(std::move(mask)), result_(std::move(result)), fill_value_(fill_value) {}

  void run(const Buffers& buffers) const override {
    const auto* marks = buffers.at<std::uint8_t>(mask_);
    const std::int64_t length = mask_.sizes.front();
    const std::int64_t stride = mask_.strides.front();
    auto* next = buffers.at<std::int64_t>(result_);
    std::int64_t* const end = next + result_.numel();
    // Each position is written, and stays if it is marked. A branch would often be mispredicted.
    for (std::int64_t i = 0; i < length && next != end; ++i) {
      *next = i;
      next += marks[i * stride] != 0 ? 1 : 0;
    }
    std::fill(next, end, fill_value_);
  }

 private:
  Access mask_;
  Access result_;
  std::int64_t fill_value_;
};

}  // namespace

bool is_nonzero_static(const Operator& op) { return op.name() == aten::nonzero_static.name; }

bool suits_positions_kernel(Arguments arguments, const Tensor& result) {
  const Tensor& self = arguments[kSelf].tensor();
  return self.dtype() == DType::Bool && self.rank() == 1 && self.numel() > 0 && result.numel() > 0;
}

Step positions_step(const PrimGraph& graph, NodeId id) {
  const Node& node = graph[id];
  return step_for_call(
      graph, id, "positions",
      std::make_unique<PositionsKernel>(node.operands.front(), graph.result(id + 1),
                                        node.call->arguments[kFillValue].to<std::int64_t>()));
}

}  // namespace primref::kernels
