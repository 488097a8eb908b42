#include "python/plain_values.hpp"

namespace primref::python {

std::optional<Scalar> number_from(nb::handle object) {
  PyObject* raw = object.ptr();
  if (PyBool_Check(raw)) {
    return raw == Py_True;
  }
  if (PyFloat_Check(raw)) {
    return PyFloat_AsDouble(raw);
  }
  if (PyIndex_Check(raw) != 0) {
    std::int64_t value = 0;
    if (!nb::try_cast(nb::int_(object), value)) {
      fail("{} does not fit in int64", nb::str(object).c_str());
    }
    return value;
  }
  if (PyComplex_Check(raw)) {
    return Scalar::complex(PyComplex_RealAsDouble(raw), PyComplex_ImagAsDouble(raw));
  }
  return std::nullopt;
}

nb::object number_to(const Scalar& number) {
  if (number.is_exact()) {
    return number.is_bool() ? nb::cast(number.to_bool()) : nb::cast(number.to_int());
  }
  return number.is_complex() ? nb::steal(PyComplex_FromDoubles(number.to_double(), number.imag()))
                             : nb::cast(number.to_double());
}

nb::object plain_to(const Value& value) {
  if (value.is_none()) {
    return nb::none();
  }
  if (value.is_scalar()) {
    return number_to(value.scalar());
  }
  if (!value.is_list()) {
    return nb::str(value.string().data(), value.string().size());
  }
  nb::list items;
  for (const Value& item : value.list()) {
    items.append(plain_to(item));
  }
  return items;
}

}  // namespace primref::python
