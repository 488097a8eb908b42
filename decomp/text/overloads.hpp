// Chooses among the overloads of a name by the types of the arguments.
#pragma once

#include <string_view>

#include "decomp/graph/types.hpp"

namespace primref {

/// The types of a call's arguments. Those that have defaults may be missing.
struct GivenTypes {
  std::vector<const ValueType*> positional;
  std::vector<std::pair<std::string_view, const ValueType*>> keywords;
  std::optional<std::size_t> result_count;
};

GivenTypes given_types(const Graph& graph, const Graph::Node& node);

/// The overload of `name` that fits best, or null.
const Operator* choose_overload(std::string_view name, const GivenTypes& given);
bool fits(const Operator& op, const GivenTypes& given);

/// The schemas of the overloads, each on a new line, for messages.
std::string list_overloads(std::string_view name);

}  // namespace primref
