// Scans along one dimension of a contiguous array.

#include <algorithm>
#include <array>

#include "executor/kernels/combine.hpp"
#include "executor/kernels/ordering.hpp"
#include "executor/parallel.hpp"

namespace primref::kernels {
namespace {

/// A bool, of which any bit may be set.
struct Mark {
  std::uint8_t bits;

  operator std::int64_t() const { return bits != 0 ? 1 : 0; }
};

template <class T, Combine kCombine, class Source = T>
class ScanKernel final : public Kernel {
 public:
  explicit ScanKernel(Lines lines) : lines_(std::move(lines)) {}

  void run(const Buffers& buffers) const override {
    if (lines_.inner == 1) {
      return parallel_for(
          lines_.outer, 2 * lines_.target.numel(), [&](std::int64_t first, std::int64_t last) {
            scan_lines(buffers.at<Source>(lines_.source) + first * lines_.length,
                       buffers.at<T>(lines_.target) + first * lines_.length, last - first);
          });
    }
    const std::int64_t blocks = (lines_.inner + kBlock - 1) / kBlock;
    parallel_for(lines_.outer * blocks, 2 * lines_.target.numel(),
                 [&](std::int64_t first, std::int64_t last) {
                   for (std::int64_t task = first; task < last; ++task) {
                     const std::int64_t column = task % blocks * kBlock;
                     const std::int64_t start =
                         task / blocks * lines_.length * lines_.inner + column;
                     const Source* in = buffers.at<Source>(lines_.source) + start;
                     T* out = buffers.at<T>(lines_.target) + start;
                     scan_block(in, out, std::min(kBlock, lines_.inner - column));
                   }
                 });
  }

 private:
  /// Like eager, float32 runs on in float64.
  using Running = std::conditional_t<std::is_floating_point_v<T>, double, T>;
  /// Neighbouring lines that are scanned together.
  static constexpr std::int64_t kBlock = 256;

  /// Dense lines go `kTogether` at a time, because each step along one waits for the step before.
  template <std::int64_t kTogether = 4>
  void scan_lines(const Source* in, T* out, std::int64_t count) const {
    const std::int64_t length = lines_.length;
    for (; count >= kTogether;
         count -= kTogether, in += kTogether * length, out += kTogether * length) {
      std::array<Running, kTogether> running;
#pragma GCC unroll 4
      for (std::int64_t line = 0; line < kTogether; ++line) {
        running[line] = out[line * length] = in[line * length];
      }
      for (std::int64_t i = 1; i < length; ++i) {
#pragma GCC unroll 4
        for (std::int64_t line = 0; line < kTogether; ++line) {
          running[line] = combined<kCombine, Running>(running[line], in[line * length + i]);
          out[line * length + i] = static_cast<T>(running[line]);
        }
      }
    }
    if constexpr (kTogether > 1) {
      scan_lines<1>(in, out, count);
    }
  }

  void scan_block(const Source* in, T* out, std::int64_t width) const {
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

/// Who reads a node.
struct Readers {
  std::vector<std::pair<NodeId, Access*>> accesses;
  bool has_caller = false;
};

void retype_as_float32(Node& node, const Readers& readers) {
  node.dtype = DType::Float32;
  node.bytes /= 2;
  for (const auto& [reader, access] : readers.accesses) {
    access->dtype = DType::Float32;
  }
}

}  // namespace

void narrow_scans(PrimGraph& graph) {
  const auto is_wide_scan = [](const Node& node) {
    return node.prim == Prim::Scan && node.dtype == DType::Float64;
  };
  if (std::ranges::none_of(graph.nodes, is_wide_scan)) {
    return;
  }
  std::vector<Readers> readers(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (Access& operand : graph[id].operands) {
      readers[operand.node].accesses.emplace_back(id, &operand);
    }
  }
  for (const NodeId output : graph.outputs) {
    readers[output].has_caller = true;
  }
  const auto converts = [&](NodeId id, DType from, DType to) {
    return graph[id].prim == Prim::Convert && graph[id].operands.front().dtype == from &&
           graph[id].dtype == to;
  };
  const auto narrows = [&](const auto& reader) {
    return converts(reader.first, DType::Float64, DType::Float32);
  };
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!is_wide_scan(graph[id])) {
      continue;
    }
    const NodeId source = graph[id].operands.front().node;
    if (converts(source, DType::Float32, DType::Float64) && !readers[source].has_caller &&
        readers[source].accesses.size() == 1 && !readers[id].has_caller &&
        std::ranges::all_of(readers[id].accesses, narrows)) {
      retype_as_float32(graph[source], readers[source]);
      graph[source].attributes = {DType::Float32};
      retype_as_float32(graph[id], readers[id]);
      // The copy that is left can go too, if no update can come between it and the scan.
      const Access plain = graph[source].operands.front();
      Access& operand = graph[id].operands.front();
      if (source + 1 == id && operand == graph.result(source)) {
        operand = plain;
      }
    }
  }
}

Step scan_step(const PrimGraph& graph, NodeId id) {
  if (graph[id].operands.front().dtype == DType::Bool) {
    return step_for_node(
        graph, id, "scan",
        std::make_unique<ScanKernel<std::int64_t, Combine::Sum, Mark>>(Lines(graph, id)));
  }
  return step_for_node(
      graph, id, "scan", with_lanes(graph[id].dtype, [&]<class T>(T) {
        return with_combine(
            combine_named(graph[id].attribute("combine").string()),
            [&](auto combine) -> std::unique_ptr<const Kernel> {
              return std::make_unique<ScanKernel<T, decltype(combine)::value>>(Lines(graph, id));
            });
      }));
}

}  // namespace primref::kernels
