// Ops that see how a float is stored: its neighbours, mantissa and exponent.

#include <cmath>

#include "primref/ops/elementwise.hpp"
#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

/// The bits of a float, as a signed integer of the same width.
Tensor bits_of(const Tensor& x) {
  const DType wide = x.dtype() == DType::Float64 ? DType::Int64 : DType::Int32;
  return prims::bitcast(x, is_half(x.dtype()) ? DType::Int16 : wide);
}

/// Floats of one sign are ordered as their bits are.
Tensor nextafter(const Tensor& from, const Tensor& toward) {
  const Tensor start = aten::where(from == 0, prims::copysign(from, toward), from);
  const Tensor outward = (from == 0) | ((from < toward) ^ (from < 0));
  const Tensor bits = bits_of(start);
  const Tensor next = prims::bitcast(aten::where(outward, bits + 1, bits - 1), from.dtype());
  return aten::where(aten::isnan(from) | aten::isnan(toward), kNaN,
                     aten::where(from == toward, toward, next));
}

/// `x` as `mantissa * 2^exponent`, with the mantissa's magnitude in [0.5, 1). Zeros, infinities and
/// NaN have exponent 0.
tuple<Tensor, Tensor> split_float(const Tensor& x) {
  const FloatLimits limits = float_limits(x.dtype());
  const int fraction_bits = -std::ilogb(limits.epsilon);
  const int64_t field_of_half = -std::ilogb(limits.smallest_normal);
  const Tensor subnormal = prims::abs(x) < limits.smallest_normal;
  const Tensor bits = bits_of(prims::abs(aten::where(subnormal, x / limits.epsilon, x)));
  const Tensor excess = aten::shift_right(bits, fraction_bits) - field_of_half;
  const Tensor mantissa = prims::bitcast(bits - aten::shift_left(excess, fraction_bits), x.dtype());
  const Tensor ordinary = aten::isfinite(x) & (x != 0);
  return {aten::where(ordinary, prims::copysign(mantissa, x), x),
          aten::where(ordinary, aten::where(subnormal, excess - fraction_bits, excess), 0)};
}

tuple<Tensor, Tensor> frexp(const Tensor& self) {
  const auto [mantissa, exponent] = split_float(widen(self));
  const Strides strides = preserved_strides(self.layout());
  return {with_strides(convert(mantissa, self.dtype()), strides),
          with_strides(convert(exponent, DType::Int32), strides)};
}

/// `x * 2^n` for a whole `n`, rounded once, even where `2^n` itself is out of range.
Tensor scaled_by_power_of_two(const Tensor& x, const Tensor& n) {
  const auto [mantissa, exponent] = split_float(x);
  const double reach = 1.5 * std::ilogb(float_limits(x.dtype()).highest);
  const Tensor total = aten::clamp(convert(exponent, x.dtype()) + n, -reach, reach);
  const Tensor half = prims::trunc(total / 2);
  return mantissa * aten::exp2(half) * aten::exp2(total - half);
}

Tensor ldexp(const Tensor& self, const Tensor& other) {
  if (!is_floating(self.dtype()) || !is_exact(other.dtype())) {
    // Eager's base is a number, unless that would give the power another precision than `self`.
    const bool is_plain = is_exact(self.dtype()) || self.dtype() == DType::Float32;
    return self * (is_plain ? call("aten::pow.Scalar", {2.0, other}).tensor()
                            : aten::pow(convert(2, self.dtype()), other));
  }
  const std::array operands = {self, other};
  ElementwiseResult result(Default, operands);
  const Tensor x = result.prepare(self);
  return result.finish(scaled_by_power_of_two(x, convert(other, x.dtype())), operands);
}

}  // namespace

void register_float_format(Library& library) {
  def_tensor_binary(library, {"nextafter", binary<Selecting, nextafter>, {.dtypes = kFloating}})
      .in_place()
      .out();
  library.def("frexp.Tensor(Tensor self) -> (Tensor mantissa, Tensor exponent)", frexp)
      .dtypes(kFloating)
      .pointwise()
      .out("Tensor_out", {"mantissa", "exponent"})
      .out_dtype(OutDType::Exact)
      .inputs(one_tensor);
  def_tensor_binary(library, {"ldexp.Tensor", ldexp}).in_place("ldexp_").out();
}

}  // namespace primref::refs
