// The parts of the Python module.
#pragma once

#include <nanobind/nanobind.h>

namespace primref::python {

namespace nb = nanobind;

void bind_torch_bridge(nb::module_& module);

}  // namespace primref::python
