// Comparisons, and tests for special values.

#include <string>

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

Tensor isfinite(const Tensor& x) {
  if (is_complex(x.dtype())) {
    return isfinite(aten::real(x)) & isfinite(aten::imag(x));
  }
  return is_floating(x.dtype()) ? prims::abs(x) < kInfinity : Tensor(true);
}

Tensor isposinf(const Tensor& x) { return x == kInfinity; }
Tensor isneginf(const Tensor& x) { return x == -kInfinity; }
Tensor isreal(const Tensor& x) { return is_complex(x.dtype()) ? aten::imag(x) == 0 : Tensor(true); }

Tensor isclose(const Tensor& self, const Tensor& other, double rtol, double atol, bool equal_nan) {
  check_dtype("other", other, {self.dtype()});
  check(rtol >= 0 && atol >= 0, "rtol and atol must not be negative, but are {} and {}", rtol,
        atol);
  const auto formula = [&](const Tensor& a, const Tensor& b) {
    // The steps round as eager's do, because the answer flips at the bound.
    const DType dtype = is_exact(self.dtype()) ? default_dtype() : self.dtype();
    const Tensor distance = aten::abs(convert(a, dtype) - convert(b, dtype));
    const Tensor allowed = atol + aten::abs(convert(b, dtype) * rtol);
    const Tensor close =
        rtol == 0 && atol == 0 ? a == b : (a == b) | (isfinite(distance) & (distance <= allowed));
    return equal_nan ? close | (isnan(a) & isnan(b)) : close;
  };
  return elementwise(Predicate, formula, self, other);
}

Scalar all_hold(const Tensor& mask) { return read(aten::sum(~mask, {}) == 0).item(); }

Scalar allclose(const Tensor& self, const Tensor& other, double rtol, double atol, bool equal_nan) {
  return all_hold(isclose(self, other, rtol, atol, equal_nan));
}

Scalar equal(const Tensor& self, const Tensor& other) {
  return self.sizes() == other.sizes() ? all_hold(self == other) : false;
}

Values closeness_inputs(Draw& draw) {
  return followed_by(two_tensors(draw),
                     {number_between(draw, 0, 1), number_between(draw, 0, 1), draw.flag()});
}

void def_comparison(Library& library, std::initializer_list<string_view> names,
                    const Boxed& reference, DTypeSet dtypes) {
  for (const string_view name : names) {
    def_binary(library, {name, reference, {.dtypes = dtypes}}, "Tensor_out");
  }
}

}  // namespace

void register_comparison(Library& library) {
  def_comparison(library, {"eq"}, binary<Predicate, prims::eq>, kAllDTypes);
  def_comparison(library, {"ne", "not_equal"}, binary<Predicate, ne>, kAllDTypes);
  def_comparison(library, {"lt", "less"}, binary<Predicate, prims::lt>, kReal);
  def_comparison(library, {"le", "less_equal"}, binary<Predicate, prims::le>, kReal);
  def_comparison(library, {"gt", "greater"}, binary<Predicate, gt>, kReal);
  def_comparison(library, {"ge", "greater_equal"}, binary<Predicate, ge>, kReal);

  def_unary_out(library, "isnan", unary<Predicate, isnan>);
  def_unary_out(library, "isinf", unary<Predicate, isinf>);
  def_unary_out(library, "isposinf", unary<Predicate, isposinf>, kReal).out_dtype(OutDType::Exact);
  def_unary_out(library, "isneginf", unary<Predicate, isneginf>, kReal).out_dtype(OutDType::Exact);
  library.def("isfinite(Tensor self) -> Tensor", unary<Predicate, isfinite>)
      .pointwise()
      .inputs(one_tensor);
  library.def("isreal(Tensor self) -> Tensor", unary<Predicate, isreal>)
      .pointwise()
      .inputs(one_tensor);

  const std::string closeness =
      "(Tensor self, Tensor other, float rtol=1.0000000000000001e-05, float atol=1e-08, "
      "bool equal_nan=False)";
  library.def("isclose" + closeness + " -> Tensor", isclose).pointwise().inputs(closeness_inputs);
  library.def("allclose" + closeness + " -> bool", allclose).inputs(closeness_inputs);
  library.def("equal(Tensor self, Tensor other) -> bool", equal).inputs(two_tensors);
}

}  // namespace primref::refs
