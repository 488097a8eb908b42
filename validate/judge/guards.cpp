#include "validate/judge/guards.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <mutex>

#include "primref/validate/candidate.hpp"

namespace primref::validate {
namespace {

constexpr std::int64_t kBandBytes = 512;

/// Unused memory on each side, beyond the bands. A wild write lands there or crashes, instead of
/// corrupting the heap and with it the later cases.
constexpr std::int64_t kMarginBytes = 4 << 20;
/// Blocks for up to this many bytes are reused, because mapping one costs more than a case.
constexpr std::int64_t kPooledBytes = 1 << 20;

class Blocks {
 public:
  static Blocks& instance() {
    static auto& blocks = *new Blocks;  // Memory may outlive the statics.
    return blocks;
  }

  std::byte* take(std::int64_t bytes) {
    if (const std::scoped_lock lock(mutex_); bytes <= kPooledBytes && !free_.empty()) {
      std::byte* data = free_.back();
      free_.pop_back();
      return data;
    }
    void* block = mmap(nullptr, extent(bytes), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    check(block != MAP_FAILED, "cannot map {} bytes of guarded memory", bytes);
    madvise(block, extent(bytes), MADV_NOHUGEPAGE);
    return static_cast<std::byte*>(block) + kMarginBytes;
  }

  void give_back(std::byte* data, std::int64_t bytes) {
    if (bytes <= kPooledBytes) {
      const std::scoped_lock lock(mutex_);
      free_.push_back(data);
    } else {
      munmap(data - kMarginBytes, extent(bytes));
    }
  }

 private:
  static std::size_t extent(std::int64_t bytes) {
    return std::max(bytes, kPooledBytes) + 2 * kMarginBytes;
  }

  std::mutex mutex_;
  std::vector<std::byte*> free_;
};

/// The deleter of guarded memory, by which it is recognised.
struct Guarded {
  std::byte* data;
  std::int64_t bytes;

  void operator()(std::byte* /*data*/) const { Blocks::instance().give_back(data, bytes); }
};

/// NaN too, so that a read outside shows, but not the poison, so that a copy of that shows.
const std::vector<std::byte>& band() {
  static const std::vector<std::byte> kBand = [] {
    std::vector<std::byte> bytes(kBandBytes, kPoison);
    for (std::size_t i = 0; i < bytes.size(); i += 2) {
      bytes[i] = std::byte{0xfa};
    }
    return bytes;
  }();
  return kBand;
}

}  // namespace

Memory guarded_memory(std::int64_t bytes) {
  std::byte* data = Blocks::instance().take(bytes);
  std::ranges::copy(band(), data - kBandBytes);
  std::fill_n(data, bytes, kPoison);
  std::ranges::copy(band(), data + bytes);
  return {data, Guarded{data, bytes}};
}

Tensor new_result(DType dtype, const Shape& sizes, const Strides& strides) {
  Layout layout{sizes, strides.empty() ? contiguous_strides(sizes) : strides};
  check_layout(layout);
  const std::int64_t bytes = layout.extent().value() * item_size(dtype);
  return {dtype, std::move(layout), std::make_shared<Storage>(guarded_memory(bytes), bytes, true)};
}

std::optional<std::int64_t> broken_guard(const Memory& memory) {
  if (const Guarded* guarded = std::get_deleter<Guarded>(memory)) {
    const std::byte* data = guarded->data;
    for (const std::byte* start : {data + guarded->bytes, data - kBandBytes}) {
      if (std::memcmp(start, band().data(), kBandBytes) != 0) {
        return std::mismatch(band().begin(), band().end(), start).second - data;
      }
    }
  }
  return std::nullopt;
}

}  // namespace primref::validate
