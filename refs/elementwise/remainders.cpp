// Remainders and common divisors.

#include <cmath>
#include <numbers>

#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

/// The remainder with the sign of the dividend.
Tensor fmod(const Tensor& a, const Tensor& b) {
  check_divisor(b);
  return prims::fmod(a, b);
}

/// The remainder with the sign of the divisor.
Tensor remainder(const Tensor& a, const Tensor& b) {
  const Tensor rest = fmod(a, b);
  return aten::where((rest != 0) & ((rest < 0) ^ (b < 0)), rest + b, rest);
}

/// Euclid's algorithm, unrolled for its worst case: two consecutive Fibonacci numbers.
Tensor gcd(Tensor a, Tensor b) {
  const auto highest = static_cast<double>(integer_limits(a.dtype()).highest);
  const int steps = static_cast<int>(std::log(highest) / std::log(std::numbers::phi)) + 3;
  const Tensor zero = prims::full(a.sizes(), 0, a.dtype());
  for (int step = 0; step < steps; ++step) {
    const Tensor rest = prims::fmod(a, b);
    a = prims::where(prims::eq(b, zero), a, b);
    b = rest;
  }
  return prims::abs(a);
}

/// As in C, narrow integers only wrap around at the end.
Tensor lcm(const Tensor& a, const Tensor& b) {
  const DType wide = promote_types(a.dtype(), DType::Int32);
  return convert(prims::abs(convert(prims::div(a, gcd(a, b)), wide) * b), a.dtype());
}

}  // namespace

void register_remainders(Library& library) {
  constexpr BinaryOperands kDivision = {.dtypes = kInteger | kFloating, .right = kNonZero};
  def_binary(library, {"fmod", binary<Default, fmod>, kDivision}, "Tensor_out");
  def_binary(library, {"remainder", binary<Default, remainder>, kDivision}, "Tensor_out");
  def_number_first(library, {"remainder.Scalar_Tensor", binary<Default, remainder>, kDivision})
      .out("Scalar_Tensor_out");
  def_tensor_binary(library, {"gcd", binary<Default, gcd>, {.dtypes = kInteger}}).in_place().out();
  def_tensor_binary(library, {"lcm", binary<Default, lcm>, {.dtypes = kInteger}}).in_place().out();
}

}  // namespace primref::refs
