#include "decomp/decomposer.hpp"

#include <algorithm>

namespace primref {
namespace {

void check_no_numbers(const Operator& prim, Arguments arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Value& value = arguments[i];
    if (prim.schema().arguments[i].type.innermost().kind == Type::Kind::Tensor) {
      check(value.is_tensor() ||
                (value.is_list() && std::ranges::all_of(value.list(), &Value::is_tensor)),
            "expected a tensor, but {} got {}", prim.name(), value);
    }
  }
}

}  // namespace

Value Decomposer::call(const Operator& op, Arguments arguments) {
  if (outermost_ != nullptr) {
    return expand(op, arguments);
  }
  struct Reset {
    const Operator*& outermost;
    ~Reset() { outermost = nullptr; }
  } const reset{outermost_};
  outermost_ = &op;
  try {
    return expand(op, arguments);
  } catch (const Error& error) {
    // A failed `assert_all` has named its op already.
    const bool named = std::string_view(error.what()).starts_with(op.name() + ": ");
    throw named ? error : error.within(op.name());
  }
}

Value Decomposer::call_opaque(const Operator& op, Arguments arguments) {
  check(op.has_reference(), ErrorKind::Undecided, "{} has no shape rule", op.name());
  return op.decompose(arguments);
}

Value Decomposer::expand(const Operator& op, Arguments arguments) {
  if (op.kernel) {
    return call_opaque(op, arguments);
  }
  if (!op.primitive) {
    std::optional<Value> whole = call_whole(op, arguments);
    return whole ? *std::move(whole) : op.decompose(arguments);
  }
  check_no_numbers(op, arguments);
  Value result = op.decompose(arguments);
  on_prim(op, arguments, result);
  return result;
}

}  // namespace primref
