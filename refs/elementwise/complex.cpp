// Taking complex numbers apart and putting them together. primref has no lazy conjugate bit.

#include <numbers>

#include "primref/ops/elementwise.hpp"
#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

constexpr DTypeSet kParts = {DType::Float32, DType::Float64};

Tensor view_as_real(const Tensor& self) { return prims::bitcast(self, real_dtype(self.dtype())); }

Tensor view_as_complex(const Tensor& self) {
  return prims::bitcast(self, complex_dtype(self.dtype()));
}

Tensor real(const Tensor& self) {
  return is_complex(self.dtype()) ? aten::select(view_as_real(self), -1, 0) : self;
}

Tensor imag(const Tensor& self) { return aten::select(view_as_real(self), -1, 1); }

Tensor from_parts(const Tensor& real, const Tensor& imag) {
  return view_as_complex(
      prims::cat({aten::unsqueeze(real, -1), aten::unsqueeze(imag, -1)}, real.rank()));
}

Tensor complex(const Tensor& real, const Tensor& imag) {
  check_dtype("imag", imag, {real.dtype()});
  ElementwiseResult result(Promotion::Default, std::array{real, imag});
  result.dtype = complex_dtype(real.dtype());
  return result.finish(from_parts(result.prepare(real), result.prepare(imag)), {});
}

Tensor conj_physical(const Tensor& self) {
  if (!is_complex(self.dtype())) {
    return self;
  }
  return with_strides(from_parts(real(self), -imag(self)), preserved_strides(self.layout()));
}

Tensor conj_copy(const Tensor& self) {
  return is_complex(self.dtype()) ? conj_physical(self) : aten::clone(self);
}

Tensor polar(const Tensor& abs, const Tensor& angle) {
  check_dtype("angle", angle, {abs.dtype()});
  return complex(abs * aten::cos(angle), abs * aten::sin(angle));
}

Tensor complex_angle(const Tensor& z) { return aten::atan2(imag(z), real(z)); }

/// Unlike `atan2(0, x)`, this is 0 for -0.
Tensor real_angle(const Tensor& x) {
  return aten::where(aten::isnan(x), x, convert(x < 0, x.dtype()) * std::numbers::pi);
}

Tensor angle(const Tensor& self) {
  return is_complex(self.dtype()) ? finish(complex_angle(self), real_dtype(self.dtype()))
                                  : unary<Promotion::IntToFloat, real_angle>(self);
}

Tensor neg_view(const Tensor& self) { return -self; }

/// With no lazy bit there is nothing to resolve.
Tensor resolve(const Tensor& self) { return aten::alias(self); }

}  // namespace

void register_complex(Library& library) {
  library.def("view_as_real(Tensor(a) self) -> Tensor(a)", view_as_real)
      .dtypes(kComplex)
      .inputs(one_tensor)
      .copying("view_as_real_copy")
      .out();
  library.def("view_as_complex(Tensor(a) self) -> Tensor(a)", view_as_complex)
      .dtypes(kParts)
      .inputs([](Draw& draw) -> Values {
        return {draw.tensor(concat(draw.shape(), {2}), {.contiguous = true})};
      })
      .copying("view_as_complex_copy")
      .out();
  library.def("real(Tensor(a) self) -> Tensor(a)", real).inputs(one_tensor);
  library.def("imag(Tensor(a) self) -> Tensor(a)", imag).dtypes(kComplex).inputs(one_tensor);
  library.def("complex(Tensor real, Tensor imag) -> Tensor", complex)
      .dtypes(kParts)
      .pointwise()
      .out()
      .out_dtype(OutDType::Exact)
      .inputs(two_tensors);
  library.def("polar(Tensor abs, Tensor angle) -> Tensor", polar)
      .dtypes(kParts)
      .pointwise()
      .out()
      .out_dtype(OutDType::Exact)
      .inputs(two_tensors);
  def_unary_out(library, "angle", angle);

  def_unary(library, "conj_physical", conj_physical);
  def_unary_out(library, "_conj_physical", conj_copy);
  library.def("conj(Tensor(a) self) -> Tensor(a)", conj_physical).inputs(one_tensor);
  library.def("_conj(Tensor(a) self) -> Tensor(a)", conj_physical)
      .dtypes(kComplex)
      .inputs(one_tensor)
      .copying("_conj_copy")
      .out();
  library.def("_neg_view(Tensor(a) self) -> Tensor(a)", neg_view)
      .dtypes(kNumeric)
      .inputs(one_tensor)
      .copying("_neg_view_copy")
      .out();
  library.def("resolve_conj(Tensor(a) self) -> Tensor(a)", resolve).inputs(one_tensor);
  library.def("resolve_neg(Tensor(a) self) -> Tensor(a)", resolve).inputs(one_tensor);
}

}  // namespace primref::refs
