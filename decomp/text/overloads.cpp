#include "decomp/text/overloads.hpp"

#include <algorithm>

#include "primref/core/context.hpp"
#include "primref/core/registry.hpp"

namespace primref {
namespace {

/// How far a value is from the type that is wanted. Costs add up over the arguments.
using Cost = std::int64_t;
constexpr Cost kExact = 0;
constexpr Cost kWidened = 1;
constexpr Cost kConverted = 4;
constexpr Cost kWrapped = 16;
constexpr Cost kMismatch = 1 << 20;

Cost number_cost(const Type& wanted, std::optional<Category> category) {
  const auto at_most = [&](Category widest) {
    if (category == widest) {
      return kExact;
    }
    return !category || category < widest ? kConverted : kMismatch;
  };
  switch (wanted.kind) {
    case Type::Kind::Scalar:
      return kWidened;
    case Type::Kind::Tensor:
      return kWrapped;
    case Type::Kind::Bool:
      return category == Category::Integer ? kWrapped : at_most(Category::Bool);
    case Type::Kind::Int:
      return at_most(Category::Integer);
    case Type::Kind::Float:
      return at_most(Category::Floating);
    case Type::Kind::Complex:
      return at_most(Category::Complex);
    case Type::Kind::ScalarType:
    case Type::Kind::MemoryFormat:
    case Type::Kind::Layout:
      return category == Category::Integer ? kWidened : kMismatch;
    case Type::Kind::List:
      return wanted.length ? kConverted + number_cost(wanted.elements.front(), category)
                           : kMismatch;
    default:
      return kMismatch;
  }
}

Cost cost(const Type& wanted, const ValueType& given) {
  if (wanted.kind == Type::Kind::Optional) {
    return given.kind == Value::Kind::None ? kExact : cost(wanted.elements.front(), given);
  }
  if (!given.kind || wanted.kind == Type::Kind::Other) {
    return wanted.kind == Type::Kind::Tensor ? kExact : kWidened;
  }
  if (given.kind == Value::Kind::Scalar) {
    return number_cost(wanted, given.category);
  }
  if (given.kind == Value::Kind::None) {
    return wanted.kind == Type::Kind::Tensor ? kWrapped : kMismatch;
  }
  if (given.kind != type_of(wanted).kind) {
    return kMismatch;
  }
  Cost worst = kExact;
  for (const ValueType& item : given.elements) {
    const Type& element = wanted.elements.front();
    const bool wraps =
        element.innermost().kind == Type::Kind::Tensor && item.kind == Value::Kind::Scalar;
    worst = std::max(worst, wraps ? kMismatch : cost(element, item));
  }
  return worst;
}

Cost cost(const Schema& schema, const GivenTypes& given) {
  std::vector<const ValueType*> types = given.positional;
  if (types.size() > schema.arguments.size() ||
      given.result_count.value_or(schema.returns.size()) != schema.returns.size()) {
    return kMismatch;
  }
  types.resize(schema.arguments.size());
  for (const auto& [name, type] : given.keywords) {
    const std::optional<std::size_t> index = schema.index_of(name);
    if (!index || std::exchange(types[*index], type) != nullptr) {
      return kMismatch;
    }
  }
  Cost total = 0;
  for (std::size_t i = 0; i < types.size(); ++i) {
    const Argument& argument = schema.arguments[i];
    if (types[i] != nullptr) {
      total += cost(argument.type, *types[i]);
    } else {
      total += argument.default_value ? kWidened : kMismatch;
    }
  }
  return total;
}

}  // namespace

GivenTypes given_types(const Graph& graph, const Graph::Node& node) {
  GivenTypes given{.result_count = node.outputs.size()};
  for (const ValueId input : node.inputs) {
    given.positional.push_back(&graph.values[input].type);
  }
  return given;
}

const Operator* choose_overload(std::string_view name, const GivenTypes& given) {
  const Operator* best = nullptr;
  Cost lowest = kMismatch;
  for (const Operator* op : Context::current().registry().overloads(name)) {
    const Cost next = cost(op->schema(), given);
    // Ties go by name, so that the overload without one wins, and the order of registration never
    // matters.
    if (next < lowest || (next == lowest && best != nullptr && op->name() < best->name())) {
      best = op;
      lowest = next;
    }
  }
  return best;
}

bool fits(const Operator& op, const GivenTypes& given) {
  return cost(op.schema(), given) < kMismatch;
}

std::string list_overloads(std::string_view name) {
  std::string text;
  for (const Operator* op : Context::current().registry().overloads(name)) {
    text += "\n  " + to_string(op->schema());
  }
  return text;
}

}  // namespace primref
