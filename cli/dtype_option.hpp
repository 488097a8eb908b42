// The `--dtype` option, which may be repeated.
#pragma once

#include <string>
#include <vector>

#include "primref/core/dtype.hpp"
#include "primref/core/error.hpp"

namespace primref::cli {

inline DTypeSet parse_dtypes(const std::vector<std::string>& names, DTypeSet if_none) {
  DTypeSet dtypes = names.empty() ? if_none : DTypeSet{};
  for (const std::string& name : names) {
    check(dtype_named(name).has_value(), "there is no dtype '{}'", name);
    dtypes = dtypes | DTypeSet{*dtype_named(name)};
  }
  return dtypes;
}

}  // namespace primref::cli
