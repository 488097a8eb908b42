// Scans and sorts along one dimension of a contiguous array.

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "decomp/rewrite.hpp"
#include "executor/fusion/tile.hpp"
#include "executor/kernels/combine.hpp"
#include "executor/kernels/kernels.hpp"
#include "executor/parallel.hpp"

namespace primref::kernels {
namespace {

/// The array as [outer, length, inner], with `length` along the dimension.
struct Lines {
  Access source;
  Access target;
  std::int64_t length;
  std::int64_t inner;
  std::int64_t outer;

  Lines(const PrimGraph& graph, NodeId id)
      : source(graph[id].operands.front()), target(graph.result(id)) {
    const auto dim = graph[id].attribute("dim").to<std::int64_t>();
    length = target.sizes[dim];
    inner = contiguous_strides(target.sizes)[dim];
    outer = target.numel() / length / inner;
  }
};

template <class T, Combine kCombine>
class ScanKernel final : public Kernel {
 public:
  explicit ScanKernel(Lines lines) : lines_(std::move(lines)) {}

  void run(const Buffers& buffers) const override {
    const std::int64_t blocks = (lines_.inner + kBlock - 1) / kBlock;
    parallel_for(lines_.outer * blocks, 2 * lines_.target.numel(),
                 [&](std::int64_t first, std::int64_t last) {
                   for (std::int64_t task = first; task < last; ++task) {
                     const std::int64_t column = task % blocks * kBlock;
                     const std::int64_t start =
                         task / blocks * lines_.length * lines_.inner + column;
                     const T* in = buffers.at<T>(lines_.source) + start;
                     T* out = buffers.at<T>(lines_.target) + start;
                     if (lines_.inner == 1) {
                       scan_line(in, out);
                     } else {
                       scan_block(in, out, std::min(kBlock, lines_.inner - column));
                     }
                   }
                 });
  }

 private:
  /// Like eager, float32 runs on in float64.
  using Running = std::conditional_t<std::is_floating_point_v<T>, double, T>;
  /// Neighbouring lines that are scanned together.
  static constexpr std::int64_t kBlock = 256;

  void scan_line(const T* in, T* out) const {
    Running running = out[0] = in[0];
    for (std::int64_t i = 1; i < lines_.length; ++i) {
      running = combined<kCombine, Running>(running, in[i]);
      out[i] = static_cast<T>(running);
    }
  }

  void scan_block(const T* in, T* out, std::int64_t width) const {
    std::array<Running, kBlock> running;
    std::copy_n(in, width, running.begin());
    std::copy_n(in, width, out);
    for (std::int64_t at = lines_.inner; at < lines_.length * lines_.inner; at += lines_.inner) {
#pragma omp simd
      for (std::int64_t i = 0; i < width; ++i) {
        running[i] = combined<kCombine, Running>(running[i], in[at + i]);
        out[at + i] = static_cast<T>(running[i]);
      }
    }
  }

  Lines lines_;
};

/// Bits whose unsigned order is that of the values, with NaN last and both zeros alike.
template <class T>
hwy::MakeUnsigned<T> sort_key(T value) {
  using Bits = hwy::MakeUnsigned<T>;
  constexpr Bits kSign = Bits{1} << (8 * sizeof(T) - 1);
  if constexpr (std::is_integral_v<T>) {
    return static_cast<Bits>(value) ^ kSign;
  } else {
    const auto bits = std::bit_cast<Bits>(value + T{0});
    return std::isnan(value) ? ~Bits{0} : ((bits & kSign) != 0 ? ~bits : bits | kSign);
  }
}

/// Sorts each key joined with its position, which makes an unstable sort stable.
template <class T, class Joined>
class ArgsortKernel final : public Kernel {
 public:
  ArgsortKernel(Lines lines, bool descending) : lines_(std::move(lines)), descending_(descending) {}

  void run(const Buffers& buffers) const override {
    parallel_for(lines_.outer * lines_.inner, 20 * lines_.target.numel(),
                 [&](std::int64_t first, std::int64_t last) {
                   const Memory memory = allocate(lines_.length * std::int64_t{sizeof(Joined)});
                   for (std::int64_t line = first; line < last; ++line) {
                     const std::int64_t start =
                         line / lines_.inner * lines_.length * lines_.inner + line % lines_.inner;
                     sort_line(buffers.at<T>(lines_.source) + start,
                               buffers.at<std::int64_t>(lines_.target) + start,
                               reinterpret_cast<Joined*>(memory.get()));
                   }
                 });
  }

 private:
  static constexpr bool kIsPacked = std::is_same_v<Joined, std::uint64_t>;

  void sort_line(const T* in, std::int64_t* out, Joined* joined) const {
    for (std::int64_t i = 0; i < lines_.length; ++i) {
      const auto ascending = sort_key(in[i * lines_.inner]);
      const std::uint64_t key = descending_ ? ~ascending : ascending;
      if constexpr (kIsPacked) {
        joined[i] = key << 32 | static_cast<std::uint64_t>(i);
      } else {
        joined[i] = {.lo = static_cast<std::uint64_t>(i), .hi = key};
      }
    }
    hwy::VQSort(joined, lines_.length, hwy::SortAscending());
    for (std::int64_t i = 0; i < lines_.length; ++i) {
      if constexpr (kIsPacked) {
        out[i * lines_.inner] = static_cast<std::uint32_t>(joined[i]);
      } else {
        out[i * lines_.inner] = static_cast<std::int64_t>(joined[i].lo);
      }
    }
  }

  Lines lines_;
  bool descending_;
};

template <class Make>
std::unique_ptr<const Kernel> with_lanes(DType lanes, const Make& make) {
  if (is_floating(lanes)) {
    return lanes == DType::Float32 ? make(float{}) : make(double{});
  }
  return lanes == DType::Int32 ? make(std::int32_t{}) : make(std::int64_t{});
}

}  // namespace

NodeId prepare_ordering(PrimGraph& graph, Node node) {
  Access& source = node.operands.front();
  const DType dtype = node.dtype;
  // A sum of bools must not wrap around to 0.
  const DType lanes = node.prim == Prim::Scan && dtype == DType::Bool
                          ? DType::Int64
                          : fusion::lane_dtype(source.dtype);
  if (source.dtype != lanes || !has_strides(source, contiguous_strides(source.sizes))) {
    source = add_copy(graph, source, lanes, node.origin);
  }
  if (node.prim == Prim::Argsort || lanes == dtype) {
    return graph.add(std::move(node));
  }
  const NodeId wide = graph.add(Prim::Scan, lanes, node.sizes, node.strides, node.operands,
                                node.attributes, node.origin);
  return add_copy(graph, graph.result(wide), dtype, node.origin).node;
}

Step scan_step(const PrimGraph& graph, NodeId id) {
  return step_for_node(
      graph, id, "scan", with_lanes(graph[id].dtype, [&]<class T>(T) {
        return with_combine(
            combine_named(graph[id].attribute("combine").string()),
            [&](auto combine) -> std::unique_ptr<const Kernel> {
              return std::make_unique<ScanKernel<T, decltype(combine)::value>>(Lines(graph, id));
            });
      }));
}

Step argsort_step(const PrimGraph& graph, NodeId id) {
  const Lines lines(graph, id);
  const bool descending = graph[id].attribute("descending").to<bool>();
  return step_for_node(
      graph, id, "sort",
      with_lanes(lines.source.dtype, [&]<class T>(T) -> std::unique_ptr<const Kernel> {
        if constexpr (sizeof(T) == 4) {
          if (lines.length >> 32 == 0) {
            return std::make_unique<ArgsortKernel<T, std::uint64_t>>(lines, descending);
          }
        }
        return std::make_unique<ArgsortKernel<T, hwy::uint128_t>>(lines, descending);
      }));
}

}  // namespace primref::kernels
