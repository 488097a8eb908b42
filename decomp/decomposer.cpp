#include "decomp/decomposer.hpp"

#include <algorithm>

namespace primref {
namespace {

/// Some refs repeat their steps for each element of a size, and a size may be huge at no cost.
constexpr std::int64_t kMaxPrimsOfAnOp = 1 << 22;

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
  prim_count_ = 0;
  try {
    return expand(op, arguments);
  } catch (const Error& error) {
    // A failed `assert_all` has named its op already.
    const bool named = std::string_view(error.what()).starts_with(op.name() + ": ");
    throw named ? error : error.within(op.name());
  } catch (const std::bad_alloc&) {
    fail("{}: out of memory", op.name());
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
  check(++prim_count_ <= kMaxPrimsOfAnOp, "it takes more than the limit of {} prims",
        kMaxPrimsOfAnOp);
  check_no_numbers(op, arguments);
  Value result = op.decompose(arguments);
  on_prim(op, arguments, result);
  return result;
}

}  // namespace primref
