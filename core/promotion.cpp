#include <array>

#include "primref/core/context.hpp"
#include "primref/core/tensor.hpp"

namespace primref {
namespace {

/// Python's floats and complex numbers carry no width, so they take the default one.
DType dtype_for_promotion(const Tensor& operand) {
  if (!operand.is_number() || is_exact(operand.dtype())) {
    return operand.dtype();
  }
  return is_complex(operand.dtype()) ? complex_dtype(default_dtype()) : default_dtype();
}

std::optional<DType> combine(std::optional<DType> stronger, std::optional<DType> weaker) {
  if (!stronger || !weaker) {
    return stronger ? stronger : weaker;
  }
  if (category(*weaker) <= category(*stronger)) {
    return stronger;
  }
  return is_floating(*stronger) ? complex_dtype(*stronger) : *weaker;
}

}  // namespace

DType result_type(std::span<const Tensor> operands) {
  std::optional<DType> with_dims;
  std::optional<DType> zero_dim;
  std::optional<DType> numbers;
  for (const Tensor& operand : operands) {
    std::optional<DType>& group =
        operand.rank() > 0 ? with_dims : (operand.is_number() ? numbers : zero_dim);
    const DType dtype = dtype_for_promotion(operand);
    group = promote_types(group.value_or(dtype), dtype);
  }
  return combine(with_dims, combine(zero_dim, numbers)).value_or(default_dtype());
}

DType result_type(const Tensor& a, const Tensor& b) { return result_type(std::array{a, b}); }

}  // namespace primref
