// Direct convolution, for what oneDNN lacks or is slow at. Each weight adds a multiple of an input
// image to a result image, row by row.

#include <algorithm>
#include <array>

#include "decomp/rewrite.hpp"
#include "executor/kernels/combine.hpp"
#include "executor/kernels/kernels.hpp"
#include "executor/parallel.hpp"

namespace primref::kernels {
namespace {

/// The positions along one spatial dimension that one tap joins, as offsets in elements.
struct Span {
  std::int64_t count = 1;
  std::int64_t source = 0;
  std::int64_t source_step = 0;
  std::int64_t target = 0;
  std::int64_t target_step = 0;
};

/// A span for each tap of spatial dimension `d`. Taps that only reach padding have no positions.
std::vector<Span> spans_of_taps(const Node& node, std::size_t d) {
  const Access& x = node.operands[0];
  const bool transposed = node.attribute("transposed").to<bool>();
  const std::int64_t stride = node.attribute("stride").to<Ints>()[d];
  const std::int64_t padding = node.attribute("padding").to<Ints>()[d];
  const std::int64_t dilation = node.attribute("dilation").to<Ints>()[d];
  const std::int64_t windows = (transposed ? x.sizes : node.sizes)[d + 2];
  const std::int64_t size = (transposed ? node.sizes : x.sizes)[d + 2];
  std::vector<Span> spans;
  for (std::int64_t tap = 0; tap < node.operands[1].sizes[d + 2]; ++tap) {
    const std::int64_t shift = tap * dilation - padding;
    const auto first_window_from = [&](std::int64_t position) {
      return std::clamp<std::int64_t>((position - shift + stride - 1) / stride, 0, windows);
    };
    const std::int64_t first = first_window_from(0);
    Span span{first_window_from(size) - first, first * stride + shift, stride, first, 1};
    if (transposed) {
      std::swap(span.source, span.target);
      std::swap(span.source_step, span.target_step);
    }
    spans.push_back({span.count, span.source * x.strides[d + 2],
                     span.source_step * x.strides[d + 2], span.target * node.strides[d + 2],
                     span.target_step * node.strides[d + 2]});
  }
  return spans;
}

template <class T>
class ConvolutionKernel final : public Kernel {
 public:
  ConvolutionKernel(const Node& node, Access result)
      : x_(node.operands[0]),
        weight_(node.operands[1]),
        result_(std::move(result)),
        groups_(node.attribute("groups").to<std::int64_t>()),
        transposed_(node.attribute("transposed").to<bool>()) {
    const std::size_t missing = spans_.size() + 2 - x_.rank();
    for (std::size_t d = 0; d < spans_.size(); ++d) {
      spans_[d] = d < missing ? std::vector<Span>(1) : spans_of_taps(node, d - missing);
    }
  }

  void run(const Buffers& buffers) const override {
    const std::int64_t channels = result_.sizes[1];
    parallel_for(result_.sizes[0] * channels, result_.numel() * (weight_.numel() / channels),
                 [&](std::int64_t first, std::int64_t last) {
                   for (std::int64_t image = first; image < last; ++image) {
                     compute_image(buffers, image / channels, image % channels);
                   }
                 });
  }

 private:
  void compute_image(const Buffers& buffers, std::int64_t sample, std::int64_t output) const {
    const std::int64_t inputs = x_.sizes[1] / groups_;
    const std::int64_t outputs = result_.sizes[1] / groups_;
    const std::int64_t taps = weight_.numel() / weight_.sizes[0] / weight_.sizes[1];
    const std::int64_t area = result_.numel() / result_.sizes[0] / result_.sizes[1];
    T* target = buffers.at<T>(result_) + (sample * result_.sizes[1] + output) * area;
    std::fill_n(target, area, 0);
    for (std::int64_t i = 0; i < inputs; ++i) {
      const std::int64_t input = output / outputs * inputs + i;
      const T* source = buffers.at<T>(x_) + sample * x_.strides[0] + input * x_.strides[1];
      const T* weight =
          buffers.at<T>(weight_) +
          taps * (transposed_ ? input * outputs + output % outputs : output * inputs + i);
      for (const Span& planes : spans_[0]) {
        for (const Span& rows : spans_[1]) {
          for (const Span& columns : spans_[2]) {
            add_multiple(target, source, *weight++, planes, rows, columns);
          }
        }
      }
    }
  }

  static void add_multiple(T* target, const T* source, T weight, Span planes, Span rows,
                           Span columns) {
    const auto add = [weight](T& sum, T value) {
      sum = combined<Combine::Sum>(sum, combined<Combine::Prod>(value, weight));
    };
    for (std::int64_t plane = 0; columns.count > 0 && plane < planes.count; ++plane) {
      for (std::int64_t row = 0; row < rows.count; ++row) {
        const T* in = source + planes.source + plane * planes.source_step + rows.source +
                      row * rows.source_step + columns.source;
        T* out = target + planes.target + plane * planes.target_step + rows.target +
                 row * rows.target_step + columns.target;
        if (columns.source_step == 1 && columns.target_step == 1) {
#pragma omp simd
          for (std::int64_t i = 0; i < columns.count; ++i) {
            add(out[i], in[i]);
          }
        } else {
          for (std::int64_t i = 0; i < columns.count; ++i) {
            add(out[i * columns.target_step], in[i * columns.source_step]);
          }
        }
      }
    }
  }

  Access x_;
  Access weight_;
  Access result_;
  std::int64_t groups_;
  bool transposed_;
  std::array<std::vector<Span>, 3> spans_;
};

}  // namespace

bool suits_direct_convolution(const Node& node) {
  // oneDNN's vectors run along the channels, and its transposed kernels waste most on a few.
  constexpr std::int64_t kFewChannelPairs = 32;
  const Ints& weight = node.operands[1].sizes;
  return compute_dtype(node.dtype) != DType::Float32 ||
         (node.attribute("transposed").to<bool>() && weight[0] * weight[1] <= kFewChannelPairs);
}

NodeId prepare_direct_convolution(PrimGraph& graph, const Node& node) {
  const DType wide = is_exact(node.dtype) ? DType::Int64 : compute_dtype(node.dtype);
  std::vector<Access> operands = node.operands;
  for (Access& operand : operands) {
    if (operand.dtype != wide || !has_strides(operand, contiguous_strides(operand.sizes))) {
      operand = add_copy(graph, operand, wide, node.origin);
    }
  }
  const NodeId sums = graph.add(Prim::Convolution, wide, node.sizes, contiguous_strides(node.sizes),
                                std::move(operands), node.attributes, node.origin);
  return add_copy(graph, graph.result(sums), node.dtype, node.origin, node.strides).node;
}

Step direct_convolution_step(const PrimGraph& graph, NodeId id) {
  const auto step = [&]<class T>(T) {
    return step_for_node(graph, id, "convolution",
                         std::make_unique<ConvolutionKernel<T>>(graph[id], graph.result(id)));
  };
  if (is_exact(graph[id].dtype)) {
    return step(std::int64_t{});
  }
  return graph[id].dtype == DType::Float32 ? step(float{}) : step(double{});
}

}  // namespace primref::kernels
