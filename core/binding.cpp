// Matches the values of a call to the arguments of a schema.

#include "primref/core/schema.hpp"

namespace primref {
namespace {

std::optional<Value> only_if(bool fits, const Value& value) {
  return fits ? std::optional(value) : std::nullopt;
}

std::optional<Value> coerce_list(const Type& type, const Value& value) {
  const Values repeated(value.is_scalar() ? type.length.value_or(0) : 0, value);
  if (!value.is_list() && repeated.empty()) {
    return std::nullopt;
  }
  Values items;
  for (const Value& item : value.is_list() ? value.list() : repeated) {
    std::optional<Value> coerced = coerce(type.elements.front(), item);
    if (!coerced) {
      return std::nullopt;
    }
    items.push_back(*std::move(coerced));
  }
  return Value(std::move(items));
}

std::optional<Value> coerce_number(Type::Kind kind, const Scalar& number) {
  switch (kind) {
    case Type::Kind::Tensor:
    case Type::Kind::Scalar:
      return Value(number);
    case Type::Kind::Int:
    case Type::Kind::Layout:
      return number.is_exact() ? std::optional<Value>(number.to_dim()) : std::nullopt;
    case Type::Kind::Bool:
      return only_if(number.is_exact(), number.to_bool());
    case Type::Kind::Float:
      return only_if(!number.is_complex(), number.is_concrete() ? number.to_double() : number);
    case Type::Kind::Complex:
      return Value(Scalar::complex(number.to_double(), number.imag()));
    case Type::Kind::ScalarType:
      return number.is_integer() ? std::optional<Value>(dtype_of_scalar_type_code(number.to_int()))
                                 : std::nullopt;
    case Type::Kind::MemoryFormat:
      if (number.is_integer() && number.to_int() >= 0 && number.to_int() <= 3) {
        return Value(static_cast<MemoryFormat>(number.to_int()));
      }
      return std::nullopt;
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<Value> coerce(const Type& type, const Value& value) {
  if (type.kind == Type::Kind::Other) {
    return value;
  }
  if (type.kind == Type::Kind::Optional) {
    return value.is_none() ? std::optional(value) : coerce(type.elements.front(), value);
  }
  if (type.kind == Type::Kind::List) {
    return coerce_list(type, value);
  }
  switch (value.kind()) {
    case Value::Kind::Scalar:
      return coerce_number(type.kind, value.scalar());
    case Value::Kind::Tensor:
    case Value::Kind::None:  // Autograd passes an undefined tensor as None.
      return only_if(type.kind == Type::Kind::Tensor, value);
    case Value::Kind::DType:
      return only_if(type.kind == Type::Kind::ScalarType, value);
    case Value::Kind::MemoryFormat:
      return only_if(type.kind == Type::Kind::MemoryFormat, value);
    case Value::Kind::String:
      return only_if(type.kind == Type::Kind::String || type.kind == Type::Kind::Device, value);
    default:
      return std::nullopt;
  }
}

Values bind_arguments(const Schema& schema, Arguments positional, const Keywords& keywords) {
  const std::size_t count = schema.arguments.size();
  check(positional.size() <= count, "takes at most {} arguments, but got {}", count,
        positional.size());
  std::vector<const Value*> given(count, nullptr);
  for (std::size_t i = 0; i < positional.size(); ++i) {
    given[i] = &positional[i];
  }
  for (const auto& [name, value] : keywords) {
    const std::optional<std::size_t> index = schema.index_of(name);
    if (!index) {
      fail("has no argument '{}'", name);
    }
    check(given[*index] == nullptr, "got argument '{}' twice", name);
    given[*index] = &value;
  }
  Values values;
  values.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    const Argument& argument = schema.arguments[i];
    std::optional<Value> value =
        given[i] != nullptr ? coerce(argument.type, *given[i]) : argument.default_value;
    if (!value) {
      check(given[i] != nullptr, "argument '{}' is missing", argument.name);
      fail("argument '{}' must be {}, but got {}", argument.name, argument.type, *given[i]);
    }
    values.push_back(*std::move(value));
  }
  return values;
}

}  // namespace primref
