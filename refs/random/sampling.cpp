#include "refs/random/sampling.hpp"

#include <cmath>
#include <numbers>

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

/// Uniform integers below `2^count`.
Tensor low_bits(const Tensor& bits, int count) { return bits & ((int64_t{1} << count) - 1); }

/// `steps / 2^digits`.
Tensor fraction(const Tensor& steps, int digits, DType dtype) {
  return convert(steps, dtype) * std::ldexp(1.0, -digits);
}

}  // namespace

Tensor random_bits(const Shape& sizes) { return prims::philox(prims::random_key(), sizes); }

int digits_of(DType dtype) { return 1 - std::ilogb(float_limits(dtype).epsilon); }

Tensor unit_uniform(const Shape& sizes, DType dtype) {
  const int digits = digits_of(dtype);
  return convert(fraction(low_bits(random_bits(sizes), digits), digits, compute_dtype(dtype)),
                 dtype);
}

Tensor open_unit_uniform(const Shape& sizes) {
  return (convert(low_bits(random_bits(sizes), 52), DType::Float64) + 0.5) * 0x1p-52;
}

Tensor standard_normal(const Shape& sizes, DType dtype) {
  // Box and Muller: a point with a uniform angle and an exponential squared radius.
  const DType real = compute_dtype(real_dtype(dtype));
  const Tensor bits = random_bits(sizes);
  // In float32 the angle leaves enough of these bits for a radius of over seven deviations.
  const int digits = digits_of(real);
  const bool shares_bits = real == DType::Float32;
  const int tail_digits = shares_bits ? 63 - digits : 62;
  const Tensor tail_bits =
      shares_bits ? prims::shift_right(bits, aten::full_like(bits, digits)) : random_bits(sizes);
  const Tensor tail = fraction(low_bits(tail_bits, tail_digits) + 1, tail_digits, real);
  const Tensor radius = aten::sqrt(aten::log(tail) * (is_complex(dtype) ? -1 : -2));
  const Tensor angle = fraction(low_bits(bits, digits), digits, real) * (2 * std::numbers::pi);
  const Tensor x = radius * aten::cos(angle);
  return is_complex(dtype) ? aten::complex(x, radius * aten::sin(angle)) : x;
}

Tensor coin_flips(const Shape& sizes, double p) {
  check_probability(p);
  return low_bits(random_bits(sizes), 62) < static_cast<int64_t>(p * 0x1p62);
}

void check_probability(double p) {
  check(p >= 0 && p <= 1, "p must be between 0 and 1, but is {}", p);
}

Tensor like(const Tensor& self, const Tensor& values) {
  return with_strides(convert(values, self.dtype()), preserved_strides(self.layout()));
}

}  // namespace primref::refs
