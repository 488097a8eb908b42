// Sorts along one dimension of a contiguous array, as far as anything reads the result.

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "executor/kernels/ordering.hpp"
#include "executor/parallel.hpp"

namespace primref::kernels {
namespace {

/// The places in each sorted line from `first` up to, but not including, `last`.
struct Ranks {
  std::int64_t first;
  std::int64_t last;
};

/// A range that holds every rank that is read from the result of `argsort`.
Ranks needed_ranks(const PrimGraph& graph, NodeId argsort, const Lines& lines) {
  const Ranks all = {0, lines.length};
  if (std::ranges::contains(graph.outputs, argsort)) {
    return all;
  }
  const std::int64_t period = lines.length * lines.inner;
  Ranks needed = {lines.length - 1, 1};
  for (NodeId id = argsort + 1; id < graph.size(); ++id) {
    for (const Access& operand : graph[id].operands) {
      if (operand.node != argsort) {
        continue;
      }
      const std::int64_t start = operand.offset % period;
      std::int64_t end = start;
      for (std::int64_t dim = 0; dim < operand.rank(); ++dim) {
        end += (operand.sizes[dim] - 1) * (operand.strides[dim] % period);
      }
      if (end >= period || operand.dtype != DType::Int64 || graph[id].is_update()) {
        return all;
      }
      needed = {std::min(needed.first, start / lines.inner),
                std::max(needed.last, end / lines.inner + 1)};
    }
  }
  return needed.first < needed.last ? needed : all;
}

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
  ArgsortKernel(Lines lines, bool descending, Ranks ranks)
      : lines_(std::move(lines)), descending_(descending), ranks_(ranks) {}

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

  /// The elements that are compared with a bound at once.
  static constexpr std::int64_t kBlock = 32;
  /// A shorter line is sorted whole in less time than a selection takes.
  static constexpr std::int64_t kShortestSelection = 256;

  Joined join(const T* in, std::int64_t position) const {
    const auto ascending = sort_key(in[position * lines_.inner]);
    const std::uint64_t key = descending_ ? ~ascending : ascending;
    if constexpr (kIsPacked) {
      return key << 32 | static_cast<std::uint64_t>(position);
    } else {
      return {.lo = static_cast<std::uint64_t>(position), .hi = key};
    }
  }

  static std::int64_t position_of(Joined joined) {
    if constexpr (kIsPacked) {
      return static_cast<std::uint32_t>(joined);
    } else {
      return static_cast<std::int64_t>(joined.lo);
    }
  }

  /// False if all of a contiguous block sorts after an earlier element whose value is `bound`.
  bool may_precede(const T* block, T bound) const {
    const auto any = [&](const auto& follows) {
      int found = 0;
#pragma omp simd reduction(| : found)
      for (std::int64_t i = 0; i < kBlock; ++i) {
        found |= follows(block[i], bound) ? 0 : 1;
      }
      return found != 0;
    };
    return descending_ ? any(std::less_equal{}) : any(std::greater_equal{});
  }

  /// Collects the elements that may have a needed rank, and returns their number. Whenever there
  /// are enough, the surplus is dropped, and the last one kept is a bound for the rest of the line.
  std::int64_t collect(const T* in, Joined* joined) const {
    const std::int64_t enough = 2 * ranks_.last + kBlock;
    std::int64_t count = 0;
    std::int64_t next = 0;
    for (const std::int64_t end = 4 * enough > lines_.length ? lines_.length : enough;
         next < end;) {
      joined[count++] = join(in, next++);
    }
    Joined bound{};
    T bound_value{};
    for (; next < lines_.length; next += kBlock) {
      if (count >= enough) {
        hwy::VQSelect(joined, count, ranks_.last - 1, hwy::SortAscending());
        count = ranks_.last;
        bound = joined[count - 1];
        bound_value = in[position_of(bound) * lines_.inner];
      }
      const std::int64_t end = std::min(next + kBlock, lines_.length);
      if (lines_.inner > 1 || end < next + kBlock || may_precede(in + next, bound_value)) {
        for (std::int64_t i = next; i < end; ++i) {
          joined[count] = join(in, i);
          count += joined[count] < bound ? 1 : 0;
        }
      }
    }
    return count;
  }

  void sort_line(const T* in, std::int64_t* out, Joined* joined) const {
    std::int64_t start = 0;
    std::int64_t end = collect(in, joined);
    if (end >= kShortestSelection && 2 * (ranks_.last - ranks_.first) <= end) {
      if (ranks_.last < end) {
        hwy::VQSelect(joined, end, ranks_.last - 1, hwy::SortAscending());
        end = ranks_.last;
      }
      if (ranks_.first > 0) {
        hwy::VQSelect(joined, end, ranks_.first, hwy::SortAscending());
        start = ranks_.first;
      }
    }
    hwy::VQSort(joined + start, end - start, hwy::SortAscending());
    for (std::int64_t rank = ranks_.first; rank < ranks_.last; ++rank) {
      out[rank * lines_.inner] = position_of(joined[rank]);
    }
  }

  Lines lines_;
  bool descending_;
  Ranks ranks_;
};

}  // namespace

Step argsort_step(const PrimGraph& graph, NodeId id) {
  const Lines lines(graph, id);
  const bool descending = graph[id].attribute("descending").to<bool>();
  const Ranks ranks = needed_ranks(graph, id, lines);
  return step_for_node(
      graph, id, "sort",
      with_lanes(lines.source.dtype, [&]<class T>(T) -> std::unique_ptr<const Kernel> {
        if constexpr (sizeof(T) == 4) {
          if (lines.length >> 32 == 0) {
            return std::make_unique<ArgsortKernel<T, std::uint64_t>>(lines, descending, ranks);
          }
        }
        return std::make_unique<ArgsortKernel<T, hwy::uint128_t>>(lines, descending, ranks);
      }));
}

}  // namespace primref::kernels
