// A boxed argument or result of an op.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "primref/core/tensor.hpp"

#pragma GCC visibility push(default)
namespace primref {

class Value;
using Values = std::vector<Value>;
using Arguments = std::span<const Value>;

/// None, a tensor, a number, a dtype, a memory format, a string, or a list of values. Several
/// results are a list. An undefined tensor is None, and a number in a `Tensor` is a number.
class Value {
 public:
  enum class Kind : std::uint8_t { None, Tensor, Scalar, DType, MemoryFormat, String, List };

  Value();
  Value(std::nullopt_t);
  Value(const Tensor& tensor);
  Value(const Scalar& scalar);
  template <class Number>
    requires std::integral<Number> || std::floating_point<Number> || std::same_as<Number, Dim>
  Value(Number number) : Value(Scalar(number)) {}
  Value(DType dtype);
  Value(MemoryFormat format);
  Value(std::string_view text);
  Value(const std::string& text);
  Value(const char* text);
  Value(Values items);
  Value(const Shape& items);
  Value(const Ints& items);
  Value(const Tensors& items);
  template <class T>
  Value(const std::vector<T>& items) : Value(Values(items.begin(), items.end())) {}
  template <class T>
    requires(!std::same_as<T, Value>)
  Value(const std::optional<T>& item) : Value(item ? Value(*item) : Value()) {}
  template <class... T>
  Value(const std::tuple<T...>& items)
      : Value(std::apply([](const T&... item) { return Values{Value(item)...}; }, items)) {}

  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  Kind kind() const { return static_cast<Kind>(payload_.index()); }
  bool is_none() const { return kind() == Kind::None; }
  bool is_tensor() const { return kind() == Kind::Tensor; }
  bool is_scalar() const { return kind() == Kind::Scalar; }
  bool is_list() const { return kind() == Kind::List; }

  // Each of these raises an error if the value is of another kind.
  const Tensor& tensor() const;
  const Scalar& scalar() const;
  DType dtype() const;
  MemoryFormat memory_format() const;
  const std::string& string() const;
  const Values& list() const;

  /// Unboxes to any type that a `Value` can be made from.
  template <class T>
  T to() const {
    return unbox(std::type_identity<T>{});
  }

  /// Whether both are the same tensor, or alike in kind and bits.
  bool is(const Value& other) const;

 private:
  template <class T>
  using As = std::type_identity<T>;

  Value unbox(As<Value>) const;
  Tensor unbox(As<Tensor>) const;
  Scalar unbox(As<Scalar>) const;
  Dim unbox(As<Dim>) const;
  std::int64_t unbox(As<std::int64_t>) const;
  double unbox(As<double>) const;
  bool unbox(As<bool>) const;
  DType unbox(As<DType>) const;
  MemoryFormat unbox(As<MemoryFormat>) const;
  std::string_view unbox(As<std::string_view>) const;
  std::string unbox(As<std::string>) const;
  Shape unbox(As<Shape>) const;
  Ints unbox(As<Ints>) const;
  Tensors unbox(As<Tensors>) const;
  void unbox(As<void>) const {}

  template <class T>
  std::optional<T> unbox(As<std::optional<T>>) const {
    return is_none() ? std::nullopt : std::optional<T>(to<T>());
  }
  template <class T>
  std::vector<T> unbox(As<std::vector<T>>) const {
    std::vector<T> items;
    for (const Value& item : list()) {
      items.push_back(item.to<T>());
    }
    return items;
  }
  template <class... T>
  std::tuple<T...> unbox(As<std::tuple<T...>>) const {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return std::tuple<T...>(list().at(I).template to<T>()...);
    }(std::index_sequence_for<T...>{});
  }

  std::variant<std::monostate, Tensor, Scalar, DType, MemoryFormat, std::string, Values> payload_;
};

std::string to_string(const Value& value);

/// Calls `visit` on each tensor in `value`, depth first.
template <class Visit>
void for_each_tensor(const Value& value, Visit&& visit) {
  if (value.is_tensor()) {
    visit(value.tensor());
  } else if (value.is_list()) {
    for (const Value& item : value.list()) {
      for_each_tensor(item, visit);
    }
  }
}

/// `value` with each tensor in it replaced by `change(tensor)`, depth first.
template <class Change>
Value map_tensors(const Value& value, Change&& change) {
  if (value.is_tensor()) {
    return change(value.tensor());
  }
  if (!value.is_list()) {
    return value;
  }
  Values items;
  items.reserve(value.list().size());
  for (const Value& item : value.list()) {
    items.push_back(map_tensors(item, change));
  }
  return items;
}

/// The tensors among `values`, depth first.
Tensors tensors_in(Arguments values);

}  // namespace primref
#pragma GCC visibility pop
