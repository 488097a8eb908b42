// Packs buffers with known lifetimes into one block.
#pragma once

#include <cstdint>
#include <vector>

namespace primref {

inline constexpr std::int64_t kBufferAlignment = 64;

inline std::int64_t aligned(std::int64_t bytes) {
  return (bytes + kBufferAlignment - 1) / kBufferAlignment * kBufferAlignment;
}

struct Lifetime {
  std::int64_t bytes;
  /// The first and the last moment at which it is in use.
  std::int64_t first;
  std::int64_t last;
};

struct Arena {
  std::vector<std::int64_t> offsets;
  std::int64_t bytes = 0;
};

/// Buffers that are in use at the same moment do not overlap.
Arena pack(const std::vector<Lifetime>& buffers);

}  // namespace primref
