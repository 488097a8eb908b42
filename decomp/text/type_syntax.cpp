// Prints and parses types, and the sizes in them.

#include <algorithm>
#include <array>
#include <cctype>

#include "decomp/text/syntax.hpp"

namespace primref {
namespace {

constexpr std::array<std::string_view, kEveryDType.size()> kDTypeNames = {
    "Bool", "Byte",     "Char",  "Short",  "Int",          "Long",
    "Half", "BFloat16", "Float", "Double", "ComplexFloat", "ComplexDouble"};
constexpr std::array<std::string_view, 4> kCategoryNames = {"bool", "int", "float", "complex"};

std::string sizes_text(const Shape& sizes) {
  std::vector<std::string> items;
  for (const Dim size : sizes) {
    items.push_back(is_anonymous(size) ? "*" : to_string(size));
  }
  return text::joined(items);
}

std::string tensor_text(const ValueType& type) {
  const std::string dtype(type.dtype ? kDTypeNames[static_cast<std::size_t>(*type.dtype)] : "");
  if (!type.sizes) {
    return dtype + "Tensor";
  }
  std::string text = (type.dtype ? dtype : "Tensor") + "(" + sizes_text(*type.sizes);
  if (type.strides && is_concrete(*type.sizes) && is_concrete(*type.strides) &&
      !known_equal(*type.strides, contiguous_strides(*type.sizes))) {
    text += ", strides=[" + sizes_text(*type.strides) + "]";
  }
  return text + ")";
}

/// Arithmetic on sizes, with Python's precedence.
class SizeParser {
 public:
  SizeParser(Scanner& scanner, text::SizeNames& sizes) : scanner_(scanner), sizes_(sizes) {}

  Dim size() { return scanner_.accept("*") ? Dim::unknown() : sum(0); }

 private:
  Dim sum(int depth) {
    Dim total = product(depth);
    while (scanner_.peek() == '+' || scanner_.peek() == '-') {
      scanner_.accept("+");
      total += product(depth);
    }
    return total;
  }

  Dim product(int depth) {
    Dim total = factor(depth);
    while (scanner_.peek() == '*' || scanner_.peek() == '/') {
      if (scanner_.accept("*")) {
        total *= factor(depth);
      } else {
        scanner_.expect("//");
        const Dim divisor = factor(depth);
        if (divisor.is(0)) {
          scanner_.fail_here("a size is divided by zero");
        }
        total = total / divisor;
      }
    }
    return total;
  }

  Dim factor(int depth) {
    text::check_nesting(scanner_, depth);
    if (scanner_.accept("-")) {
      return -factor(depth + 1);
    }
    if (scanner_.accept("(")) {
      const Dim inner = conditional(depth + 1);
      scanner_.expect(")");
      return inner;
    }
    if (std::isdigit(static_cast<unsigned char>(scanner_.peek())) != 0) {
      const std::size_t start = scanner_.position();
      const Scalar number = scanner_.real_number();
      if (!number.is_integer()) {
        scanner_.fail_at(start, "a size must be an integer");
      }
      return number.to_dim();
    }
    const std::string_view name = scanner_.word("a size");
    return scanner_.peek() == '(' ? function(name, depth + 1) : symbol(std::string(name));
  }

  Dim symbol(const std::string& name) {
    if (!sizes_.is_complete) {
      sizes_.names.insert(name);
    }
    return Dim::symbol(name,
                       sizes_.names.contains(name) ? 0 : std::numeric_limits<std::int64_t>::min());
  }

  Dim conditional(int depth) {
    const Dim if_true = sum(depth);
    if (!scanner_.accept("if")) {
      return if_true;
    }
    const Dim left = sum(depth);
    using enum Condition::Relation;
    for (const auto& [sign, relation] :
         {std::pair{"==", Equal}, {"!=", NotEqual}, {"<=", LessEqual}, {"<", Less}}) {
      if (scanner_.accept(sign)) {
        const Condition condition(left, relation, sum(depth));
        scanner_.expect("else");
        return select(condition, if_true, sum(depth));
      }
    }
    scanner_.fail_here("expected ==, !=, < or <=");
  }

  Dim function(std::string_view name, int depth) {
    if (name != "min" && name != "max" && name != "broadcast") {
      scanner_.fail_here("the functions of sizes are min, max and broadcast");
    }
    scanner_.expect("(");
    Dim result = sum(depth);
    while (scanner_.accept(",")) {
      const Dim next = sum(depth);
      if (name == "broadcast") {
        result = select(result == 1, next, result);
      } else {
        result = name == "min" ? min(result, next) : max(result, next);
      }
    }
    scanner_.expect(")");
    return result;
  }

  Scanner& scanner_;
  text::SizeNames& sizes_;
};

void parse_tensor_details(Scanner& scanner, text::SizeNames& names, ValueType& type) {
  const std::size_t start = scanner.position();
  SizeParser sizes(scanner, names);
  type.sizes.emplace();
  const auto accept_key = [&](std::string_view key) {
    const std::size_t before = scanner.position();
    const bool found = scanner.accept(key) && scanner.accept("=");
    scanner.rewind(found ? scanner.position() : before);
    return found;
  };
  text::comma_separated(scanner, ")", [&] {
    if (accept_key("strides")) {
      type.strides.emplace();
      scanner.expect("[");
      text::comma_separated(scanner, "]", [&] { type.strides->push_back(sizes.size()); });
    } else if (accept_key("requires_grad") || accept_key("device")) {
      scanner.word("a value", ":");
    } else {
      type.sizes->push_back(sizes.size());
    }
  });
  try {
    check_layout({*type.sizes, type.strides.value_or(contiguous_strides(*type.sizes))});
  } catch (const Error& error) {
    scanner.fail_at(start, error.what());
  }
}

ValueType parse_named_type(Scanner& scanner, text::SizeNames& sizes) {
  scanner.peek();
  const std::size_t start = scanner.position();
  std::string_view name = scanner.word("a type");
  if (const auto* found = std::ranges::find(kCategoryNames, name); found != kCategoryNames.end()) {
    return {.kind = Value::Kind::Scalar,
            .category = static_cast<Category>(found - kCategoryNames.begin())};
  }
  using enum Value::Kind;
  for (const auto& [word, kind] : {std::pair{"NoneType", None},
                                   {"None", None},
                                   {"Scalar", Scalar},
                                   {"number", Scalar},
                                   {"str", String},
                                   {"Device", String}}) {
    if (name == word) {
      return {.kind = kind};
    }
  }
  if (name == "Any" || name == "Generator") {
    return {};
  }
  ValueType type{.kind = Tensor};
  name.remove_suffix(name.ends_with("Tensor") ? 6 : 0);
  if (!name.empty()) {
    const auto* found = std::ranges::find(kDTypeNames, name);
    if (found == kDTypeNames.end()) {
      scanner.fail_at(start, format_message("'{}' is not a type", {scanner.text_since(start)}));
    }
    type.dtype = kEveryDType[found - kDTypeNames.begin()];
  }
  if (scanner.accept("(")) {
    parse_tensor_details(scanner, sizes, type);
  }
  return type;
}

}  // namespace

ValueType text::parse_type(Scanner& scanner, SizeNames& sizes, int depth) {
  check_nesting(scanner, depth);
  ValueType type;
  if (scanner.accept("(")) {
    type = {.kind = Value::Kind::List, .is_tuple = true};
    comma_separated(scanner, ")",
                    [&] { type.elements.push_back(parse_type(scanner, sizes, depth + 1)); });
  } else {
    type = parse_named_type(scanner, sizes);
  }
  while (scanner.peek() == '?' || scanner.peek() == '[') {
    check_nesting(scanner, ++depth);
    if (scanner.accept("?")) {
      type = {};
    } else {
      scanner.expect("[]");
      type = {.kind = Value::Kind::List, .elements = {std::move(type)}};
    }
  }
  return type;
}

std::string to_string(const ValueType& type) {
  if (!type.kind) {
    return "Any";
  }
  switch (*type.kind) {
    case Value::Kind::None:
      return "NoneType";
    case Value::Kind::Tensor:
      return tensor_text(type);
    case Value::Kind::Scalar:
      return std::string(type.category ? kCategoryNames[static_cast<std::size_t>(*type.category)]
                                       : "Scalar");
    case Value::Kind::String:
      return "str";
    case Value::Kind::List:
      break;
    default:
      return "int";  // TorchScript numbers its dtypes and memory formats.
  }
  std::vector<std::string> items;
  for (const ValueType& item : type.elements) {
    items.push_back(to_string(item));
  }
  if (type.is_tuple) {
    return "(" + text::joined(items) + ")";
  }
  return (items.empty() ? "Any" : items.front()) + "[]";
}

}  // namespace primref
