// The parts of the Python module.
#pragma once

#include <nanobind/nanobind.h>

namespace primref::python {

namespace nb = nanobind;

/// Inside a `catch`, sets the Python exception for what was caught.
void set_python_error();

void bind_array(nb::module_& module);
void bind_custom_ops(nb::module_& module);
void bind_graphs(nb::module_& module);
void bind_handles(nb::module_& module);
void bind_program(nb::module_& module);
void bind_torch_bridge(nb::module_& module);
void bind_torch_graph(nb::module_& module);
void bind_validate(nb::module_& module);

}  // namespace primref::python
