// Between tensors and the bytes that files hold.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <string_view>

#include "core/strided_loop.hpp"
#include "io/file.hpp"
#include "primref/core/tensor.hpp"

namespace primref::io {

/// A format's name for each of `kEveryDType`, or "" where it has none.
using DTypeNames = std::array<std::string_view, kEveryDType.size()>;

inline std::optional<DType> dtype_in(const DTypeNames& names, std::string_view name) {
  const auto* found = std::ranges::find(names, name);
  return found == names.end() || name.empty() ? std::nullopt
                                              : std::optional(kEveryDType[found - names.begin()]);
}

/// The dense tensor that takes exactly `data`.
inline Tensor tensor_over(const Bytes& data, DType dtype, const Layout& layout) {
  check_layout(layout);
  check(layout.numel() * item_size(dtype) == data.size, ErrorKind::File,
        "{}{} takes {} bytes, but the file has {} for it", dtype, layout.sizes,
        layout.numel() * item_size(dtype), data.size);
  return {dtype, layout,
          std::make_shared<Storage>(data.aligned_to(item_size(dtype)).memory, data.size, false)};
}

/// The elements in row-major order, copied only if they do not lie so.
inline Bytes row_major_bytes(const Tensor& tensor) {
  const std::int64_t item = item_size(tensor.dtype());
  const std::int64_t size = (tensor.numel() * item).value();
  std::byte* first = tensor.data();
  if (tensor.is_contiguous()) {
    return {Memory(tensor.storage()->memory(), first), size};
  }
  Bytes copy{allocate(size), size};
  std::byte* next = copy.memory.get();
  for_each_offset(to_ints(tensor.sizes()), to_ints(tensor.strides()), [&](std::int64_t offset) {
    std::memcpy(next, first + offset * item, item);
    next += item;
  });
  return copy;
}

/// `value` as a little-endian integer of `width` bytes.
inline std::string integer_bytes(std::uint64_t value, std::size_t width) {
  return {reinterpret_cast<const char*>(&value), width};
}

}  // namespace primref::io
