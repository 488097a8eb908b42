#include <algorithm>

#include "core/element.hpp"
#include "refs/ref.hpp"

namespace primref::refs {

ElementwiseResult::ElementwiseResult(Promotion promotion, std::span<const Tensor> operands)
    : common_dtype(result_type(operands)) {
  if (promotion == Promotion::IntToFloat && is_exact(common_dtype)) {
    common_dtype = default_dtype();
  }
  working_dtype_ = promotion == Promotion::Selecting ? common_dtype : compute_dtype(common_dtype);
  dtype = promotion == Promotion::ComplexToReal ? real_dtype(common_dtype) : common_dtype;
  dtype = promotion == Promotion::Predicate ? DType::Bool : dtype;

  std::vector<Layout> layouts;
  layouts.reserve(operands.size());
  for (const Tensor& operand : operands) {
    sizes = broadcast_shapes(sizes, operand.sizes());
    layouts.push_back(operand.layout());
    if (operand.dtype() != common_dtype) {
      // Eager promotes by copying, and the copy's strides are the ones that count.
      layouts.back().strides = preserved_strides(operand.layout());
    }
  }
  strides = elementwise_strides(sizes, layouts);
}

Tensor ElementwiseResult::prepare(const Tensor& operand) const {
  if (operand.is_number() && operand.number().is_concrete()) {
    return broadcast_to(prims::full({}, round_to(common_dtype, operand.number()), working_dtype_),
                        sizes);
  }
  return broadcast_to(convert(convert(operand, common_dtype), working_dtype_), sizes);
}

Tensor ElementwiseResult::finish(const Tensor& value, std::span<const Tensor> operands) const {
  const Tensor result = with_strides(broadcast_to(convert(value, dtype), sizes), strides);
  const bool aliases =
      std::ranges::any_of(operands, [&](const Tensor& x) { return result.shares_storage(x); });
  return aliases ? aten::clone(result) : result;
}

Values one_tensor(Draw& draw) { return {draw.any_tensor()}; }

Values two_tensors(Draw& draw) {
  const Shape sizes = draw.shape();
  return {draw.tensor(sizes), draw.tensor(sizes)};
}

Values BinaryOperands::tensors(Draw& draw) const {
  const Shape sizes = draw.shape();
  return {draw.tensor(draw.broadcastable(sizes), left),
          draw.tensor(draw.broadcastable(sizes), draw.dtype_among(dtypes), right)};
}

Values BinaryOperands::tensor_and_number(Draw& draw) const {
  return {draw.any_tensor(left), draw.scalar(right)};
}

Values BinaryOperands::number_and_tensor(Draw& draw) const {
  return {draw.scalar(left), draw.any_tensor(right)};
}

}  // namespace primref::refs
