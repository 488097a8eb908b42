// Prints and parses the values of constants.

#include <algorithm>
#include <cctype>

#include "decomp/text/syntax.hpp"

namespace primref::text {
namespace {

/// A larger tensor is printed as `<Tensor>`, without its data.
constexpr std::int64_t kMaxPrintedElements = 1024;

std::string quote(std::string_view text) {
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\"\\";
  constexpr std::string_view kLetters = "abfnrtv\"\\";
  std::string quoted = "\"";
  for (const char c : text) {
    const std::size_t special = kMeanings.find(c);
    quoted +=
        special == std::string_view::npos ? std::string{c} : std::string{'\\', kLetters[special]};
  }
  return quoted + '"';
}

std::optional<Value> value_named(std::string_view name) {
  if (name == "None") {
    return Value();
  }
  if (name == "True" || name == "False") {
    return Value(name == "True");
  }
  using enum MemoryFormat;
  for (const MemoryFormat format : {Contiguous, Preserve, ChannelsLast, ChannelsLast3d}) {
    if (name == to_string(format)) {
      return Value(format);
    }
  }
  const std::optional<DType> dtype = dtype_named(name);
  return dtype ? std::optional<Value>(*dtype) : std::nullopt;
}

/// TorchScript writes a complex element as `(1,2)`.
Scalar parse_element(Scanner& scanner) {
  if (!scanner.accept("(")) {
    return scanner.number();
  }
  const double real = scanner.real_number().to_double();
  scanner.expect(",");
  const double imag = scanner.real_number().to_double();
  scanner.expect(")");
  return Scalar::complex(real, imag);
}

Tensor parse_tensor(Scanner& scanner, const ValueType& type) {
  scanner.peek();
  const std::size_t start = scanner.position();
  if (!type.dtype || !type.sizes || !is_concrete(*type.sizes)) {
    scanner.fail_here("a tensor constant needs a type with its dtype and sizes");
  }
  if (!scanner.accept("{")) {
    // TorchScript leaves out the data of a large tensor, and rounds that of a small one.
    if (!scanner.accept("<Tensor>")) {
      scanner.until("]\n");
      scanner.expect("]");
    }
    return Tensor::abstract(*type.dtype, *type.sizes,
                            type.strides.value_or(contiguous_strides(*type.sizes)));
  }
  std::vector<Scalar> elements;
  comma_separated(scanner, "}", [&] { elements.push_back(parse_element(scanner)); });
  if (product(*type.sizes) != elements.size()) {
    scanner.fail_at(start, format_message("{} elements do not fill {}", {elements.size(), type}));
  }
  return Tensor::of(*type.dtype, *type.sizes, elements);
}

/// `value` in the category that `type` states: TorchScript writes `True` as 1.
Value as_declared(const Value& value, const ValueType& type) {
  if (value.is_list() && !type.is_tuple && !type.elements.empty()) {
    Values items;
    for (const Value& item : value.list()) {
      items.push_back(as_declared(item, type.elements.front()));
    }
    return items;
  }
  if (!value.is_scalar() || !type.category || !value.scalar().is_exact()) {
    return value;
  }
  const Scalar& number = value.scalar();
  if (type.category == Category::Bool) {
    return number.to_bool();
  }
  return type.category == Category::Integer ? Value(number.to_dim()) : Value(number.to_double());
}

}  // namespace

void check_nesting(Scanner& scanner, int depth) {
  if (depth > kMaxNesting) {
    scanner.fail_here(format_message("nesting is deeper than the limit of {}", {kMaxNesting}));
  }
}

std::string joined(const std::vector<std::string>& items, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    text.append(i == 0 ? "" : separator).append(items[i]);
  }
  return text;
}

Value parse_literal(Scanner& scanner, int depth) {
  check_nesting(scanner, depth);
  const char next = scanner.peek();
  if (next == '"' || next == '\'') {
    return scanner.quoted();
  }
  if (next == '[' || next == '(') {
    scanner.expect(next == '[' ? "[" : "(");
    Values items;
    comma_separated(scanner, next == '[' ? "]" : ")",
                    [&] { items.push_back(parse_literal(scanner, depth + 1)); });
    return items;
  }
  if (std::isalpha(static_cast<unsigned char>(next)) != 0) {
    const std::size_t start = scanner.position();
    const std::string_view name = scanner.word("a value");
    if (std::optional<Value> value = value_named(name)) {
      return *std::move(value);
    }
    if (!name.starts_with("inf") && !name.starts_with("nan")) {
      scanner.fail_at(start, format_message("'{}' is not a value; names start with %", {name}));
    }
    scanner.rewind(start);
  }
  return scanner.number();
}

std::string literal_text(const Value& value) {
  if (!value.is_list()) {
    return value.kind() == Value::Kind::String ? quote(value.string()) : to_string(value);
  }
  std::vector<std::string> items;
  for (const Value& item : value.list()) {
    items.push_back(literal_text(item));
  }
  return "[" + joined(items) + "]";
}

Value parse_constant(Scanner& scanner, const ValueType& type) {
  return type.kind == Value::Kind::Tensor ? parse_tensor(scanner, type)
                                          : as_declared(parse_literal(scanner), type);
}

std::string constant_text(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::DType:
      return to_string(scalar_type_code(value.dtype()));
    case Value::Kind::MemoryFormat:
      return to_string(static_cast<int>(value.memory_format()));
    case Value::Kind::Scalar:
      return value.scalar().is_bool() ? to_string(value.scalar().to_int()) : to_string(value);
    case Value::Kind::Tensor:
      break;
    default:
      return literal_text(value);
  }
  const Tensor& tensor = value.tensor();
  if (!tensor.has_data() || tensor.numel() > kMaxPrintedElements) {
    return "<Tensor>";
  }
  std::vector<std::string> elements;
  for (const Scalar& element : tensor.values()) {
    elements.push_back(constant_text(element));
  }
  return "{" + joined(elements) + "}";
}

}  // namespace primref::text
