// What a run of a plan draws on, beside its inputs.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "primref/core/storage.hpp"

namespace primref {

class Generator {
 public:
  void reseed(std::uint64_t seed) {
    seed_ = seed;
    next_stream_ = 0;
  }

  /// The value of one `prims::random_key`.
  std::array<std::uint64_t, 2> next_key() { return {seed_, next_stream_++}; }

 private:
  std::atomic<std::uint64_t> seed_ = 0;
  std::atomic<std::uint64_t> next_stream_ = 0;
};

struct Resources {
  Generator generator;
  /// Gives the memory of outputs.
  Allocator allocator = allocate;
};

}  // namespace primref
