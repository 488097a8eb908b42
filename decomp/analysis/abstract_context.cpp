#include "decomp/analysis/abstract_context.hpp"

#include <algorithm>

#include "core/expression.hpp"

namespace primref {
namespace {

bool is_followed(DType dtype) { return dtype == DType::Int64 || dtype == DType::Bool; }

/// Arithmetic on these cannot overflow, which would wrap around in a tensor but raise in a `Dim`.
bool is_small(Dim value) { return !value.is_concrete() || (value > -(1 << 30) && value < 1 << 30); }

Dim indicator(const Condition& condition) { return select(condition, 1, 0); }

std::optional<Dim> arithmetic(Prim prim, const Shape& x, DType dtype) {
  switch (prim) {
    case Prim::Convert:
      return dtype == DType::Bool ? indicator(x[0] != 0) : x[0];
    case Prim::Neg:
      return -x[0];
    case Prim::Add:
      return dtype == DType::Bool ? max(x[0], x[1]) : x[0] + x[1];
    case Prim::Sub:
      return x[0] - x[1];
    case Prim::Mul:
      return x[0] * x[1];
    case Prim::Minimum:
      return min(x[0], x[1]);
    case Prim::Maximum:
      return max(x[0], x[1]);
    case Prim::Eq:
      return indicator(x[0] == x[1]);
    case Prim::Lt:
      return indicator(x[0] < x[1]);
    case Prim::Le:
      return indicator(x[0] <= x[1]);
    case Prim::Where:
      return select(x[0] != 0, x[1], x[2]);
    default:
      break;
  }
  if ((prim == Prim::Div || prim == Prim::Fmod) && known(x[0] >= 0) && known(x[1] > 0)) {
    return prim == Prim::Div ? x[0] / x[1] : x[0] % x[1];
  }
  if (dtype != DType::Bool) {
    return std::nullopt;
  }
  if (prim == Prim::BitwiseAnd || prim == Prim::BitwiseOr) {
    return prim == Prim::BitwiseAnd ? min(x[0], x[1]) : max(x[0], x[1]);
  }
  return prim == Prim::BitwiseXor ? std::optional(indicator(x[0] != x[1])) : std::nullopt;
}

}  // namespace

Tensor AbstractContext::read(const Tensor& tensor) {
  const std::optional<Dim> value = element(tensor);
  const bool is_single = known(tensor.numel() == 1);
  if (is_single && value && tensor.dtype() == DType::Int64) {
    return *value;
  }
  if (is_single && value && value->is_concrete()) {
    return value->value() != 0;
  }
  check(is_single && is_integer(tensor.dtype()) && fresh_symbol_, ErrorKind::Undecided,
        "the data of {} is not known", tensor);
  has_made_symbols_ = true;
  return fresh_symbol_(is_count(tensor) ? 0 : integer_limits(tensor.dtype()).lowest);
}

std::optional<Dim> AbstractContext::element(const Tensor& tensor) const {
  const auto found = contents_.find(tensor.storage().get());
  return found == contents_.end() ? std::nullopt : found->second.element;
}

void AbstractContext::set_element(const Tensor& tensor, Dim value) {
  contents_[tensor.storage().get()] = {tensor.storage(), value, known(value >= 0)};
}

bool AbstractContext::is_count(const Tensor& tensor) const {
  const auto found = contents_.find(tensor.storage().get());
  return tensor.dtype() == DType::Bool || (found != contents_.end() && found->second.is_count);
}

std::optional<Dim> AbstractContext::compute_element(Prim prim, Arguments arguments,
                                                    DType dtype) const {
  if (prim == Prim::Full) {
    const Scalar& value = arguments[1].scalar();
    return value.is_exact() ? arithmetic(Prim::Convert, {value.to_dim()}, dtype) : std::nullopt;
  }
  Shape operands;
  for (const Value& argument : arguments) {
    const std::optional<Dim> operand = argument.is_tensor() ? element(argument.tensor()) : Dim(0);
    if (!operand || !is_small(*operand)) {
      return std::nullopt;
    }
    operands.push_back(*operand);
  }
  return arithmetic(prim, operands, dtype);
}

void AbstractContext::on_prim(const Operator& prim, Arguments arguments, const Value& result) {
  const PrimInfo& info = *prim_info(prim);
  if (!result.is_tensor() || (info.group == PrimGroup::View && info.prim != Prim::Bitcast)) {
    return;
  }
  const Tensor& tensor = result.tensor();
  contents_.erase(tensor.storage().get());
  if (!is_followed(tensor.dtype())) {
    return;
  }
  using enum Prim;
  constexpr std::array kKeepCounts = {Convert, Sum, Scan, Amax, Amin, Add, Maximum, Minimum};
  const auto is_count_argument = [&](const Value& x) {
    return !x.is_tensor() || is_count(x.tensor());
  };
  if (const std::optional<Dim> value = tensor.rank() == 0
                                           ? compute_element(info.prim, arguments, tensor.dtype())
                                           : std::nullopt) {
    set_element(tensor, *value);
  } else if (std::ranges::contains(kKeepCounts, info.prim) &&
             std::ranges::all_of(arguments, is_count_argument)) {
    contents_[tensor.storage().get()] = {tensor.storage(), std::nullopt, true};
  }
}

}  // namespace primref
