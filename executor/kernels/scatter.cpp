#include <algorithm>

#include "core/element.hpp"
#include "executor/kernels/combine.hpp"
#include "executor/kernels/kernels.hpp"
#include "executor/parallel.hpp"

namespace primref::kernels {
namespace {

/// Stands for an index out of range among offsets.
constexpr std::int64_t kSkipped = -1;
/// The positions of a line whose offsets are worked out together.
constexpr std::int64_t kChunk = 512;

/// Joins `count` values into `target`. Strides and offsets count elements. With `is_uniform` there
/// is one offset for all.
using JoinFunction = void (*)(std::byte* target, std::int64_t target_stride,
                              const std::int64_t* offsets, bool is_uniform, const std::byte* values,
                              std::int64_t value_stride, std::int64_t count);

template <class T, Combine kCombine>
void join(std::byte* target, std::int64_t target_stride, const std::int64_t* offsets,
          bool is_uniform, const std::byte* values, std::int64_t value_stride, std::int64_t count) {
  using Wide =
      std::conditional_t<kCombine != Combine::Replace && hwy::IsSpecialFloat<T>(), float, T>;
  const auto update = [&](std::int64_t place, std::int64_t source) {
    const Wide old = convert_element<Wide>(load_element<T>(target + place * sizeof(T)));
    const Wide value = convert_element<Wide>(load_element<T>(values + source * sizeof(T)));
    store_element(target + place * sizeof(T), convert_element<T>(combined<kCombine>(old, value)));
  };
  if (is_uniform && target_stride == 1 && value_stride == 1) {
    const std::int64_t offset = *offsets;
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) {
      update(offset + i, i);
    }
    return;
  }
  for (std::int64_t i = 0; i < count; ++i) {
    if (const std::int64_t offset = offsets[is_uniform ? 0 : i]; offset != kSkipped) {
      update(offset + i * target_stride, i * value_stride);
    }
  }
}

class ScatterKernel final : public Kernel {
 public:
  explicit ScatterKernel(const Node& node)
      : target_(node.operands.front()),
        indices_(node.operands.begin() + 1, node.operands.end() - 1),
        values_(node.operands.back()) {
    // The target becomes an access of the values' shape, and the indexed dimensions go apart.
    const auto count = std::ssize(indices_);
    bounds_.assign(target_.sizes.begin(), target_.sizes.begin() + count);
    index_strides_.assign(target_.strides.begin(), target_.strides.begin() + count);
    Ints strides;
    for (std::int64_t dim = count; dim < target_.rank(); ++dim) {
      strides.push_back(target_.sizes[dim] == 1 ? 0 : target_.strides[dim]);
    }
    const bool shows_elements_twice = is_expanded(target_.layout());
    target_.strides = std::move(strides);
    if (values_.rank() == 0) {
      values_.sizes = values_.strides = target_.strides = {1};
      std::ranges::for_each(indices_, [](Access& index) { index.strides = {0}; });
    }
    // Threads can share the leading dimensions along which no two values meet.
    for (std::int64_t dim = 0; !shows_elements_twice && dim + 1 < values_.rank() &&
                               (target_.strides[dim] != 0 || values_.sizes[dim] == 1);
         ++dim) {
      independent_parts_ *= values_.sizes[dim];
    }
    is_uniform_ = std::ranges::all_of(
        indices_, [](const Access& index) { return index.strides.back() == 0; });
    join_ = with_element_type(target_.dtype, [&]<class T>(T) {
      return with_combine(combine_named(node.attribute("combine").string()),
                          []<class Chosen>(Chosen) -> JoinFunction {
                            if constexpr (kIsComplex<T>) {
                              return nullptr;
                            } else {
                              return join<T, Chosen::value>;
                            }
                          });
    });
  }

  void run(const Buffers& buffers) const override {
    const std::int64_t lines_per_part = values_.numel() / values_.sizes.back() / independent_parts_;
    parallel_for(
        independent_parts_, 2 * values_.numel(), [&](std::int64_t first, std::int64_t last) {
          Ints position(values_.rank(), 0);
          for (std::int64_t dim = values_.rank() - 1, rest = first * lines_per_part; dim-- > 0;
               rest /= values_.sizes[dim]) {
            position[dim] = rest % values_.sizes[dim];
          }
          for (std::int64_t line = first * lines_per_part; line < last * lines_per_part; ++line) {
            scatter_line(buffers, position);
            for (std::int64_t dim = values_.rank() - 1; dim-- > 0;) {
              if (++position[dim] < values_.sizes[dim]) {
                break;
              }
              position[dim] = 0;
            }
          }
        });
  }

 private:
  template <class T = std::byte>
  static T* element(const Buffers& buffers, const Access& access, const Ints& position) {
    std::int64_t offset = 0;
    for (std::size_t dim = 0; dim < position.size(); ++dim) {
      offset += position[dim] * access.strides[dim];
    }
    return reinterpret_cast<T*>(buffers.at(access) + offset * item_size(access.dtype));
  }

  void scatter_line(const Buffers& buffers, Ints& position) const {
    const std::int64_t length = values_.sizes.back();
    const std::int64_t chunk = is_uniform_ ? length : kChunk;
    std::array<std::int64_t, kChunk> offsets;
    for (position.back() = 0; position.back() < length; position.back() += chunk) {
      const std::int64_t count = std::min(chunk, length - position.back());
      const std::int64_t distinct = is_uniform_ ? 1 : count;
      std::fill_n(offsets.begin(), distinct, 0);
      for (std::size_t k = 0; k < indices_.size(); ++k) {
        const auto* index = element<const std::int64_t>(buffers, indices_[k], position);
        const std::int64_t step = indices_[k].strides.back();
        const std::int64_t bound = bounds_[k];
        const std::int64_t stride = index_strides_[k];
        for (std::int64_t i = 0; i < distinct; ++i) {
          const std::int64_t value = index[i * step];
          offsets[i] = offsets[i] == kSkipped || value < 0 || value >= bound
                           ? kSkipped
                           : offsets[i] + value * stride;
        }
      }
      if (!is_uniform_ || offsets.front() != kSkipped) {
        join_(element(buffers, target_, position), target_.strides.back(), offsets.data(),
              is_uniform_, element(buffers, values_, position), values_.strides.back(), count);
      }
    }
  }

  Access target_;
  std::vector<Access> indices_;
  Access values_;
  Ints bounds_;
  Ints index_strides_;
  std::int64_t independent_parts_ = 1;
  /// Whether the indices are the same all along a line.
  bool is_uniform_;
  JoinFunction join_;
};

}  // namespace

Step scatter_step(const PrimGraph& graph, NodeId id) {
  return step_for_node(graph, id, "scatter", std::make_unique<ScatterKernel>(graph[id]));
}

}  // namespace primref::kernels
