#include "executor/call_key.hpp"

#include <algorithm>
#include <bit>

#include "primref/core/registry.hpp"

namespace primref {

std::int64_t byte_offset(const Tensor& tensor) {
  return tensor.offset().value() * item_size(tensor.dtype());
}

CallKey::CallKey(const void* callee, Arguments arguments) {
  words.reserve(16 * arguments.size() + 2);
  tensors.reserve(arguments.size());
  anchors.reserve(arguments.size());
  words.push_back(std::bit_cast<std::intptr_t>(callee));
  for (const Value& argument : arguments) {
    add(argument);
  }
  // A plan has the refs built in, so none may be used once an op has been unregistered.
  words.push_back(registered_ops().generation());
}

Storages CallKey::storages() const {
  Storages storages(anchors.size());
  std::ranges::transform(anchors, storages.begin(), &Tensor::storage);
  return storages;
}

void CallKey::add(const Value& value) {
  words.push_back(static_cast<std::int64_t>(value.kind()));
  switch (value.kind()) {
    case Value::Kind::None:
      break;
    case Value::Kind::Tensor:
      add(value.tensor());
      break;
    case Value::Kind::Scalar: {
      const Scalar& number = value.scalar();
      words.push_back(static_cast<std::int64_t>(number.category()));
      words.push_back(number.is_exact() ? number.to_int()
                                        : std::bit_cast<std::int64_t>(number.to_double()));
      if (number.is_complex()) {
        words.push_back(std::bit_cast<std::int64_t>(number.imag()));
      }
      break;
    }
    case Value::Kind::DType:
      words.push_back(static_cast<std::int64_t>(value.dtype()));
      break;
    case Value::Kind::MemoryFormat:
      words.push_back(static_cast<std::int64_t>(value.memory_format()));
      break;
    case Value::Kind::String:
      words.push_back(std::ssize(value.string()));
      words.insert(words.end(), value.string().begin(), value.string().end());
      break;
    case Value::Kind::List:
      words.push_back(std::ssize(value.list()));
      for (const Value& item : value.list()) {
        add(item);
      }
      break;
  }
}

/// The position in `anchors` that `storage` has, or will have next.
std::size_t CallKey::anchor_of(const Storage* storage) {
  constexpr std::size_t kMostToScan = 16;
  const std::size_t scanned = std::min(anchors.size(), kMostToScan);
  for (std::size_t i = 0; i < scanned; ++i) {
    if (anchors[i]->storage().get() == storage) {
      return i;
    }
  }
  return scanned < kMostToScan ? scanned
                               : anchor_index_.try_emplace(storage, anchors.size()).first->second;
}

void CallKey::add(const Tensor& tensor) {
  const Storage* storage = tensor.storage().get();
  check(storage->has_data(), "{} has no data: it is abstract, or was traced in another call",
        tensor);
  const auto anchor = anchors.begin() + anchor_of(storage);
  words.push_back(anchor - anchors.begin());
  if (anchor == anchors.end()) {
    anchors.push_back(&tensor);
  } else {
    words.push_back(byte_offset(tensor) - byte_offset(**anchor));
    words.push_back(
        std::ranges::find_if(tensors, [&](const Tensor* other) { return other->is(tensor); }) -
        tensors.begin());
  }
  tensors.push_back(&tensor);

  const Layout& layout = tensor.layout();
  words.push_back(layout.rank() << 8 | static_cast<std::int64_t>(tensor.dtype()));
  for (std::int64_t dim = 0; dim < layout.rank(); ++dim) {
    words.push_back(layout.sizes[dim].value());
    words.push_back(layout.strides[dim].value());
  }
}

}  // namespace primref
