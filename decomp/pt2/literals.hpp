// The plain values in a program's JSON. Its enums are numbered differently from c10's.
#pragma once

#include "io/json.hpp"
#include "primref/core/value.hpp"

namespace primref::pt2 {

DType dtype_from(const io::Json& code);

/// The value under a tag such as "as_int" or "as_floats".
Value literal_from(const io::Json& tagged);

}  // namespace primref::pt2
