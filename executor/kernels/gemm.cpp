// Matrix products in the dtypes that oneDNN lacks: float64, int32 and int64.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "executor/kernels/gemm.cpp"
// clang-format off
#include "executor/fusion/vector/targets.hpp"
#include <hwy/foreach_target.h>
// clang-format on

#include <hwy/highway.h>

#include <algorithm>

#include "executor/kernels/kernels.hpp"
#include "executor/parallel.hpp"

HWY_BEFORE_NAMESPACE();
namespace primref::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// A block of the result stays in registers. The part of the right factor that it needs is copied
/// into a panel, which stays in the L1 cache while the rows go by.
template <class T>
class Gemm final : public Kernel {
 public:
  Gemm(Access left, Access right, Access result)
      : left_(std::move(left)), right_(std::move(right)), result_(std::move(result)) {}

  void run(const Buffers& buffers) const override {
    const std::int64_t panels = (result_.sizes[2] + kWidth - 1) / kWidth;
    const std::int64_t bands = (result_.sizes[1] + kBandRows - 1) / kBandRows;
    parallel_for(result_.sizes[0] * bands * panels, result_.numel() * left_.sizes[2] / kLanes,
                 [&](std::int64_t first, std::int64_t last) {
                   for (std::int64_t task = first; task < last; ++task) {
                     multiply_band(buffers, task / panels / bands,
                                   task / panels % bands * kBandRows, task % panels * kWidth);
                   }
                 });
  }

 private:
  using Tag = hn::ScalableTag<T>;
  static constexpr auto kLanes = static_cast<std::int64_t>(hn::MaxLanes(Tag()));
  static constexpr std::int64_t kRows = 6;
  static constexpr std::int64_t kVectors = HWY_REGISTERS >= 32 ? 4 : 2;
  static constexpr std::int64_t kWidth = kVectors * kLanes;
  static constexpr std::int64_t kDepth = 24576 / (kWidth * sizeof(T));
  static constexpr std::int64_t kBandRows = 32 * kRows;

  /// A batch of size 1 serves every position.
  static T* matrix(const Buffers& buffers, const Access& x, std::int64_t batch) {
    return buffers.at<T>(x) + batch % x.sizes[0] * x.strides[0];
  }

  void multiply_band(const Buffers& buffers, std::int64_t batch, std::int64_t first_row,
                     std::int64_t column) const {
    const std::int64_t end_row = std::min(first_row + kBandRows, result_.sizes[1]);
    const std::int64_t width = std::min(kWidth, result_.sizes[2] - column);
    T* panel = reinterpret_cast<T*>(thread_scratch(kDepth * kWidth * sizeof(T)));
    for (std::int64_t start = 0; start < left_.sizes[2]; start += kDepth) {
      const std::int64_t depth = std::min(kDepth, left_.sizes[2] - start);
      const T* source =
          matrix(buffers, right_, batch) + start * right_.strides[1] + column * right_.strides[2];
      for (std::int64_t k = 0; k < depth; ++k) {
        for (std::int64_t j = 0; j < kWidth; ++j) {
          panel[k * kWidth + j] =
              j < width ? source[k * right_.strides[1] + j * right_.strides[2]] : T{0};
        }
      }
      for (std::int64_t row = first_row; row < end_row; row += kRows) {
        multiply_block(
            matrix(buffers, left_, batch) + row * left_.strides[1] + start * left_.strides[2],
            panel, matrix(buffers, result_, batch) + row * result_.strides[1] + column,
            std::min(kRows, end_row - row), width, depth, start > 0);
      }
    }
  }

  void multiply_block(const T* left, const T* panel, T* result, std::int64_t rows,
                      std::int64_t width, std::int64_t depth, bool adds) const {
    const Tag d;
    hn::Vec<Tag> sums[kRows * kVectors];
    const T* starts[kRows];
#pragma GCC unroll 24
    for (std::int64_t i = 0; i < kRows * kVectors; ++i) {
      sums[i] = hn::Zero(d);
      starts[i / kVectors] = left + std::min(i / kVectors, rows - 1) *
                                        left_.strides[1];  // Spare rows repeat the last.
    }
    const std::int64_t step = left_.strides[2];
    for (std::int64_t k = 0; k < depth; ++k) {
#pragma GCC unroll 24
      for (std::int64_t i = 0; i < kRows * kVectors; ++i) {
        sums[i] = hn::MulAdd(hn::Set(d, starts[i / kVectors][k * step]),
                             hn::Load(d, panel + k * kWidth + i % kVectors * kLanes), sums[i]);
      }
    }
#pragma GCC unroll 24
    for (std::int64_t i = 0; i < kRows * kVectors; ++i) {
      const std::int64_t count = width - i % kVectors * kLanes;
      if (i / kVectors < rows && count > 0) {
        T* place = result + i / kVectors * result_.strides[1] + i % kVectors * kLanes;
        hn::StoreN(adds ? hn::Add(sums[i], hn::LoadN(d, place, count)) : sums[i], d, place, count);
      }
    }
  }

  Access left_;
  Access right_;
  Access result_;
};

}  // namespace

std::unique_ptr<const Kernel> make_gemm(const Access& left, const Access& right,
                                        const Access& result) {
  if (result.dtype == DType::Float64) {
    return std::make_unique<Gemm<double>>(left, right, result);
  }
  if (result.dtype == DType::Int64) {
    return std::make_unique<Gemm<std::int64_t>>(left, right, result);
  }
  return std::make_unique<Gemm<std::int32_t>>(left, right, result);
}

}  // namespace primref::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace primref::kernels {

HWY_EXPORT(make_gemm);

Step gemm_step(const PrimGraph& graph, NodeId id) {
  return step_for_node(graph, id, "gemm",
                       HWY_DYNAMIC_DISPATCH(make_gemm)(graph[id].operands[0], graph[id].operands[1],
                                                       graph.result(id)));
}

}  // namespace primref::kernels
#endif
