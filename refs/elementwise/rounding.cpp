// Rounding to integers and to decimal places.

#include <cmath>

#include "primref/ops/elementwise.hpp"
#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

Tensor ceil(const Tensor& x) { return -prims::floor(-x); }

/// Integers are round already.
template <const auto& rounding>
Tensor rounded(const Tensor& x) {
  return is_floating(x.dtype()) ? rounding(x) : x;
}

Tensor frac(const Tensor& x) { return x - prims::trunc(x); }

Tensor round_decimals(const Tensor& self, int64_t decimals) {
  if (decimals == 0) {
    return aten::round(self);
  }
  check_dtype("self", self, kFloating);
  // A power of ten is exact where its reciprocal is not.
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  const auto formula = [&](const Tensor& x) {
    if (decimals < 0) {
      return prims::round(x / scale) * scale;
    }
    // A number that overflows when scaled has no digits that far down.
    return aten::where(aten::isfinite(x * scale), prims::round(x * scale) / scale, x);
  };
  return elementwise(Default, formula, self);
}

Values decimals_inputs(Draw& draw) { return {draw.any_tensor(), draw.integer(-3, 3)}; }

template <const auto& rounding>
void def_rounding(Library& library, string_view name) {
  def_unary(library, name, unary<Default, rounded<rounding>>, kInteger | kFloating)
      .out_dtype(OutDType::Exact);
}

}  // namespace

void register_rounding(Library& library) {
  def_rounding<prims::floor>(library, "floor");
  def_rounding<ceil>(library, "ceil");
  def_rounding<prims::trunc>(library, "trunc");
  def_rounding<prims::trunc>(library, "fix");
  def_rounding<prims::round>(library, "round");
  def_unary(library, "frac", unary<Default, frac>, kFloating).out_dtype(OutDType::Exact);

  const auto def_decimals = [&](string_view schema) -> Definition {
    return library.def(schema, round_decimals)
        .dtypes(kInteger | kFloating)
        .pointwise()
        .out_dtype(OutDType::Exact)
        .inputs([](Draw& draw) {
          return is_floating(draw.dtype()) ? decimals_inputs(draw) : Values{draw.any_tensor(), 0};
        });
  };
  def_decimals("round.decimals(Tensor self, *, int decimals) -> Tensor")
      .in_place()
      .out("decimals_out");
  def_decimals("special_round(Tensor self, *, int decimals=0) -> Tensor").out();
}

}  // namespace primref::refs
