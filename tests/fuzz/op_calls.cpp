// Random arguments seldom get past an op's first check, so these calls start from valid ones.

#include <cstring>

#include "primref/core/registry.hpp"
#include "primref/executor/runtime.hpp"
#include "tests/fuzz/targets.hpp"
#include "validate/cases/schedule.hpp"
#include "validate/trial.hpp"

namespace primref::fuzz {
namespace {

using Integer = std::numeric_limits<std::int64_t>;
using Real = std::numeric_limits<double>;

/// Reads choices off the input. Once that is used up, each is the first option.
class Choices {
 public:
  explicit Choices(std::string_view input) : rest_(input) {}

  bool are_left() const { return !rest_.empty(); }

  std::int64_t below(std::size_t count) {
    std::size_t value = 0;
    for (std::size_t reach = 1; reach < count && are_left(); reach *= 256) {
      value = value * 256 + static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
    }
    return static_cast<std::int64_t>(value % count);
  }

  template <class T>
  T among(std::initializer_list<T> options) {
    return options.begin()[below(options.size())];
  }

  DType dtype() { return kEveryDType[below(kEveryDType.size())]; }

  std::int64_t integer() {
    return below(2) == 0 ? below(12) - 4
                         : among<std::int64_t>({64, 65, 1 << 20, 1L << 31, 1L << 32, 1L << 62,
                                                -(1L << 31), Integer::max(), Integer::min()});
  }

  double real() {
    return among({0.0, -0.0, 0.5, -1.0, 2.5, 1e-300, 1e10, 1e19, 1e300, -1e300, Real::infinity(),
                  -Real::infinity(), Real::quiet_NaN()});
  }

 private:
  std::string_view rest_;
};

/// Bools stay 0 or 1, as in any tensor that a library has made.
void fill(const Tensor& x, Choices& choices) {
  const Scalar value = is_exact(x.dtype()) ? Scalar(choices.integer()) : Scalar(choices.real());
  const Tensor element = Tensor::of(x.dtype(), {}, {value});
  const std::int64_t size = item_size(x.dtype());
  const std::int64_t step = size * (1 + choices.below(3));
  for (std::int64_t at = 0; at + size <= x.storage()->bytes(); at += step) {
    std::memcpy(x.storage()->data() + at, element.data(), size);
  }
}

Tensor changed(const Tensor& x, Choices& choices) {
  Layout layout = x.layout();
  DType dtype = x.dtype();
  const std::int64_t change = choices.below(6);
  const std::int64_t dim = choices.below(layout.sizes.size() + 1);
  if (change == 0) {
    fill(x, choices);
    return x;
  }
  if (change == 1) {
    dtype = choices.dtype();
  } else if (change == 2 || dim == layout.rank()) {
    layout.sizes.insert(layout.sizes.begin() + dim, choices.below(4));
  } else if (change == 3) {
    layout.sizes.erase(layout.sizes.begin() + dim);
  } else if (change == 4) {
    layout.sizes[dim] = choices.below(7);
  } else {
    layout.strides[dim] = choices.below(3);
    return {dtype, layout, x.storage()};
  }
  Tensor fresh = Tensor::allocate(dtype, layout.sizes);
  std::memset(fresh.data(), 0, fresh.storage()->bytes().value());
  fill(fresh, choices);
  return fresh;
}

Value changed(const Value& value, const Values& others, Choices& choices) {
  if (choices.below(8) == 7) {
    return choices.below(4) == 0 ? Value() : others[choices.below(others.size())];
  }
  switch (value.kind()) {
    case Value::Kind::Tensor:
      return changed(value.tensor(), choices);
    case Value::Kind::DType:
      return choices.dtype();
    case Value::Kind::MemoryFormat:
      return static_cast<MemoryFormat>(choices.below(4));
    case Value::Kind::String:
      return choices.among<const char*>({"", "none", "sum", "amax", "same", "...,...", "a->aa"});
    case Value::Kind::List: {
      Values items = value.list();
      const std::int64_t at = choices.below(items.size() + 2);
      if (at < std::ssize(items)) {
        items[at] = changed(items[at], others, choices);
      } else if (at == std::ssize(items) || items.empty()) {
        items.push_back(items.empty() ? Value(choices.integer()) : items.front());
      } else {
        items.pop_back();
      }
      return items;
    }
    default:
      if (value.is_scalar() && value.scalar().dtype() == DType::Bool) {
        return !value.to<bool>();
      }
      return (value.is_none() ? choices.below(2) == 0 : value.scalar().is_exact())
                 ? Value(choices.integer())
                 : Value(choices.real());
  }
}

}  // namespace

void call_op(std::string_view input) {
  static const std::vector<const Operator*> ops = builtin_ops().all();
  Choices choices(input);
  const Operator& op = *ops[choices.below(ops.size())];
  const std::vector<DType> dtypes = validate::dtypes_to_check(op);
  const DType dtype = dtypes.at(choices.below(dtypes.size()));
  const auto valid = validate::small_case(op, dtype, 0, choices.below(256));
  if (!valid || valid->arguments.empty()) {
    return;
  }
  Values arguments = valid->arguments;
  for (int count = 0; count < 4 && choices.are_left(); ++count) {
    Value& chosen = arguments[choices.below(arguments.size())];
    chosen = changed(chosen, arguments, choices);
  }
  arguments = bind_arguments(op.schema(), arguments);
  try {
    validate::expectation_for(op, arguments, {}, validate::kMaxCaseWork);
  } catch (const validate::TooLarge&) {
    return;  // A call may rightly take hours.
  }
  Runtime::default_runtime().call(op, arguments);
}

}  // namespace primref::fuzz
