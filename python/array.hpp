// `primref.Array`: a result that any DLPack consumer can take. It is written on Python's C API
// because making one has to cost only a few tens of nanoseconds.
#pragma once

#include <dlpack/dlpack.h>

#include <memory>

#include "primref/core/tensor.hpp"
#include "primref/executor/plugin.hpp"
#include "python/bindings.hpp"

namespace primref::python {

/// All about a tensor but its address. The results of repeated calls share one.
struct Geometry {
  DType dtype;
  Ints sizes;
  Ints strides;
  bool is_read_only = false;
};

/// `first` points at the first element.
nb::object make_array(Memory first, std::shared_ptr<const Geometry> geometry);

}  // namespace primref::python
