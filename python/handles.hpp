// `primref.Tensor`: the handle that Python refs and kernels work on, traced or real.
#pragma once

#include "primref/core/value.hpp"
#include "python/bindings.hpp"

namespace primref::python {

/// Takes handles, DLPack tensors, numbers, strings, None, and lists or tuples of them.
Value value_from(nb::handle object);
nb::object value_to(const Value& value);

/// Whether a Python exception stands for `ErrorKind::Undecided`.
bool is_undecided(const nb::python_error& error);

}  // namespace primref::python
