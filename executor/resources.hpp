// What a run of a plan draws on, beside its inputs.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>

#include "primref/core/storage.hpp"

namespace primref {

class Generator {
 public:
  using Key = std::array<std::uint64_t, 2>;

  Generator() = default;
  /// See `RuntimeOptions::seed_source`.
  explicit Generator(std::function<std::uint64_t()> source) : source_(std::move(source)) {}

  void reseed(std::uint64_t seed) {
    seed_ = seed;
    next_stream_ = 0;
  }

  /// The value of one `prims::random_key`.
  Key next_key() { return source_ ? Key{source_(), 0} : Key{seed_, next_stream_++}; }

 private:
  std::function<std::uint64_t()> source_;
  std::atomic<std::uint64_t> seed_ = 0;
  std::atomic<std::uint64_t> next_stream_ = 0;
};

struct Resources {
  Generator generator;
  /// Gives the memory of outputs.
  Allocator allocator = allocate;
  Allocator workspace_allocator = allocate;
};

}  // namespace primref
