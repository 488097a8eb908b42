// Direct convolution, for what oneDNN lacks or is slow at. Vectors run along the rows of an image.
//
// As a rule each weight adds a multiple of an input image to a result image. In a gradient by the
// weights the kernel is larger than the result, and then each result is one long dot product.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "executor/kernels/convolution.cpp"
// clang-format off
#include "executor/fusion/vector/targets.hpp"
#include <hwy/foreach_target.h>
// clang-format on

#include <hwy/highway.h>

#include <algorithm>
#include <array>

#include "decomp/rewrite.hpp"
#include "executor/kernels/combine.hpp"
#include "executor/kernels/kernels.hpp"
#include "executor/kernels/spans.hpp"
#include "executor/parallel.hpp"

HWY_BEFORE_NAMESPACE();
namespace primref::kernels::HWY_NAMESPACE {
namespace {

template <class T>
T add_product(T sum, T a, T b) {
  return combined<Combine::Sum>(sum, combined<Combine::Prod>(a, b));
}

/// Makes the common steps constants, for which the compiler writes vector code.
template <class Visit>
HWY_INLINE void with_step(std::int64_t step, const Visit& visit) {
  switch (step) {
    case 1:
      return visit(std::integral_constant<std::int64_t, 1>());
    case 2:
      return visit(std::integral_constant<std::int64_t, 2>());
    default:
      return visit(step);
  }
}

template <class T>
void add_multiple(T* target, const T* source, T weight, Box box) {
  const Span columns = box.back();
  with_step(columns.source_step, [&](auto step) HWY_ATTR {
    for_each_row(box, [&](std::int64_t from, std::int64_t to) HWY_ATTR {
      const T* in = source + from;
      T* out = target + to;
      if (columns.partner_step == 1) {
#pragma omp simd
        for (std::int64_t i = 0; i < columns.count; ++i) {
          out[i] = add_product(out[i], in[i * step], weight);
        }
      } else {
        for (std::int64_t i = 0; i < columns.count; ++i) {
          T& sum = out[i * columns.partner_step];
          sum = add_product(sum, in[i * step], weight);
        }
      }
    });
  });
}

/// Floating sums are carried from row to row in float64, and integers wrap around.
template <class T>
using Total = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;

template <class T>
Total<T> dot_product(const T* weights, const T* source, Box box) {
  using Term = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  const Span columns = box.back();
  Total<T> total = 0;
  with_step(columns.source_step, [&](auto step) HWY_ATTR {
    for_each_row(box, [&](std::int64_t from, std::int64_t to) HWY_ATTR {
      Term sum = 0;
#pragma omp simd reduction(+ : sum)
      for (std::int64_t i = 0; i < columns.count; ++i) {
        sum += static_cast<Term>(source[from + i * step]) * static_cast<Term>(weights[to + i]);
      }
      total += sum;
    });
  });
  return total;
}

template <class T>
class ConvolutionKernel final : public Kernel {
 public:
  ConvolutionKernel(const Node& node, Access result)
      : x_(node.operands[0]),
        weight_(node.operands[1]),
        result_(std::move(result)),
        inputs_(x_.sizes[1] / node.attribute("groups").to<std::int64_t>()),
        outputs_(result_.sizes[1] / node.attribute("groups").to<std::int64_t>()),
        transposed_(node.attribute("transposed").to<bool>()),
        sums_long_kernel_(has_long_kernel(node)),
        spans_(node) {}

  void run(const Buffers& buffers) const override {
    const std::int64_t channels = result_.sizes[1];
    const std::int64_t parts = sums_long_kernel_ ? 1 : spans_.slab_count();
    parallel_for(result_.sizes[0] * parts * channels,
                 result_.numel() * (weight_.numel() / channels),
                 [&](std::int64_t first, std::int64_t last) {
                   for (std::int64_t task = first; task < last; ++task) {
                     const Image image{buffers, task / channels / parts, task % channels};
                     if (sums_long_kernel_) {
                       sum_windows(image);
                     } else {
                       add_taps(image, task / channels % parts);
                     }
                   }
                 });
  }

 private:
  /// One image of the result.
  struct Image {
    const Buffers& buffers;
    std::int64_t sample;
    std::int64_t output;
  };

  T* target_of(const Image& image) const {
    return image.buffers.template at<T>(result_) + image.sample * result_.strides[0] +
           image.output * result_.strides[1];
  }

  /// Calls `visit(source, kernel)` for each input image that `image` depends on.
  template <class Visit>
  void for_each_input(const Image& image, const Visit& visit) const {
    for (std::int64_t i = 0; i < inputs_; ++i) {
      const std::int64_t input = image.output / outputs_ * inputs_ + i;
      visit(image.buffers.template at<T>(x_) + image.sample * x_.strides[0] + input * x_.strides[1],
            image.buffers.template at<T>(weight_) +
                (transposed_ ? input : image.output) * weight_.strides[0] +
                (transposed_ ? image.output % outputs_ : i) * weight_.strides[1]);
    }
  }

  void add_taps(const Image& image, std::int64_t slab) const {
    T* target = target_of(image);
    std::fill(target + spans_.slab_start(slab), target + spans_.slab_start(slab + 1), 0);
    for_each_input(image, [&](const T* source, const T* weight) {
      spans_.for_each_box(slab,
                          [&](const Box& box) { add_multiple(target, source, *weight++, box); });
    });
  }

  void sum_windows(const Image& image) const {
    std::vector<Total<T>> totals(area_of(result_.sizes));
    for_each_input(image, [&](const T* source, const T* weights) {
      for (std::int64_t slab = 0; slab < spans_.slab_count(); ++slab) {
        auto total = totals.begin();
        spans_.for_each_box(slab,
                            [&](const Box& box) { *total++ += dot_product(weights, source, box); });
      }
    });
    std::ranges::transform(totals, target_of(image),
                           [](Total<T> total) { return static_cast<T>(total); });
  }

  Access x_;
  Access weight_;
  Access result_;
  /// The channels of one group.
  std::int64_t inputs_;
  std::int64_t outputs_;
  bool transposed_;
  bool sums_long_kernel_;
  Spans spans_;
};

}  // namespace

std::unique_ptr<const Kernel> make_convolution(const Node& node, const Access& result) {
  if (node.dtype == DType::Float32) {
    return std::make_unique<ConvolutionKernel<float>>(node, result);
  }
  if (node.dtype == DType::Float64) {
    return std::make_unique<ConvolutionKernel<double>>(node, result);
  }
  return std::make_unique<ConvolutionKernel<std::int64_t>>(node, result);
}

}  // namespace primref::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace primref::kernels {
namespace {

constexpr std::int64_t kFewChannelPairs = 32;

/// Whether each image of `x` is row-major by itself, wherever the images lie.
bool has_dense_images(Access x) {
  x.sizes[0] = x.sizes[1] = 1;
  return has_strides(x, contiguous_strides(x.sizes));
}

}  // namespace

HWY_EXPORT(make_convolution);

bool has_few_channels(std::int64_t outputs, std::int64_t inputs_per_group, std::int64_t groups) {
  return outputs * inputs_per_group <= kFewChannelPairs && outputs <= 4 * groups && groups < 8;
}

bool suits_direct_convolution(const Node& node) {
  if (compute_dtype(node.dtype) != DType::Float32) {
    return true;
  }
  const Ints& weight = node.operands[1].sizes;
  if (node.attribute("transposed").to<bool>()) {  // oneDNN's transposed kernels waste most.
    return weight[0] * weight[1] <= kFewChannelPairs;
  }
  // In a gradient by the weights, the batch stands for the input channels.
  return has_few_channels(weight[0], has_long_kernel(node) ? node.sizes[0] : weight[1],
                          node.attribute("groups").to<std::int64_t>());
}

NodeId prepare_direct_convolution(PrimGraph& graph, const Node& node) {
  const DType wide = is_exact(node.dtype) ? DType::Int64 : compute_dtype(node.dtype);
  std::vector<Access> operands = node.operands;
  const auto has_dense_rows = [](const Access& x) { return x.strides.back() == 1; };
  if (operands[0].dtype != wide || !has_dense_rows(operands[0])) {
    operands[0] = add_copy(graph, operands[0], wide, node.origin);
  }
  if (operands[1].dtype != wide || !has_dense_images(operands[1])) {
    operands[1] = add_copy(graph, operands[1], wide, node.origin);
  }
  const NodeId sums = graph.add(Prim::Convolution, wide, node.sizes, contiguous_strides(node.sizes),
                                std::move(operands), node.attributes, node.origin);
  return add_copy(graph, graph.result(sums), node.dtype, node.origin, node.strides).node;
}

Step direct_convolution_step(const PrimGraph& graph, NodeId id) {
  return step_for_node(graph, id, "convolution",
                       HWY_DYNAMIC_DISPATCH(make_convolution)(graph[id], graph.result(id)));
}

}  // namespace primref::kernels
#endif
