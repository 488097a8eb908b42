#include "executor/onednn/bfloat16.hpp"

#include <algorithm>

#include "executor/onednn/primitive.hpp"
#include "io/file.hpp"

namespace primref::onednn {
namespace {

constexpr int kFractionBits = 7;
constexpr int kBias = 127;

/// The smallest biased exponent of any nonzero value from the first element of `x` to its last.
int smallest_exponent(const std::byte* first, const Access& x) {
  const auto* bits = reinterpret_cast<const std::uint16_t*>(first);
  const std::int64_t count = x.layout().extent().value() - x.offset;
  std::int16_t smallest = 0x7FFE;
#pragma omp simd reduction(min : smallest)
  for (std::int64_t i = 0; i < count; ++i) {
    // One less than the magnitude, so that a zero wraps around to the largest.
    smallest = std::min(smallest, static_cast<std::int16_t>((bits[i] - 1) & 0x7FFF));
  }
  return (smallest + 1) >> kFractionBits;
}

class GuardedProduct final : public Kernel {
 public:
  GuardedProduct(const PrimGraph& graph, NodeId id, bool has_frozen_weights,
                 std::unique_ptr<const Kernel> fast)
      : left_(graph[id].operands[0]),
        right_(graph[id].operands[1]),
        result_(graph.result(id)),
        fast_(std::move(fast)) {
    if (has_frozen_weights) {
      right_exponent_ = smallest_exponent(
          graph[right_.node].storage->data() + right_.offset * item_size(right_.dtype), right_);
      io::release_pages(*graph[right_.node].storage);
    }
  }

  void run(const Buffers& buffers) const override {
    const int left = smallest_exponent(buffers.at(left_), left_);
    const int right =
        right_exponent_ ? *right_exponent_ : smallest_exponent(buffers.at(right_), right_);
    // Every product, and so every sum, is then a multiple of the smallest normal number.
    if (left > 0 && right > 0 && left + right - kBias - 2 * kFractionBits >= 1) {
      fast_->run(buffers);
    } else {
      multiply_in_float32(buffers);
    }
  }

 private:
  void multiply_in_float32(const Buffers& buffers) const {
    const std::vector<float> a = widened(buffers.at(left_), left_);
    const std::vector<float> b = widened(buffers.at(right_), right_);
    const std::int64_t rows = result_.sizes[1];
    const std::int64_t columns = result_.sizes[2];
    const std::int64_t depth = left_.sizes[2];
    for (std::int64_t i = 0; i < result_.sizes[0]; ++i) {
      const dnnl::status status =
          dnnl::sgemm('N', 'N', rows, columns, depth, 1, &a[i % left_.sizes[0] * rows * depth],
                      depth, &b[i % right_.sizes[0] * depth * columns], columns, 0,
                      buffers.at<float>(result_) + i * rows * columns, columns);
      check(status == dnnl::status::success, "oneDNN could not multiply {} by {}", left_.sizes,
            right_.sizes);
    }
  }

  Access left_;
  Access right_;
  Access result_;
  std::unique_ptr<const Kernel> fast_;
  std::optional<int> right_exponent_;
};

}  // namespace

bool multiplies_bfloat16() {
  // An instruction set's code has the bits of all that it includes.
  constexpr auto kWanted = static_cast<unsigned>(dnnl::cpu_isa::avx512_core_bf16);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & kWanted) == kWanted;
}

Step guard_bfloat16(const PrimGraph& graph, NodeId matmul, bool has_frozen_weights, Step fast) {
  fast.kernel =
      std::make_unique<GuardedProduct>(graph, matmul, has_frozen_weights, std::move(fast.kernel));
  fast.buffers.push_back(graph[matmul].operands[1].node);
  return fast;
}

}  // namespace primref::onednn
