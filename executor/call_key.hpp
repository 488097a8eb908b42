// All that a trace can see of a call's arguments.
#pragma once

#include <array>
#include <cstdint>
#include <memory_resource>
#include <unordered_map>
#include <vector>

#include "decomp/tracer.hpp"
#include "primref/core/value.hpp"

namespace primref {

/// Calls with equal keys have the same trace, unless it reads data or looks at whole storages.
///
/// It holds dtypes, sizes, strides, which tensors are one or share a storage and at what distance,
/// and each other value's kind and bits. Where a tensor lies in its storage is left out, so that
/// the rows of a matrix share one plan.
class CallKey {
  // An ordinary call's key fits here, and takes no allocation.
  std::array<std::byte, 2048> room_;
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size()};

 public:
  CallKey(const void* callee, Arguments arguments);

  std::pmr::vector<std::int64_t> words{&memory_};
  /// Each tensor among the arguments, depth first.
  std::pmr::vector<const Tensor*> tensors{&memory_};
  /// For each distinct storage, the first of `tensors` that is in it.
  std::pmr::vector<const Tensor*> anchors{&memory_};

  Storages storages() const;

 private:
  void add(const Value& value);
  void add(const Tensor& tensor);
  std::size_t anchor_of(const Storage* storage);

  /// Only filled for calls with many tensors, such as a model's weights.
  std::pmr::unordered_map<const Storage*, std::size_t> anchor_index_{&memory_};
};

/// How far into its storage a tensor starts.
std::int64_t byte_offset(const Tensor& tensor);

}  // namespace primref
