// What all elementwise refs share: promote, broadcast, compute, round, and choose eager's strides.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <tuple>

#include "primref/core/draw.hpp"
#include "primref/core/tensor.hpp"

namespace primref::refs {

/// How the operands' common dtype gives the dtypes of the computation and of the result. Half
/// precision is computed in float32, but for `Selecting`.
enum class Promotion : std::uint8_t {
  Default,
  /// Bools and integers become the default floating dtype.
  IntToFloat,
  /// The result is bool.
  Predicate,
  /// A complex result keeps only the dtype of its parts.
  ComplexToReal,
  /// The result is one of the operands, so nothing is widened.
  Selecting,
};

/// The result that an elementwise op on some operands will have.
struct ElementwiseResult {
  DType common_dtype;
  DType dtype;
  Shape sizes;
  Strides strides;

  ElementwiseResult(Promotion promotion, std::span<const Tensor> operands);

  /// An operand rounded to the common dtype, widened, and broadcast.
  Tensor prepare(const Tensor& operand) const;
  /// `value` as the result. It never aliases one of `operands`.
  Tensor finish(const Tensor& value, std::span<const Tensor> operands) const;

 private:
  DType working_dtype_;
};

/// `formula` of the operands, which it gets with one shape and one dtype. Operands may be numbers.
template <class Formula, class... Operands>
Tensor elementwise(Promotion promotion, const Formula& formula, const Operands&... operands) {
  const std::array<Tensor, sizeof...(Operands)> given = {Tensor(operands)...};
  const ElementwiseResult result(promotion, given);
  std::array<Tensor, sizeof...(Operands)> prepared;
  for (std::size_t i = 0; i < given.size(); ++i) {
    prepared[i] = result.prepare(given[i]);
  }
  return result.finish(std::apply(formula, prepared), given);
}

/// The ref of an op that is just `formula`, which is a prim or a function.
template <Promotion promotion, const auto& formula>
Tensor unary(const Tensor& self) {
  return elementwise(promotion, formula, self);
}

template <Promotion promotion, const auto& formula>
Tensor binary(const Tensor& self, const Tensor& other) {
  return elementwise(promotion, formula, self, other);
}

/// Input rule: one tensor of any shape.
Values one_tensor(Draw& draw);
/// Input rule: two tensors of one shape and dtype, as backward ops take.
Values two_tensors(Draw& draw);

/// What the operands of a binary ufunc may hold.
struct BinaryOperands {
  /// The dtypes that the second operand may have beside the first.
  DTypeSet dtypes = kAllDTypes;
  Domain left;
  Domain right;

  /// Two tensors whose shapes broadcast.
  Values tensors(Draw& draw) const;
  Values tensor_and_number(Draw& draw) const;
  Values number_and_tensor(Draw& draw) const;
};

}  // namespace primref::refs
