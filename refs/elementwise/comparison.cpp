// Comparisons, and choosing between values.

#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

Tensor ne(const Tensor& a, const Tensor& b) { return ~prims::eq(a, b); }
Tensor gt(const Tensor& a, const Tensor& b) { return prims::lt(b, a); }
Tensor ge(const Tensor& a, const Tensor& b) { return prims::le(b, a); }

Tensor isnan(const Tensor& x) { return x != x; }

Tensor isinf(const Tensor& x) {
  if (is_complex(x.dtype())) {
    return isinf(aten::real(x)) | isinf(aten::imag(x));
  }
  return is_floating(x.dtype()) ? prims::abs(x) == kInfinity : Tensor(false);
}

Tensor where(const Tensor& condition, const Tensor& self, const Tensor& other) {
  check_dtype("condition", condition, {DType::Bool, DType::UInt8});
  // The condition shapes the result, but takes no part in promotion.
  ElementwiseResult result(Selecting, std::array{self, other});
  result.sizes = broadcast_shapes(condition.sizes(), result.sizes);
  const auto promoted = [&](const Tensor& x, DType dtype) {
    return x.dtype() == dtype ? x.layout() : Layout{x.sizes(), preserved_strides(x.layout())};
  };
  result.strides = elementwise_strides(
      result.sizes, {promoted(condition, DType::Bool), promoted(self, result.dtype),
                     promoted(other, result.dtype)});
  const Tensor mask = broadcast_to(convert(condition, DType::Bool), result.sizes);
  const Tensor a = result.prepare(self);
  return result.finish(prims::where(mask, a, result.prepare(other)), {});
}

Values where_inputs(Draw& draw) {
  const Shape sizes = draw.shape();
  return {draw.mask(draw.broadcastable(sizes)), draw.tensor(draw.broadcastable(sizes)),
          draw.tensor(draw.broadcastable(sizes), draw.dtype_among(kAllDTypes), kAnyValue)};
}

}  // namespace

void register_comparison(Library& library) {
  constexpr BinaryOperands kOrdered = {.dtypes = kReal};
  def_binary(library, {"eq", binary<Predicate, prims::eq>}, "Tensor_out");
  def_binary(library, {"ne", binary<Predicate, ne>}, "Tensor_out");
  def_binary(library, {"lt", binary<Predicate, prims::lt>, kOrdered}, "Tensor_out");
  def_binary(library, {"le", binary<Predicate, prims::le>, kOrdered}, "Tensor_out");
  def_binary(library, {"gt", binary<Predicate, gt>, kOrdered}, "Tensor_out");
  def_binary(library, {"ge", binary<Predicate, ge>, kOrdered}, "Tensor_out");
  def_tensor_binary(library, {"maximum", binary<Selecting, prims::maximum>, kOrdered}).out();
  def_tensor_binary(library, {"minimum", binary<Selecting, prims::minimum>, kOrdered}).out();
  library.def("isnan(Tensor self) -> Tensor", unary<Predicate, isnan>)
      .pointwise()
      .out()
      .inputs(one_tensor);
  library.def("isinf(Tensor self) -> Tensor", unary<Predicate, isinf>)
      .pointwise()
      .out()
      .inputs(one_tensor);
  library.def("where.self(Tensor condition, Tensor self, Tensor other) -> Tensor", where)
      .pointwise()
      .out("self_out")
      .out_dtype(OutDType::Exact)
      .inputs(where_inputs);
}

}  // namespace primref::refs
