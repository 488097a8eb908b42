#include <algorithm>
#include <array>
#include <cctype>

#include "core/scanner.hpp"
#include "primref/core/schema.hpp"

namespace primref {
namespace {

constexpr int kMaxNesting = 16;
constexpr std::int64_t kMaxFixedLength = 1024;

Type::Kind kind_named(std::string_view name) {
  using enum Type::Kind;
  constexpr auto kKinds = std::to_array<std::pair<std::string_view, Type::Kind>>({
      {"Tensor", Tensor},
      {"int", Int},
      {"SymInt", Int},
      {"DeviceIndex", Int},
      {"float", Float},
      {"SymFloat", Float},
      {"complex", Complex},
      {"bool", Bool},
      {"SymBool", Bool},
      {"Scalar", Scalar},
      {"str", String},
      {"ScalarType", ScalarType},
      {"MemoryFormat", MemoryFormat},
      {"Layout", Layout},
      {"Device", Device},
      {"Generator", Generator},
  });
  const auto* found =
      std::ranges::find(kKinds, name, [](const auto& entry) { return entry.first; });
  return found == kKinds.end() ? Other : found->second;
}

Type wrapped(Type::Kind kind, Type element) {
  Type type;
  type.kind = kind;
  type.elements.push_back(std::move(element));
  return type;
}

bool has_fixed_length(const Type& type) {
  return type.length || std::ranges::any_of(type.elements, has_fixed_length);
}

class SchemaParser {
 public:
  explicit SchemaParser(std::string_view text) : scanner_(text) {}

  Schema schema() {
    Schema schema;
    schema.name = scanner_.word("an op name", ":");
    if (scanner_.accept(".")) {
      schema.overload = scanner_.word("an overload name");
    }
    scanner_.expect("(");
    schema.variadic_arguments = argument_list(schema.arguments, /*named=*/true);
    scanner_.expect("->");
    if (scanner_.accept("(")) {
      schema.variadic_returns = argument_list(schema.returns, /*named=*/false);
    } else if (scanner_.accept("...")) {
      schema.variadic_returns = true;
    } else {
      schema.returns.push_back(argument(/*named=*/false));
    }
    if (!scanner_.at_end()) {
      scanner_.fail_here("expected the end of the schema");
    }
    return schema;
  }

 private:
  /// Parses items up to and including `closing`.
  template <class ParseItem>
  void comma_separated(std::string_view closing, ParseItem parse_item) {
    if (scanner_.accept(closing)) {
      return;
    }
    do {
      parse_item();
    } while (scanner_.accept(","));
    scanner_.expect(closing);
  }

  /// Returns whether the list is variadic.
  bool argument_list(std::vector<Argument>& arguments, bool named) {
    bool keyword_only = false;
    bool variadic = false;
    comma_separated(")", [&] {
      if (variadic) {
        scanner_.fail_here("nothing may follow '...'");
      }
      if (scanner_.accept("*")) {
        keyword_only = true;
      } else if (scanner_.accept("...")) {
        variadic = true;
      } else {
        arguments.push_back(argument(named));
        arguments.back().keyword_only = keyword_only;
      }
    });
    return variadic;
  }

  Argument argument(bool named) {
    Argument argument;
    argument.type = type(0);
    if (named || std::isalpha(static_cast<unsigned char>(scanner_.peek())) != 0 ||
        scanner_.peek() == '_') {
      argument.name = scanner_.word("an argument name");
    }
    if (named && scanner_.accept("=")) {
      scanner_.peek();
      const std::size_t start = scanner_.position();
      argument.default_value = coerce(argument.type, literal(0));
      argument.default_text = scanner_.text_since(start);
      if (!argument.default_value) {
        scanner_.fail_at(start, "the default is not of type " + to_string(argument.type));
      }
    }
    return argument;
  }

  Type type(int depth) {
    check_nesting(depth);
    Type type;
    if (scanner_.peek() != '(') {
      type.name = scanner_.word("a type", ".");
      type.kind = kind_named(type.name);
    }
    constexpr std::array<std::string_view, 6> kGenerics = {"",     "Dict",  "Future",
                                                           "RRef", "Await", "Union"};
    if (std::ranges::contains(kGenerics, type.name)) {
      scanner_.expect("(");
      comma_separated(")", [&] { type.elements.push_back(this->type(depth + 1)); });
    }
    for (;; check_nesting(++depth)) {
      if (scanner_.accept("(")) {
        type.alias = alias();
      } else if (scanner_.accept("?")) {
        type = wrapped(Type::Kind::Optional, std::move(type));
      } else if (scanner_.accept("[")) {
        const std::optional<std::int64_t> length = list_length(type);
        type = wrapped(Type::Kind::List, std::move(type));
        type.length = length;
      } else {
        return type;
      }
    }
  }

  std::optional<std::int64_t> list_length(const Type& element) {
    if (scanner_.accept("]")) {
      return std::nullopt;
    }
    const std::size_t start = scanner_.position();
    // One number stands for a whole list of fixed length, so nested ones would multiply.
    if (has_fixed_length(element)) {
      scanner_.fail_at(start, "a list of fixed length cannot hold another");
    }
    const Scalar length = scanner_.number();
    if (!length.is_integer() || length.to_int() < 0 || length.to_int() > kMaxFixedLength) {
      scanner_.fail_at(start, "expected a length from 0 to " + to_string(kMaxFixedLength));
    }
    scanner_.expect("]");
    return length.to_int();
  }

  AliasInfo alias() {
    const auto sets = [&] {
      std::vector<std::string> names;
      do {
        names.emplace_back(scanner_.word("an alias set", "*$"));
      } while (scanner_.accept("|"));
      return names;
    };
    AliasInfo alias;
    alias.before = sets();
    alias.is_written = scanner_.accept("!");
    if (scanner_.accept("->")) {
      alias.after = sets();
    }
    scanner_.expect(")");
    return alias;
  }

  Value literal(int depth) {
    check_nesting(depth);
    if (scanner_.accept("None")) {
      return {};
    }
    if (scanner_.accept("True")) {
      return true;
    }
    if (scanner_.accept("False")) {
      return false;
    }
    if (scanner_.accept("[")) {
      Values items;
      comma_separated("]", [&] { items.push_back(literal(depth + 1)); });
      return items;
    }
    const bool is_string = scanner_.peek() == '"' || scanner_.peek() == '\'';
    return is_string ? Value(scanner_.quoted()) : Value(scanner_.number());
  }

  void check_nesting(int depth) {
    if (depth > kMaxNesting) {
      scanner_.fail_here("nested more than " + to_string(kMaxNesting) + " deep");
    }
  }

  Scanner scanner_;
};

}  // namespace

Schema parse_schema(std::string_view text) { return SchemaParser(text).schema(); }

}  // namespace primref
