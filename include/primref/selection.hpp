// Which ops a selective build keeps. The meson option `ops` defines PRIMREF_SELECTED_OPS.
#pragma once

#include <string_view>

#pragma GCC visibility push(default)
namespace primref {

/// Whether the comma-separated `list` has the op with this full name or schema. An entry without an
/// overload, such as "aten::add", stands for all of them.
constexpr bool lists_op(std::string_view list, std::string_view op) {
  const std::string_view full_name = op.substr(0, op.find_first_of("( "));
  const std::string_view name = full_name.substr(0, full_name.find('.'));
  while (!list.empty()) {
    const std::string_view entry = list.substr(0, list.find(','));
    if (entry == full_name || entry == name) {
      return true;
    }
    list.remove_prefix(entry.size() + (entry.size() < list.size() ? 1 : 0));
  }
  return false;
}

/// Empty in a full build.
inline constexpr std::string_view kSelectedOps =
#ifdef PRIMREF_SELECTED_OPS
    PRIMREF_SELECTED_OPS;
#else
    "";
#endif

/// Whether this build registers the op. Under `if constexpr`, an unlisted op's code is left out.
constexpr bool is_selected(std::string_view op) {
  return kSelectedOps.empty() || lists_op(kSelectedOps, op);
}

}  // namespace primref
#pragma GCC visibility pop
