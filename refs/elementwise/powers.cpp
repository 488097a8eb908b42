// Powers, roots, exponentials and logarithms.

#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

Tensor reciprocal(const Tensor& x) { return 1 / x; }

Tensor rsqrt(const Tensor& x) { return 1 / prims::sqrt(x); }

}  // namespace

void register_powers(Library& library) {
  def_unary(library, "reciprocal", unary<IntToFloat, reciprocal>);
  def_unary(library, "sqrt", unary<IntToFloat, prims::sqrt>);
  def_unary(library, "rsqrt", unary<IntToFloat, rsqrt>);
  def_unary(library, "exp", unary<IntToFloat, prims::exp>);
  def_unary(library, "expm1", unary<IntToFloat, prims::expm1>);
  def_unary(library, "log", unary<IntToFloat, prims::log>);
  def_unary(library, "log1p", unary<IntToFloat, prims::log1p>);
  def_unary(library, "log2", unary<IntToFloat, prims::log2>);
  library
      .def("pow.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor", binary<Default, prims::pow>)
      .pointwise()
      .promoted_dtypes(kNumeric)
      .in_place("pow_.Tensor")
      .out("Tensor_Tensor_out")
      .inputs([](Draw& draw) { return BinaryOperands{.dtypes = kNumeric}.tensors(draw); });
}

}  // namespace primref::refs
