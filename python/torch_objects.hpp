// The objects of the `torch` module that the bridge meets. It reaches them through Python's
// attributes, and does not link libtorch.
#pragma once

#include <array>

#include "primref/core/tensor.hpp"
#include "python/bindings.hpp"

namespace primref::python {

/// Looking an attribute up by one of these is several times faster than by a C string.
inline nb::object interned(const char* name) { return nb::steal(PyUnicode_InternFromString(name)); }

struct Torch {
  Torch();

  DType dtype_of(nb::handle dtype) const;
  nb::handle object_of(DType dtype) const { return dtypes[static_cast<std::size_t>(dtype)]; }

  nb::object module = nb::module_::import_("torch");
  nb::object tensor_type = module.attr("Tensor");
  nb::object storage_type = module.attr("UntypedStorage");
  nb::object generator_type = module.attr("Generator");
  nb::object device_type = module.attr("device");
  nb::object dtype_type = module.attr("dtype");
  nb::object layout_type = module.attr("layout");
  nb::object strided = module.attr("strided");
  nb::object cpu = device_type("cpu");
  nb::object empty = module.attr("empty");
  std::array<nb::object, kEveryDType.size()> dtypes;
  std::array<nb::object, 4> formats;

  struct Names {
    nb::object data_ptr = interned("data_ptr");
    nb::object dtype = interned("dtype");
    nb::object is_conj = interned("is_conj");
    nb::object is_cpu = interned("is_cpu");
    nb::object is_neg = interned("is_neg");
    nb::object layout = interned("layout");
    nb::object nbytes = interned("nbytes");
    nb::object set = interned("set_");
    nb::object shape = interned("shape");
    nb::object storage_offset = interned("storage_offset");
    nb::object stride = interned("stride");
    nb::object untyped_storage = interned("untyped_storage");
  } names;
};

const Torch& torch();

/// Memory in a new `torch.UntypedStorage`, so that PyTorch can later resize the result in it.
Memory allocate_in_torch(std::int64_t bytes);
/// The `torch.UntypedStorage` of memory from `allocate_in_torch`, and else null.
nb::handle torch_storage_of(const Memory& memory);
/// A storage over a `torch.UntypedStorage`, which the caller keeps alive.
std::shared_ptr<Storage> wrap_torch_storage(nb::handle storage);

}  // namespace primref::python
