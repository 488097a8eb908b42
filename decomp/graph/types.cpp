#include "decomp/graph/types.hpp"

#include <algorithm>
#include <array>

#include "core/expression.hpp"
#include "primref/graph/shapes.hpp"

namespace primref {
namespace {

template <class T>
std::optional<T> if_equal(const std::optional<T>& a, const std::optional<T>& b) {
  return a == b ? a : std::nullopt;
}

/// All but the sizes and strides, which the items of a list do not share.
ValueType outline(ValueType type) {
  type.dtype.reset();
  type.sizes.reset();
  type.strides.reset();
  return type;
}

}  // namespace

ValueType type_of(const Value& value) {
  ValueType type{.kind = value.kind()};
  if (value.is_tensor()) {
    type.dtype = value.tensor().dtype();
    type.sizes = value.tensor().sizes();
    if (is_concrete(value.tensor().strides())) {
      type.strides = value.tensor().strides();
    }
  } else if (value.is_scalar()) {
    type.category = value.scalar().category();
  } else if (value.is_list()) {
    std::vector<ValueType> items;
    for (const Value& item : value.list()) {
      items.push_back(type_of(item));
    }
    return list_type(items);
  }
  return type;
}

ValueType type_of(const Type& declared) {
  const auto number = [](Category category) {
    return ValueType{.kind = Value::Kind::Scalar, .category = category};
  };
  switch (declared.kind) {
    case Type::Kind::Tensor:
      return {.kind = Value::Kind::Tensor};
    case Type::Kind::Int:
    case Type::Kind::Layout:
      return number(Category::Integer);
    case Type::Kind::Float:
      return number(Category::Floating);
    case Type::Kind::Complex:
      return number(Category::Complex);
    case Type::Kind::Bool:
      return number(Category::Bool);
    case Type::Kind::Scalar:
      return {.kind = Value::Kind::Scalar};
    case Type::Kind::String:
    case Type::Kind::Device:
      return {.kind = Value::Kind::String};
    case Type::Kind::ScalarType:
      return {.kind = Value::Kind::DType};
    case Type::Kind::MemoryFormat:
      return {.kind = Value::Kind::MemoryFormat};
    case Type::Kind::List:
      return {.kind = Value::Kind::List, .elements = {type_of(declared.elements.front())}};
    default:
      return {};
  }
}

ValueType list_type(const std::vector<ValueType>& items) {
  ValueType item = items.empty() ? ValueType{} : outline(items.front());
  for (const ValueType& next : items) {
    item = either(item, next);
  }
  return {.kind = Value::Kind::List, .elements = {std::move(item)}};
}

ValueType either(const ValueType& a, const ValueType& b) {
  if (a.kind != b.kind || a.is_tuple != b.is_tuple || a.elements.size() != b.elements.size()) {
    return {};
  }
  ValueType type{.kind = a.kind,
                 .dtype = if_equal(a.dtype, b.dtype),
                 .category = if_equal(a.category, b.category),
                 .is_tuple = a.is_tuple};
  if (a.sizes && b.sizes && a.sizes->size() == b.sizes->size()) {
    type.sizes = a.sizes;
    for (std::size_t dim = 0; dim < a.sizes->size(); ++dim) {
      if (!(*a.sizes)[dim].is((*b.sizes)[dim])) {
        (*type.sizes)[dim] = Dim::unknown();
      }
    }
  }
  if (a.strides && b.strides && known_equal(*a.strides, *b.strides)) {
    type.strides = a.strides;
  }
  for (std::size_t i = 0; i < a.elements.size(); ++i) {
    type.elements.push_back(either(a.elements[i], b.elements[i]));
  }
  return type;
}

bool may_hold_tensors(const ValueType& type) {
  if (type.kind == Value::Kind::List) {
    return type.elements.empty() || std::ranges::any_of(type.elements, may_hold_tensors);
  }
  return !type.kind || type.kind == Value::Kind::Tensor;
}

bool is_anonymous(Dim size) {
  // Such a symbol is named after its place, as in "size(%x, 1)".
  return !size.is_concrete() && (size.is_unknown() || size.expression()->text.contains('%') ||
                                 size.expression()->text.contains(symbolic::kEllipsis));
}

bool is_construct(const Graph::Node& node) {
  return node.kind == NodeKind::ListConstruct || node.kind == NodeKind::TupleConstruct;
}

bool is_unpack(const Graph::Node& node) {
  return node.kind == NodeKind::ListUnpack || node.kind == NodeKind::TupleUnpack;
}

bool is_literal_name(std::string_view name) {
  return name.starts_with('_') && name.find_first_not_of("0123456789", 1) == std::string::npos;
}

std::string node_name(const Graph::Node& node) {
  constexpr std::array kNames = {
      "", "Constant", "ListConstruct", "ListUnpack", "TupleConstruct", "TupleUnpack", "If"};
  return node.kind == NodeKind::Call
             ? node.op->name()
             : std::string("prim::") + kNames.at(static_cast<std::size_t>(node.kind));
}

std::string describe(const Graph& graph, const Graph::Node& node) {
  std::string text;
  for (const ValueId output : node.outputs) {
    text += (text.empty() ? "%" : ", %") + graph.values[output].name;
  }
  return (text.empty() ? "" : text + " = ") + node_name(node);
}

std::string Names::next(std::string_view prefix, std::int64_t& counter) {
  std::string name;
  do {
    name = std::string(prefix) + std::to_string(counter++);
  } while (!take(name));
  return name;
}

}  // namespace primref
