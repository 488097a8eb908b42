#include "executor/arena.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "primref/core/dim.hpp"

namespace primref {

Arena pack(const std::vector<Lifetime>& buffers) {
  std::vector<std::size_t> order(buffers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return buffers[i].first; });

  Arena arena{std::vector<std::int64_t>(buffers.size(), 0)};
  std::multimap<std::int64_t, std::size_t> live_by_offset;
  for (const std::size_t next : order) {
    const Lifetime& buffer = buffers[next];
    std::erase_if(live_by_offset,
                  [&](const auto& entry) { return buffers[entry.second].last < buffer.first; });
    // The lowest gap that fits keeps reusing the memory that is warm in the cache.
    std::int64_t offset = 0;
    for (const auto& [start, other] : live_by_offset) {
      if (start - offset >= buffer.bytes) {
        break;
      }
      offset = std::max(offset, aligned(start + buffers[other].bytes));
    }
    arena.offsets[next] = offset;
    const Dim end = Dim(offset) + buffer.bytes + (kBufferAlignment - 1);  // Checks for overflow.
    arena.bytes = std::max(arena.bytes, end.value() / kBufferAlignment * kBufferAlignment);
    live_by_offset.emplace(offset, next);
  }
  return arena;
}

}  // namespace primref
