#include "primref/core/value.hpp"

#include <algorithm>

namespace primref {
namespace {

template <class T, class Payload>
const T& expect(const Payload& payload, const Value& value, const char* wanted) {
  const T* found = std::get_if<T>(&payload);
  if (found == nullptr) {
    fail("expected {}, but got {}", wanted, value);
  }
  return *found;
}

}  // namespace

Value::Value() = default;
Value::Value(std::nullopt_t) {}
Value::Value(const Scalar& scalar) : payload_(std::in_place_type<Scalar>, scalar) {}
Value::Value(DType dtype) : payload_(dtype) {}
Value::Value(MemoryFormat format) : payload_(format) {}
Value::Value(std::string_view text) : payload_(std::string(text)) {}
Value::Value(const std::string& text) : payload_(text) {}
Value::Value(const char* text) : payload_(std::string(text)) {}
Value::Value(Values items) : payload_(std::move(items)) {}
Value::Value(const Shape& items) : Value(Values(items.begin(), items.end())) {}
Value::Value(const Ints& items) : Value(Values(items.begin(), items.end())) {}
Value::Value(const Tensors& items) : Value(Values(items.begin(), items.end())) {}

Value::Value(const Tensor& tensor) {
  if (!tensor.defined()) {
    return;
  }
  if (tensor.is_number()) {
    payload_.emplace<Scalar>(tensor.number());
  } else {
    payload_.emplace<Tensor>(tensor);
  }
}

Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

const Tensor& Value::tensor() const { return expect<Tensor>(payload_, *this, "a tensor"); }
const Scalar& Value::scalar() const { return expect<Scalar>(payload_, *this, "a number"); }
DType Value::dtype() const { return expect<DType>(payload_, *this, "a dtype"); }
MemoryFormat Value::memory_format() const {
  return expect<MemoryFormat>(payload_, *this, "a memory format");
}
const std::string& Value::string() const {
  return expect<std::string>(payload_, *this, "a string");
}
const Values& Value::list() const { return expect<Values>(payload_, *this, "a list"); }

Value Value::unbox(As<Value>) const { return *this; }
Scalar Value::unbox(As<Scalar>) const { return scalar(); }
Dim Value::unbox(As<Dim>) const { return scalar().to_dim(); }
std::int64_t Value::unbox(As<std::int64_t>) const { return scalar().to_int(); }
double Value::unbox(As<double>) const { return scalar().to_double(); }
bool Value::unbox(As<bool>) const { return scalar().to_bool(); }
DType Value::unbox(As<DType>) const { return dtype(); }
MemoryFormat Value::unbox(As<MemoryFormat>) const { return memory_format(); }
std::string_view Value::unbox(As<std::string_view>) const { return string(); }
std::string Value::unbox(As<std::string>) const { return string(); }
Shape Value::unbox(As<Shape> type) const { return unbox<Dim>(type); }
Ints Value::unbox(As<Ints> type) const { return unbox<std::int64_t>(type); }
Tensors Value::unbox(As<Tensors> type) const { return unbox<Tensor>(type); }

Tensor Value::unbox(As<Tensor>) const {
  if (is_none()) {
    return {};
  }
  return is_scalar() ? Tensor(scalar()) : tensor();
}

bool Value::is(const Value& other) const {
  if (kind() != other.kind()) {
    return false;
  }
  switch (kind()) {
    case Kind::None:
      return true;
    case Kind::Tensor:
      return tensor().is(other.tensor());
    case Kind::Scalar:
      return scalar().is(other.scalar());
    case Kind::DType:
      return dtype() == other.dtype();
    case Kind::MemoryFormat:
      return memory_format() == other.memory_format();
    case Kind::String:
      return string() == other.string();
    default:
      return std::ranges::equal(list(), other.list(), &Value::is);
  }
}

std::string to_string(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::None:
      return "None";
    case Value::Kind::Tensor:
      return to_string(value.tensor());
    case Value::Kind::Scalar:
      return to_string(value.scalar());
    case Value::Kind::DType:
      return to_string(value.dtype());
    case Value::Kind::MemoryFormat:
      return to_string(value.memory_format());
    case Value::Kind::String:
      return '"' + value.string() + '"';
    default:
      return to_string(value.list());
  }
}

Tensors tensors_in(Arguments values) {
  Tensors tensors;
  for (const Value& value : values) {
    for_each_tensor(value, [&](const Tensor& tensor) { tensors.push_back(tensor); });
  }
  return tensors;
}

}  // namespace primref
