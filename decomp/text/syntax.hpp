// The parts of the text form below the level of nodes: types, sizes and literals.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/scanner.hpp"
#include "decomp/graph/types.hpp"
#include "primref/graph/text.hpp"

namespace primref::text {

/// Nothing may nest deeper, so that no text can exhaust the stack.
inline constexpr int kMaxNesting = 64;

void check_nesting(Scanner& scanner, int depth);

/// Parses items up to and including `closing`.
template <class ParseItem>
void comma_separated(Scanner& scanner, std::string_view closing, ParseItem parse_item) {
  if (scanner.accept(closing)) {
    return;
  }
  do {
    parse_item();
  } while (scanner.accept(","));
  scanner.expect(closing);
}

std::string joined(const std::vector<std::string>& items, std::string_view separator = ", ");

/// The names in the types of a graph's inputs are sizes, and so not negative. Others may be.
struct SizeNames {
  std::unordered_set<std::string> names;
  bool is_complete = false;
};

ValueType parse_type(Scanner& scanner, SizeNames& sizes, int depth = 0);

/// A number, a string, `None`, `True`, a dtype or memory format by name, or a list of those.
Value parse_literal(Scanner& scanner, int depth = 0);
std::string literal_text(const Value& value);

/// What follows `value=` in a `prim::Constant` of this type.
Value parse_constant(Scanner& scanner, const ValueType& type);
std::string constant_text(const Value& value);

/// The names of a graph's values, changed where the syntax does not allow them.
std::vector<std::string> printable_names(const Graph& graph);
/// For each value, the constant that is printed in its place, or null.
std::vector<const Value*> inline_constants(const Graph& graph);

}  // namespace primref::text
