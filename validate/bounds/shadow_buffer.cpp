#include "validate/bounds/shadow_buffer.hpp"

#include <algorithm>
#include <utility>

#include "core/element.hpp"
#include "core/strided_loop.hpp"

namespace primref::validate {
namespace {

bool is_row_major(const Access& access) {
  std::int64_t stride = 1;
  for (std::size_t dim = access.sizes.size(); dim-- > 0; stride *= access.sizes[dim]) {
    if (access.sizes[dim] != 1 && access.strides[dim] != stride) {
      return false;
    }
  }
  return true;
}

/// Gives a function that visits the offsets of `access` in row-major order.
auto offsets_of(const Access& access) {
  return [&access](const auto& visit) {
    for_each_offset(access.sizes, access.strides,
                    [&](std::int64_t offset) { visit(access.offset + offset); });
  };
}

template <class ForEachOffset>
Bounded read_memory(const std::byte* memory, DType dtype, std::size_t count,
                    const ForEachOffset& for_each) {
  Bounded array(dtype, count);
  double* next = array.values.data();
  with_element_type(dtype, [&]<class T>(T) {
    for_each([&](std::int64_t offset) {
      const T value = load_element<T>(memory + offset * sizeof(T));
      if constexpr (kIsComplex<T>) {
        *next++ = value.real();
        *next++ = value.imag();
      } else if constexpr (std::is_integral_v<T>) {
        *next++ = std::bit_cast<double>(static_cast<std::int64_t>(value));
      } else {
        *next++ = convert_element<double>(value);
      }
    });
  });
  return array;
}

Bounded read_memory(const std::byte* memory, const Access& source) {
  return read_memory(memory, source.dtype, source.numel(), offsets_of(source));
}

}  // namespace

ShadowBuffer::ShadowBuffer(std::shared_ptr<Storage> storage)
    : bytes_(storage->bytes().value()), exact_(std::move(storage)) {}

ShadowBuffer::ShadowBuffer(const Access& layout, Bounded result)
    : bytes_(layout.numel() * item_size(layout.dtype)) {
  if (is_row_major(layout)) {
    result.dtype = real_dtype(result.dtype);
    entries_ = std::move(result);
  } else {
    store(layout, result);
  }
}

template <class ForEachOffset>
Bounded ShadowBuffer::read(DType dtype, std::size_t count, const ForEachOffset& for_each) const {
  if (exact_) {
    return read_memory(exact_->data(), dtype, count, for_each);
  }
  std::optional<Bounded> retyped;
  const Bounded& all = entries_ && entries_->dtype == real_dtype(dtype)
                           ? *entries_
                           : retyped.emplace(whole(real_dtype(dtype)));
  Bounded array(dtype, count);
  std::size_t next = 0;
  if (is_complex(dtype)) {
    for_each([&](std::int64_t offset) {
      set_entry(array, next++, entry(all, 2 * offset));
      set_entry(array, next++, entry(all, 2 * offset + 1));
    });
  } else {
    for_each([&](std::int64_t offset) { set_entry(array, next++, entry(all, offset)); });
  }
  return array;
}

bool ShadowBuffer::is_all(const Access& source) const {
  return entries_ && entries_->dtype == source.dtype && source.offset == 0 &&
         source.numel() == std::ssize(entries_->values) && is_row_major(source);
}

Bounded ShadowBuffer::take(const Access& source) {
  return is_all(source) ? *std::exchange(entries_, std::nullopt) : load(source);
}

Bounded ShadowBuffer::load(const Access& source) const {
  if (is_all(source)) {
    return *entries_;
  }
  return read(source.dtype, source.numel(), offsets_of(source));
}

Bounded ShadowBuffer::gather(DType dtype, const Ints& offsets) const {
  return read(dtype, offsets.size(),
              [&](const auto& visit) { std::ranges::for_each(offsets, visit); });
}

void ShadowBuffer::store(const Access& target, const Bounded& array) {
  if (!entries_ || entries_->dtype != real_dtype(target.dtype)) {
    entries_ = whole(real_dtype(target.dtype));
    exact_ = nullptr;
  }
  written_ = true;
  const std::size_t parts = Bounded::parts(target.dtype);
  std::size_t next = 0;
  offsets_of(target)([&](std::int64_t offset) {
    for (std::size_t part = 0; part < parts; ++part) {
      set_entry(*entries_, offset * parts + part, entry(array, next++));
    }
  });
}

void ShadowBuffer::grow(std::int64_t bytes) {
  if (bytes <= bytes_) {
    return;
  }
  if (!entries_) {
    entries_ = whole(DType::UInt8);
    exact_ = nullptr;
  }
  bytes_ = bytes;
  entries_->values.resize(bytes / item_size(entries_->dtype));
  entries_->errors.resize(entries_->values.size(), kUnknown);
}

void ShadowBuffer::round_into(std::byte* memory) const {
  if (!entries_) {
    return;
  }
  with_element_type(entries_->dtype, [&]<class T>(T) {
    for (std::size_t i = 0; i < entries_->values.size(); ++i) {
      store_element(memory + i * sizeof(T), std::is_integral_v<T>
                                                ? convert_element<T>(entries_->integer(i))
                                                : convert_element<T>(entries_->values[i]));
    }
  });
}

Bounded ShadowBuffer::whole(DType dtype) const {
  const std::int64_t size = item_size(dtype);
  const Access all{kNoNode, dtype, {bytes_ / size}, {1}};
  if (exact_) {
    return read_memory(exact_->data(), all);
  }
  if (!entries_) {
    Bounded unknown(dtype, all.numel());
    std::ranges::fill(unknown.errors, kUnknown);
    return unknown;
  }
  std::vector<std::byte> memory(bytes_);
  round_into(memory.data());
  Bounded retyped = read_memory(memory.data(), all);
  const std::int64_t own_size = item_size(entries_->dtype);
  const std::int64_t end = std::min(all.numel() * size, std::ssize(entries_->errors) * own_size);
  for (std::int64_t byte = 0; byte < end; byte += std::min(size, own_size)) {
    if (entries_->errors[byte / own_size] > 0) {
      retyped.errors[byte / size] = kUnknown;
    }
  }
  return retyped;
}

Access access_of(const Tensor& tensor) {
  return {kNoNode, tensor.dtype(), to_ints(tensor.sizes()), to_ints(tensor.strides()),
          tensor.offset().value()};
}

Bounded exact_values(const Tensor& tensor) {
  return read_memory(tensor.storage()->data(), access_of(tensor));
}

}  // namespace primref::validate
