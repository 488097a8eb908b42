#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <mutex>
#include <vector>

#include "primref/core/storage.hpp"

namespace primref {
namespace {

constexpr std::size_t kAlignment = 64;
constexpr std::size_t kHeaderBytes = 64;
/// Below this size malloc reuses memory well by itself.
constexpr std::size_t kSmallestKept = std::size_t{64} << 10;
constexpr std::size_t kMostBytesKept = std::size_t{256} << 20;
constexpr std::size_t kMostBlocksKept = 64;

/// Recently freed large blocks, oldest first.
class BlockCache {
 public:
  void* take(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(blocks_.rbegin(), blocks_.rend(), bytes, &Block::bytes);
    if (found == blocks_.rend()) {
      return nullptr;
    }
    void* address = found->address;
    blocks_.erase(std::next(found).base());
    bytes_ -= bytes;
    return address;
  }

  void keep(void* address, std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    blocks_.push_back({address, bytes});
    bytes_ += bytes;
    while (bytes_ > kMostBytesKept || blocks_.size() > kMostBlocksKept) {
      std::free(blocks_.front().address);
      bytes_ -= blocks_.front().bytes;
      blocks_.erase(blocks_.begin());
    }
  }

 private:
  struct Block {
    void* address;
    std::size_t bytes;
  };

  std::mutex mutex_;
  std::vector<Block> blocks_;
  std::size_t bytes_ = 0;
};

BlockCache& cache() {
  static auto& instance = *new BlockCache;  // Static tensors may be freed after it would be.
  return instance;
}

/// Eight sizes per doubling, so that similar requests share blocks and waste at most an eighth.
std::size_t size_class(std::size_t bytes) {
  const std::size_t step = std::bit_floor(bytes) / 8;
  return (bytes + step - 1) / step * step;
}

void* fresh_block(std::size_t bytes) {
  void* block = std::malloc(bytes);  // Aligning by hand is several times faster than aligned_alloc.
#ifdef MADV_HUGEPAGE
  // Huge pages take far fewer faults to touch, and far fewer TLB entries to stride through.
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  if (block != nullptr && bytes >= 2 * kHugePage) {
    const std::size_t lead = -std::bit_cast<std::uintptr_t>(block) % kHugePage;
    madvise(static_cast<std::byte*>(block) + lead, (bytes - lead) / kHugePage * kHugePage,
            MADV_HUGEPAGE);
  }
#endif
  return block;
}

/// Puts a `shared_ptr`'s counts at the start of the block that it owns, which saves an allocation.
template <class T>
struct InBlock {
  using value_type = T;

  void* block;
  /// 0 if the block is not of a size that is kept.
  std::size_t kept_bytes;

  InBlock(void* address, std::size_t bytes) : block(address), kept_bytes(bytes) {}
  template <class Other>
  InBlock(const InBlock<Other>& other) : InBlock(other.block, other.kept_bytes) {}

  T* allocate(std::size_t /*count*/) const {
    static_assert(sizeof(T) <= kHeaderBytes);
    return static_cast<T*>(block);
  }
  void deallocate(T* /*header*/, std::size_t /*count*/) const {
    if (kept_bytes > 0) {
      cache().keep(block, kept_bytes);
    } else {
      std::free(block);
    }
  }
  bool operator==(const InBlock&) const = default;
};

}  // namespace

Memory allocate(std::int64_t bytes) {
  check(bytes >= 0, "cannot allocate {} bytes", bytes);
  std::size_t size = static_cast<std::size_t>(bytes) + kHeaderBytes + kAlignment;
  const bool kept = size >= kSmallestKept && size <= kMostBytesKept;
  size = kept ? size_class(size) : size;
  void* block = kept ? cache().take(size) : nullptr;
  if (block == nullptr) {
    block = fresh_block(size);
  }
  check(block != nullptr, "out of memory: cannot allocate {} bytes", bytes);
  const std::size_t padding = -std::bit_cast<std::uintptr_t>(block) % kAlignment;
  return {static_cast<std::byte*>(block) + kHeaderBytes + padding, [](std::byte*) {},
          InBlock<std::byte>(block, kept ? size : 0)};
}

}  // namespace primref
