// Python's numbers, strings and None, to and from primref's.
#pragma once

#include <optional>

#include "primref/core/value.hpp"
#include "python/bindings.hpp"

namespace primref::python {

/// Empty if `object` is no number.
std::optional<Scalar> number_from(nb::handle object);
nb::object number_to(const Scalar& number);

/// For None, a number, a string, or a list of them.
nb::object plain_to(const Value& value);

}  // namespace primref::python
