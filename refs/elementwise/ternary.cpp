// Arithmetic on three operands.

#include <string>

#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

/// `x` times a number, which is not rounded to half precision first.
Tensor times(const Scalar& value, const Tensor& x) {
  check_fits("value", value, x.dtype());
  return value.equals(1) ? x : convert(value, x.dtype()) * x;
}

Tensor addcmul(const Tensor& self, const Tensor& tensor1, const Tensor& tensor2,
               const Scalar& value) {
  const auto formula = [&](const Tensor& x, const Tensor& a, const Tensor& b) {
    return x + times(value, a) * b;
  };
  return elementwise(Default, formula, self, tensor1, tensor2);
}

Tensor addcdiv(const Tensor& self, const Tensor& tensor1, const Tensor& tensor2,
               const Scalar& value) {
  check(!is_exact(tensor1.dtype()) || !is_exact(tensor2.dtype()), ErrorKind::DType,
        "integers cannot be divided here, but got {} and {}", tensor1, tensor2);
  const auto formula = [&](const Tensor& x, const Tensor& a, const Tensor& b) {
    return x + times(value, a) / b;
  };
  return elementwise(Default, formula, self, tensor1, tensor2);
}

/// Measured from the nearer end, so that weights 0 and 1 give the ends exactly.
Tensor interpolated(const Tensor& start, const Tensor& end, const Tensor& weight) {
  const Tensor near_start = aten::abs(weight) < 0.5;
  return aten::where(near_start, start, end) +
         aten::where(near_start, weight, weight - 1) * (end - start);
}

Tensor lerp(const Tensor& self, const Tensor& end, const Tensor& weight) {
  check_dtype("end", end, {self.dtype()});
  if (!weight.is_number()) {
    check_dtype("weight", weight, weight.rank() == 0 ? kAllDTypes : DTypeSet{self.dtype()});
    return elementwise(Default, interpolated, self, end, weight);
  }
  const auto formula = [&](const Tensor& a, const Tensor& b) {
    check_fits("weight", weight.number(), a.dtype());
    return interpolated(a, b, convert(weight, a.dtype()));
  };
  return elementwise(Default, formula, self, end);
}

Values three_tensors(Draw& draw) {
  const Shape sizes = draw.shape();
  return {draw.tensor(sizes), draw.tensor(draw.broadcastable(sizes)),
          draw.tensor(draw.broadcastable(sizes))};
}

void def_scaled_sum(Library& library, const std::string& name, const Boxed& reference,
                    DTypeSet dtypes) {
  library
      .def(name + "(Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar value=1) -> Tensor",
           reference)
      .promoted_dtypes(dtypes)
      .pointwise()
      .in_place()
      .out()
      .inputs([](Draw& draw) { return followed_by(three_tensors(draw), {draw.scalar()}); });
}

}  // namespace

void register_ternary(Library& library) {
  def_scaled_sum(library, "addcmul", addcmul, kNumeric);
  def_scaled_sum(library, "addcdiv", addcdiv, kInexact);
  library.def("lerp.Tensor(Tensor self, Tensor end, Tensor weight) -> Tensor", lerp)
      .dtypes(kInexact)
      .pointwise()
      .in_place()
      .out("Tensor_out")
      .inputs(three_tensors);
  library.def("lerp.Scalar(Tensor self, Tensor end, Scalar weight) -> Tensor", lerp)
      .dtypes(kInexact)
      .pointwise()
      .in_place()
      .out("Scalar_out")
      .inputs([](Draw& draw) { return followed_by(two_tensors(draw), {draw.scalar()}); });
}

}  // namespace primref::refs
