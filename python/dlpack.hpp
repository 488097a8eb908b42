// Takes tensors from any Python object that speaks DLPack.
#pragma once

#include <dlpack/dlpack.h>

#include "primref/core/tensor.hpp"
#include "python/array.hpp"
#include "python/bindings.hpp"

namespace primref::python {

/// A look at a tensor, which holds for as long as `owner` lives.
struct Borrowed {
  DLTensor tensor{.device = {kDLCPU, 0}};
  /// The tensor's object, or the capsule that it exported.
  nb::object owner;
  bool is_read_only = false;

  std::byte* first() const { return static_cast<std::byte*>(tensor.data) + tensor.byte_offset; }
  /// Whether it is in the CPU's memory, and lies as `geometry` says.
  bool has(const Geometry& geometry) const;
  /// A tensor on the same memory, which keeps the owner alive.
  Tensor wrap() const;
};

bool is_tensor(nb::handle object);
/// Uses the C exchange API if the object's type has it, and else `__dlpack__`.
Borrowed borrow(nb::handle object);

/// A reference to `object` that any thread may drop.
std::shared_ptr<void> share(nb::handle object);

}  // namespace primref::python
