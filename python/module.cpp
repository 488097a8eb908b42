#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "primref/core/registry.hpp"
#include "primref/version.hpp"
#include "python/bindings.hpp"

namespace primref::python {
namespace {

/// The exception that PyTorch raises for the same kind of fault.
PyObject* exception_for(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::Index:
      return PyExc_IndexError;
    case ErrorKind::NotImplemented:
      return PyExc_NotImplementedError;
    case ErrorKind::File:
      return PyExc_OSError;
    default:
      return PyExc_RuntimeError;
  }
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    // Unlike PyErr_SetString, this takes bytes that are not UTF-8, as a damaged file has them.
    PyErr_Format(exception_for(error.kind()), "%s", error.what());
  }
}

std::vector<std::string> schemas() {
  std::vector<std::string> texts;
  for (const Operator* op : builtin_ops().all()) {
    texts.push_back(to_string(op->schema()));
  }
  return texts;
}

}  // namespace

void set_python_error() {
  try {
    translate(std::current_exception(), nullptr);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const nb::builtin_exception& error) {
    const bool is_type_error = error.type() == nb::exception_type::type_error;
    PyErr_Format(is_type_error ? PyExc_TypeError : PyExc_BufferError, "%s", error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_Format(PyExc_RuntimeError, "%s", error.what());
  }
}

}  // namespace primref::python

NB_MODULE(_primref, module) {
  using namespace primref::python;
  // What `gc.freeze()` keeps until the process ends would be reported as a leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.def("schemas", schemas, "The schema of every prim and of every op that has a reference.");
  module.attr("__version__") = primref::version();
  bind_array(module);
  bind_handles(module);
  bind_custom_ops(module);
  bind_graphs(module);
  bind_program(module);
  bind_torch_bridge(module);
  bind_torch_graph(module);
  bind_validate(module);
}
