// What the schemas of all factories have in common.
#pragma once

#include <string>
#include <string_view>

#include "primref/core/error.hpp"

namespace primref::refs {

/// A factory's schema: `head` has its name and own arguments, and the options follow.
inline std::string factory(std::string_view head, bool with_format = false) {
  return format_message(
      "{}, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? "
      "pin_memory=None{}) -> Tensor",
      {head, with_format ? ", MemoryFormat? memory_format=None" : ""});
}

}  // namespace primref::refs
