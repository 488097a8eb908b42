// The memory behind tensors. Views of one tensor share its storage.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "primref/core/dim.hpp"

#pragma GCC visibility push(default)
namespace primref {

/// Bytes, and whatever keeps them alive.
using Memory = std::shared_ptr<std::byte>;

/// Aligned for any vector. Freed blocks are kept for reuse, up to a bound, because fresh pages cost
/// more than most kernels do.
Memory allocate(std::int64_t bytes);

/// A source of memory, such as `allocate`.
using Allocator = std::function<Memory(std::int64_t bytes)>;

class Storage {
 public:
  /// A storage without data, as tracing and analysis make them.
  explicit Storage(Dim bytes) : bytes_(bytes) {}
  /// A storage over `memory`. Unless it is `resizable`, ops cannot grow it.
  Storage(Memory memory, std::int64_t bytes, bool resizable)
      : memory_(std::move(memory)), bytes_(bytes), has_data_(true), resizable_(resizable) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  virtual ~Storage() = default;

  bool has_data() const { return has_data_; }
  std::byte* data() const { return memory_.get(); }
  const Memory& memory() const { return memory_; }
  Dim bytes() const { return bytes_; }

  /// Gives a traced storage the data that was computed for it.
  void fill(Memory memory);
  /// Grows to at least `bytes`, keeping the contents.
  void reserve(Dim bytes);

  /// Promises that only primref's ops change the contents, as for a model's weights. Plans may then
  /// precompute from a storage that they do not write.
  void freeze() { frozen_ = true; }
  bool is_frozen() const { return frozen_; }

 protected:
  /// A larger block that starts with the present contents. A host that owns the memory overrides
  /// it.
  virtual Memory grow(std::int64_t bytes);

 private:
  Memory memory_;
  Dim bytes_;
  bool has_data_ = false;
  bool resizable_ = true;
  bool frozen_ = false;
};

}  // namespace primref
#pragma GCC visibility pop
