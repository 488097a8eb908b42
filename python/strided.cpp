#include "python/strided.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <bit>

#include "python/array.hpp"
#include "python/dlpack.hpp"
#include "python/plain_values.hpp"

namespace primref::python {
namespace {

nb::object array_at(Memory first, Geometry geometry) {
  return make_array(std::move(first), std::make_shared<const Geometry>(std::move(geometry)));
}

Value value_called(const std::string& name) {
  using enum MemoryFormat;
  for (const MemoryFormat format : {Contiguous, Preserve, ChannelsLast, ChannelsLast3d}) {
    if (to_string(format) == name) {
      return format;
    }
  }
  return dtype_called(name);
}

}  // namespace

DType dtype_called(std::string_view name) {
  const std::optional<DType> dtype = dtype_named(name);
  check(dtype.has_value(), ErrorKind::NotImplemented, "{} is not a supported dtype", name);
  return *dtype;
}

DTypeSet dtypes_called(nb::handle names) {
  DTypeSet dtypes = names.is_none() ? kAllDTypes : DTypeSet{};
  for (const nb::handle name : names.is_none() ? nb::list() : nb::list(names)) {
    dtypes = dtypes | DTypeSet{dtype_called(nb::cast<std::string_view>(name))};
  }
  return dtypes;
}

nb::object to_strided(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::Tensor: {
      const Tensor& x = value.tensor();
      const Storage& storage = *x.storage();
      return nb::cast(
          Strided{array_at(storage.memory(), {DType::UInt8, {storage.bytes().value()}, {1}}),
                  to_string(x.dtype()), to_ints(x.sizes()), to_ints(x.strides()),
                  x.offset().value(), std::bit_cast<std::uintptr_t>(x.data())});
    }
    case Value::Kind::DType:
      return nb::cast(Named{to_string(value.dtype())});
    case Value::Kind::MemoryFormat:
      return nb::cast(Named{to_string(value.memory_format())});
    case Value::Kind::List: {
      nb::list items;
      for (const Value& item : value.list()) {
        items.append(to_strided(item));
      }
      return items;
    }
    default:
      return plain_to(value);
  }
}

Value FromStrided::operator()(nb::handle object) {
  if (object.is_none()) {
    return {};
  }
  if (nb::isinstance<Strided>(object)) {
    return tensor(nb::cast<const Strided&>(object));
  }
  if (nb::isinstance<Named>(object)) {
    return value_called(nb::cast<const Named&>(object).name);
  }
  if (nb::isinstance<nb::str>(object)) {
    return nb::str(object).c_str();
  }
  if (nb::isinstance<nb::list>(object) || nb::isinstance<nb::tuple>(object)) {
    Values items;
    for (const nb::handle item : object) {
      items.push_back((*this)(item));
    }
    return items;
  }
  if (is_tensor(object)) {
    return borrow(object).wrap();
  }
  const std::optional<Scalar> number = number_from(object);
  check(number.has_value(), ErrorKind::NotImplemented, "a {} is no value of an op",
        nb::inst_name(object).c_str());
  return *number;
}

Tensor FromStrided::tensor(const Strided& strided) {
  const Tensor bytes = borrow(strided.storage).wrap();
  std::shared_ptr<Storage> storage = bytes.storage();
  if (bytes.numel() > 0) {
    storage = storages_.try_emplace(bytes.data(), storage).first->second;
  }
  return {dtype_called(strided.dtype),
          {to_shape(strided.sizes), to_shape(strided.strides), strided.offset},
          storage};
}

void bind_strided(nb::module_& module) {
  nb::class_<Named>(module, "Named").def(nb::init<std::string>()).def_ro("name", &Named::name);
  nb::class_<Strided>(module, "Strided")
      .def(nb::init<nb::object, std::string, Ints, Ints, std::int64_t>())
      .def_ro("storage", &Strided::storage)
      .def_ro("dtype", &Strided::dtype)
      .def_ro("sizes", &Strided::sizes)
      .def_ro("strides", &Strided::strides)
      .def_ro("offset", &Strided::offset)
      .def("is_at",
           [](const Strided& self, std::uintptr_t address, const Ints& sizes, const Ints& strides) {
             return self.address == address && self.sizes == sizes && self.strides == strides;
           })
      .def("array", [](nb::handle self) {
        const Tensor x = FromStrided()(self).tensor();
        return array_at(Memory(x.storage()->memory(), x.data()),
                        {x.dtype(), to_ints(x.sizes()), to_ints(x.strides())});
      });
}

}  // namespace primref::python
