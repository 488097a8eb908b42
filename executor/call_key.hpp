// All that a trace can see of a call's arguments.
#pragma once

#include <cstdint>
#include <vector>

#include "decomp/tracer.hpp"
#include "primref/core/value.hpp"

namespace primref {

/// Calls with equal keys have the same trace, unless it reads data or looks at whole storages.
///
/// It holds dtypes, sizes, strides, which tensors are one or share a storage and at what distance,
/// and each other value's kind and bits. Where a tensor lies in its storage is left out, so that
/// the rows of a matrix share one plan.
struct CallKey {
  CallKey(const void* callee, Arguments arguments);

  std::vector<std::int64_t> words;
  /// Each tensor among the arguments, depth first.
  std::vector<const Tensor*> tensors;
  /// For each distinct storage, the first of `tensors` that is in it.
  std::vector<const Tensor*> anchors;

  Storages storages() const;

 private:
  void add(const Value& value);
  void add(const Tensor& tensor);
};

/// How far into its storage a tensor starts.
std::int64_t byte_offset(const Tensor& tensor);

}  // namespace primref
