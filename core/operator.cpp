#include "primref/core/operator.hpp"

#include <algorithm>

#include "primref/core/context.hpp"
#include "primref/core/op.hpp"
#include "primref/core/registry.hpp"

namespace primref {
namespace {

void check_placement(const Argument& argument, const Value& value) {
  const Type::Kind kind = argument.type.innermost().kind;
  if (kind == Type::Kind::Device && !value.is_none()) {
    check(value.string() == "cpu" || value.string().starts_with("cpu:"), ErrorKind::NotImplemented,
          "tensors live on the CPU, but the device is {}", value);
  }
  if (kind == Type::Kind::Layout && !value.is_none()) {
    check(value.scalar().equals(0), ErrorKind::NotImplemented,
          "tensors are strided, but the layout is number {}", value);
  }
}

template <class Bind>
Values naming_errors(const Operator& op, Bind bind) {
  try {
    return bind();
  } catch (const Error& error) {
    throw error.within(op.name());
  }
}

}  // namespace

Operator::Operator(Schema schema, BoxedFunction reference)
    : schema_(std::move(schema)),
      name_(schema_.full_name()),
      reference_(std::move(reference)),
      has_placement_(std::ranges::any_of(schema_.arguments, &Argument::is_placement)) {}

Value Operator::decompose(Arguments arguments) const {
  if (dtypes != kAllDTypes) {
    check_dtype(arguments);
  }
  if (!has_placement_) {
    return reference_(arguments);
  }
  Values passed;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (schema_.arguments[i].is_placement()) {
      check_placement(schema_.arguments[i], arguments[i]);
    } else {
      passed.push_back(arguments[i]);
    }
  }
  return reference_(passed);
}

void Operator::check_dtype(Arguments arguments) const {
  const Tensors operands = dtypes_after_promotion
                               ? Tensors{arguments[0].to<Tensor>(), arguments[1].to<Tensor>()}
                               : tensors_in(arguments);
  if (operands.empty()) {
    return;
  }
  const DType dtype = dtypes_after_promotion ? result_type(operands) : operands.front().dtype();
  check(dtypes.contains(dtype), ErrorKind::DType, "is not defined for {}; its dtypes are: {}",
        dtype, dtypes);
}

bool Operator::is_complete(std::size_t given) const {
  return !has_placement_ && given == schema_.arguments.size();
}

Values Operator::complete(std::span<Value> given) const {
  Values values;
  values.reserve(schema_.arguments.size());
  auto next = given.begin();
  for (const Argument& argument : schema_.arguments) {
    if (has_placement_ && argument.is_placement()) {
      values.push_back(argument.default_value.value_or(Value()));
    } else if (next != given.end()) {
      values.push_back(std::move(*next++));
    } else if (argument.default_value) {
      values.push_back(*argument.default_value);
    } else {
      fail("argument '{}' is missing", argument.name);
    }
  }
  check(next == given.end(), "got too many arguments: {}", given.size());
  return values;
}

Value call(std::string_view name, const Values& positional, const Keywords& keywords) {
  Context& context = Context::current();
  const Operator& op = context.registry().get(name);
  return context.call(
      op, naming_errors(op, [&] { return bind_arguments(op.schema(), positional, keywords); }));
}

Value detail::call_typed(std::string_view name, std::span<Value> given) {
  Context& context = Context::current();
  const Operator& op = context.registry().get(name);
  if (op.is_complete(given.size())) {
    return context.call(op, given);
  }
  return context.call(op, naming_errors(op, [&] { return op.complete(given); }));
}

}  // namespace primref
