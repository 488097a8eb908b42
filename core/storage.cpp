#include "primref/core/storage.hpp"

#include <algorithm>

namespace primref {

void Storage::fill(Memory memory) {
  memory_ = std::move(memory);
  has_data_ = true;
}

void Storage::reserve(Dim bytes) {
  if (known(bytes <= bytes_)) {
    return;
  }
  if (has_data_) {
    check(resizable_, "a storage of {} bytes that primref does not own cannot grow to {}", bytes_,
          bytes);
    memory_ = grow(bytes.value());
  }
  bytes_ = bytes;
}

Memory Storage::grow(std::int64_t bytes) {
  Memory larger = allocate(bytes);
  std::copy_n(data(), bytes_.value(), larger.get());
  return larger;
}

}  // namespace primref
