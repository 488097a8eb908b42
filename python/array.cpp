#include "python/array.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>

#include <type_traits>

#include "primref/ops/basic.hpp"

namespace primref::python {
namespace {

struct Contents {
  Memory first;
  std::shared_ptr<const Geometry> geometry;
};

struct Array {
  PyObject header;
  Contents contents;
};

PyTypeObject* array_type = nullptr;

const Contents& contents_of(nb::handle self) {
  if (Py_TYPE(self.ptr()) != array_type) {
    throw nb::type_error("expected a primref.Array");
  }
  return reinterpret_cast<Array*>(self.ptr())->contents;
}

void destroy(PyObject* self) {
  std::destroy_at(&reinterpret_cast<Array*>(self)->contents);
  PyObject_Free(self);
  Py_DECREF(array_type);
}

Tensor tensor_of(const Contents& contents) {
  const auto& [first, geometry] = contents;
  return Tensor::wrap(first.get(), geometry->dtype, to_shape(geometry->sizes),
                      to_shape(geometry->strides), first);
}

/// `Managed` is DLPack's versioned struct or its older one.
template <class Managed>
nb::capsule export_as(const Contents& contents, bool is_copy) {
  constexpr bool kVersioned = std::is_same_v<Managed, DLManagedTensorVersioned>;
  static constexpr const char* kName = kVersioned ? "dltensor_versioned" : "dltensor";
  struct Export : Managed {
    Contents contents;
  };
  const Geometry& geometry = *contents.geometry;
  const DLTensor tensor{contents.first.get(),
                        {kDLCPU, 0},
                        static_cast<std::int32_t>(geometry.sizes.size()),
                        dlpack_dtype(geometry.dtype),
                        const_cast<std::int64_t*>(geometry.sizes.data()),
                        const_cast<std::int64_t*>(geometry.strides.data()),
                        0};
  auto* managed = new Export{{.dl_tensor = tensor}, contents};
  managed->deleter = [](Managed* self) { delete static_cast<Export*>(self); };
  if constexpr (kVersioned) {
    managed->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
    managed->flags = (is_copy ? DLPACK_FLAG_BITMASK_IS_COPIED : 0) |
                     (geometry.is_read_only ? DLPACK_FLAG_BITMASK_READ_ONLY : 0);
  }
  // A consumer renames the capsule, and then calls the deleter itself.
  const auto free_if_unused = [](PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, kName) != 0) {
      delete static_cast<Export*>(PyCapsule_GetPointer(capsule, kName));
    }
  };
  return nb::steal<nb::capsule>(PyCapsule_New(managed, kName, free_if_unused));
}

using IntPair = std::optional<std::pair<int, int>>;

nb::capsule to_dlpack(nb::handle self, nb::handle stream, IntPair max_version, IntPair device,
                      std::optional<bool> copy) {
  if (!stream.is_none() || (device && device->first != kDLCPU)) {
    throw nb::buffer_error("a primref.Array is on the CPU, and has no stream");
  }
  Contents contents = contents_of(self);
  if (copy == true) {
    const Tensor clone = aten::clone(tensor_of(contents));
    contents = {clone.storage()->memory(),
                std::make_shared<Geometry>(clone.dtype(), to_ints(clone.sizes()),
                                           to_ints(clone.strides()))};
  }
  if (max_version && max_version->first >= 1) {
    return export_as<DLManagedTensorVersioned>(contents, copy == true);
  }
  if (contents.geometry->is_read_only) {
    throw nb::buffer_error("DLPack before version 1 cannot export a read-only array");
  }
  return export_as<DLManagedTensor>(contents, copy == true);
}

nb::object to_numpy(nb::handle self, nb::handle dtype, nb::handle copy) {
  const nb::module_ numpy = nb::module_::import_("numpy");
  return numpy.attr("array")(numpy.attr("from_dlpack")(self), dtype, nb::arg("copy") = copy);
}

nb::tuple shape_of(nb::handle self) {
  nb::list sizes;
  for (const std::int64_t size : contents_of(self).geometry->sizes) {
    sizes.append(size);
  }
  return nb::tuple(sizes);
}

std::string describe(nb::handle self) {
  const Tensor tensor = tensor_of(contents_of(self));
  return format_message("primref.Array({})\n{}", {tensor, format_values(tensor)});
}

}  // namespace

nb::object make_array(Memory first, std::shared_ptr<const Geometry> geometry) {
  Array* array = PyObject_New(Array, array_type);
  if (array == nullptr) {
    throw nb::python_error();
  }
  new (&array->contents) Contents{std::move(first), std::move(geometry)};
  return nb::steal(&array->header);
}

void bind_array(nb::module_& module) {
  using namespace nb::literals;
  std::array<PyType_Slot, 3> slots = {{
      {Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
      {Py_tp_doc, const_cast<char*>("A result. torch.from_dlpack and numpy.from_dlpack take it.")},
  }};
  PyType_Spec spec{"primref.Array", sizeof(Array), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots.data()};
  array_type = reinterpret_cast<PyTypeObject*>(PyType_FromSpec(&spec));
  const nb::handle type(array_type);
  module.attr("Array") = type;

  const auto method = [&](const char* name, auto function, auto... arguments) {
    nb::cpp_function_def(function, nb::scope(type), nb::name(name), nb::is_method(), arguments...);
  };
  method("__dlpack__", to_dlpack, nb::kw_only(), "stream"_a = nb::none(),
         "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none());
  method("__dlpack_device__", [](nb::handle) { return std::pair<int, int>(kDLCPU, 0); });
  method("__array__", to_numpy, "dtype"_a = nb::none(), "copy"_a = nb::none());
  method("__repr__", describe);
  const nb::handle property(&PyProperty_Type);
  type.attr("shape") = property(nb::cpp_function(shape_of));
  type.attr("dtype") = property(nb::cpp_function(
      [](nb::handle self) { return to_string(contents_of(self).geometry->dtype); }));
}

}  // namespace primref::python
