#include "primref/custom_ops.hpp"

#include <algorithm>

#include "decomp/text/overloads.hpp"
#include "decomp/text/syntax.hpp"
#include "primref/core/context.hpp"
#include "primref/core/draw.hpp"
#include "primref/core/op.hpp"
#include "primref/core/registry.hpp"
#include "primref/graph/shapes.hpp"
#include "primref/selection.hpp"

namespace primref {
namespace {

Schema inferred_schema(const std::string& name, const Signature& signature) {
  std::vector<std::string> arguments;
  for (const std::string& type : signature.parameters) {
    arguments.push_back(type + " _" + to_string(arguments.size()));
  }
  return parse_schema(format_message(
      "{}({}) -> ({})", {name, text::joined(arguments), text::joined(signature.results)}));
}

/// Whether a C++ parameter or result of type `actual` can hold what `declared` stands for.
bool can_hold(const Type& actual, const Type& declared) {
  using enum Type::Kind;
  if (actual.kind == Tensor && declared.kind == Optional) {
    return can_hold(actual, declared.elements.front());  // An undefined tensor is None.
  }
  if (actual.kind == Optional || actual.kind == List) {
    return declared.kind == actual.kind && can_hold(actual.elements[0], declared.elements[0]);
  }
  return actual.kind == declared.kind || (actual.kind == Scalar && declared.kind == Complex);
}

void check_types(std::string_view what, std::vector<Argument> declared,
                 const std::vector<Argument>& actual) {
  std::erase_if(declared, [](const Argument& argument) { return argument.is_placement(); });
  check(declared.size() == actual.size(),
        "the number of {}s is {} in the schema, but {} in the function", what, declared.size(),
        actual.size());
  for (std::size_t i = 0; i < declared.size(); ++i) {
    check(can_hold(actual[i].type, declared[i].type),
          "{} {} is {} in the schema, but {} in the function", what, i, declared[i].type,
          actual[i].type);
  }
}

Schema schema_of(const CustomOp& op, bool is_inferred) {
  const std::string name = op.schema.substr(0, op.schema.find('('));
  const std::size_t colons = name.find("::");
  check(colons != std::string::npos && colons > 0 && colons + 2 < name.size(),
        "'{}' needs a namespace and a name, as in foo::bar", name);
  check(op.reference || op.kernel, "{} has neither a reference nor a kernel", name);
  check(op.signature || !is_inferred, "{} needs a schema, or a function whose types give one",
        name);
  if (is_inferred) {
    return inferred_schema(name, *op.signature);
  }
  Schema schema = parse_schema(op.schema);
  try {
    check(!schema.variadic_arguments && !schema.variadic_returns, "'...' is not supported");
    if (op.signature) {
      const Schema actual = inferred_schema(name, *op.signature);
      check_types("argument", schema.arguments, actual.arguments);
      check_types("result", schema.returns, actual.returns);
    }
  } catch (const Error& error) {
    throw error.within(schema.full_name());
  }
  return schema;
}

/// `result` in the form that the schema promises.
Value checked_result(const Schema& schema, const Value& result) {
  const std::size_t count = schema.returns.size();
  check(count == 1 ||
            (count == 0 ? result.is_none() : result.is_list() && result.list().size() == count),
        "the schema has {} results, but the function gave {}", count, result);
  Values results = count > 1 ? result.list() : Values(count, result);
  for (std::size_t i = 0; i < count; ++i) {
    const Type& type = schema.returns[i].type;
    const std::optional<Value> typed = coerce(type, results[i]);
    check(typed && !(type.kind == Type::Kind::Tensor && typed->is_scalar()),
          "result {} must be {}, but is {}", i, type, results[i]);
    results[i] = *typed;
  }
  return count == 1 ? results.front() : count == 0 ? Value() : Value(results);
}

/// The input rule of an op that gives none: tensors of one shape, and modest numbers.
Values pointwise_inputs(const Schema& schema, Draw& draw) {
  const Shape sizes = draw.shape(1, 4);
  const auto value_for = [&](const Argument& argument) -> Value {
    const bool is_optional = argument.type.kind == Type::Kind::Optional;
    const Type::Kind kind = (is_optional ? argument.type.elements.front() : argument.type).kind;
    if (kind == Type::Kind::Tensor) {
      return is_optional ? draw.maybe(draw.tensor(sizes)) : draw.tensor(sizes);
    }
    if (kind == Type::Kind::Bool) {
      return draw.flag();
    }
    if (kind == Type::Kind::Float || kind == Type::Kind::Scalar) {
      return draw.scalar(kind == Type::Kind::Float ? DType::Float64 : draw.dtype(), kFinite);
    }
    check(argument.default_value.has_value(),
          "nothing says what '{}' may be: register {} with an input rule", argument.name,
          schema.full_name());
    return *argument.default_value;
  };
  Values values;
  for (const Argument& argument : schema.arguments) {
    if (!argument.is_placement()) {
      values.push_back(value_for(argument));
    }
  }
  return values;
}

}  // namespace

struct Registration::Functions {
  Schema schema;
  BoxedFunction reference;
  BoxedFunction kernel;
  InputRule inputs;
};

Registration::Registration(CustomOp op) {
  const bool is_inferred = !op.schema.contains('(');
  const Schema schema = schema_of(op, is_inferred);
  if (!is_selected(schema.full_name())) {
    return;
  }
  functions_ = std::make_shared<Functions>(schema, std::move(op.reference), std::move(op.kernel),
                                           std::move(op.inputs));
  // Graphs and plans may outlive the registration, and must not keep what the functions captured.
  const auto lock = [weak = std::weak_ptr(functions_), name = schema.full_name()] {
    std::shared_ptr<const Functions> alive = weak.lock();
    check(alive != nullptr, ErrorKind::NotImplemented, "{} is no longer registered", name);
    return alive;
  };
  const auto run_reference = [lock](Arguments arguments) {
    const auto alive = lock();
    return checked_result(alive->schema, alive->reference(arguments));
  };
  Operator made(schema, functions_->reference ? BoxedFunction(run_reference) : nullptr);
  if (functions_->kernel) {
    made.kernel = [lock](Arguments arguments) {
      const auto alive = lock();
      Values passed;
      for (std::size_t i = 0; i < arguments.size(); ++i) {
        if (!alive->schema.arguments[i].is_placement()) {
          passed.push_back(arguments[i]);
        }
      }
      return checked_result(alive->schema, alive->kernel(passed));
    };
  }
  made.inputs = [lock](Draw& draw) {
    const auto alive = lock();
    return alive->inputs ? alive->inputs(draw) : pointwise_inputs(alive->schema, draw);
  };
  made.dtypes = op.dtypes;
  made.family = "custom";
  made.has_inferred_schema = is_inferred;
  op_ = &registered_ops().add(std::move(made));
}

Registration::Registration(Registration&& other) noexcept
    : op_(std::exchange(other.op_, nullptr)), functions_(std::move(other.functions_)) {}

Registration& Registration::operator=(Registration other) noexcept {
  std::swap(op_, other.op_);
  std::swap(functions_, other.functions_);
  return *this;
}

Registration::~Registration() {
  if (op_ != nullptr) {
    registered_ops().remove(*op_);
  }
}

Value call_overloaded(std::string_view name, const Values& positional, const Keywords& keywords) {
  const std::vector<const Operator*> overloads = Context::current().registry().overloads(name);
  if (overloads.size() <= 1) {
    return call(overloads.empty() ? name : overloads.front()->name(), positional, keywords);
  }
  GivenTypes given;
  std::vector<ValueType> types;
  types.reserve(positional.size() + keywords.size());
  for (const Value& value : positional) {
    given.positional.push_back(&types.emplace_back(type_of(value)));
  }
  for (const auto& [keyword, value] : keywords) {
    given.keywords.emplace_back(keyword, &types.emplace_back(type_of(value)));
  }
  const Operator* op = choose_overload(name, given);
  if (op == nullptr) {
    fail("no overload of {} takes {}. They are:{}", name, types, list_overloads(name));
  }
  return call(op->name(), positional, keywords);
}

void call_on_stack(const Operator& op, Values& stack) {
  const std::size_t count = op.schema().arguments.size();
  check(stack.size() >= count, "{} takes {} arguments, but the stack has {} values", op.name(),
        count, stack.size());
  const Values results = evaluate({.op = &op}, Arguments(stack).last(count));
  stack.resize(stack.size() - count);
  stack.insert(stack.end(), results.begin(), results.end());
}

}  // namespace primref
