// How the arguments and results of a checked call cross between primref and Python.
#pragma once

#include <string>
#include <unordered_map>

#include "primref/core/value.hpp"
#include "python/bindings.hpp"

namespace primref::python {

/// A tensor with its whole storage, which a check needs to see gaps, offsets and aliasing.
struct Strided {
  /// The storage's bytes, as a DLPack array.
  nb::object storage;
  std::string dtype;
  Ints sizes;
  Ints strides;
  std::int64_t offset = 0;
  /// The address of the first element, if primref made this.
  std::optional<std::uintptr_t> address;
};

/// A dtype or a memory format, by PyTorch's name.
struct Named {
  std::string name;
};

/// Tensors become `Strided`, without a copy.
nb::object to_strided(const Value& value);

/// Takes `Strided` and DLPack tensors, without a copy. Those over the same bytes share a storage.
class FromStrided {
 public:
  Value operator()(nb::handle object);

 private:
  Tensor tensor(const Strided& strided);

  std::unordered_map<const std::byte*, std::shared_ptr<Storage>> storages_;
};

DType dtype_called(std::string_view name);
/// None stands for all dtypes.
DTypeSet dtypes_called(nb::handle names);

void bind_strided(nb::module_& module);

}  // namespace primref::python
