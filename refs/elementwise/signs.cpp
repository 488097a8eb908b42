// Signs and magnitudes.

#include <string>

#include "primref/ops/elementwise.hpp"
#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

/// Scaled by the larger operand, so that no square overflows or vanishes.
Tensor hypot(const Tensor& x, const Tensor& y) {
  const Tensor a = prims::abs(x);
  const Tensor b = prims::abs(y);
  const Tensor larger = aten::maximum(a, b);
  const Tensor ratio = aten::where(larger == 0, 0, aten::minimum(a, b) / larger);
  return aten::where(aten::isinf(x) | aten::isinf(y), kInfinity,
                     larger * aten::sqrt(1 + ratio * ratio));
}

Tensor abs(const Tensor& x) {
  return is_complex(x.dtype()) ? hypot(aten::real(x), aten::imag(x)) : prims::abs(x);
}

Tensor abs_in_place(const Tensor& self) { return write_in_place(self, aten::abs(self)); }

/// 0 for NaN.
Tensor sign(const Tensor& x) {
  return x.dtype() == DType::Bool ? x : convert(x > 0, x.dtype()) - convert(x < 0, x.dtype());
}

Tensor sgn(const Tensor& x) {
  if (!is_complex(x.dtype())) {
    return sign(x);
  }
  const Tensor length = abs(x);
  return aten::where(x == 0, 0, aten::complex(aten::real(x) / length, aten::imag(x) / length));
}

Tensor signbit(const Tensor& x) { return (is_floating(x.dtype()) ? aten::copysign(1, x) : x) < 0; }

Tensor positive(const Tensor& self) { return self; }

}  // namespace

void register_signs(Library& library) {
  for (const std::string name : {"abs", "absolute"}) {
    def_unary_out(library, name, unary<ComplexToReal, abs>, kNumeric);
    // A complex tensor could hold its magnitudes, but eager refuses that.
    library.def(name + "_(Tensor(a!) self) -> Tensor(a!)", abs_in_place)
        .dtypes(kInteger | kFloating)
        .inputs(one_tensor);
  }
  for (const string_view name : {"neg", "negative"}) {
    def_unary(library, name, unary<Default, prims::neg>, kNumeric).out_dtype(OutDType::Exact);
  }
  library.def("positive(Tensor(a) self) -> Tensor(a)", positive)
      .dtypes(kNumeric)
      .inputs(one_tensor);
  def_unary(library, "sign", unary<Default, sign>, kReal).out_dtype(OutDType::Exact);
  def_unary(library, "sgn", unary<Default, sgn>).out_dtype(OutDType::Exact);
  def_unary_out(library, "signbit", unary<Predicate, signbit>, kReal).out_dtype(OutDType::Exact);
  def_binary(library, {"copysign", binary<IntToFloat, prims::copysign>, {.dtypes = kReal}});
  def_tensor_binary(library, {"hypot", binary<Default, hypot>, {.dtypes = kFloating}})
      .in_place()
      .out();
}

}  // namespace primref::refs
