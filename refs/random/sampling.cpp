#include "refs/random/sampling.hpp"

#include <cmath>
#include <numbers>

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

/// Uniform integers below `2^count`.
Tensor low_bits(const Tensor& bits, int count) { return bits & ((int64_t{1} << count) - 1); }

}  // namespace

Tensor random_bits(const Shape& sizes) { return prims::philox(prims::random_key(), sizes); }

int digits_of(DType dtype) { return 1 - std::ilogb(float_limits(dtype).epsilon); }

Tensor unit_uniform(const Shape& sizes, DType dtype) {
  const int digits = digits_of(dtype);
  const Tensor steps = convert(low_bits(random_bits(sizes), digits), compute_dtype(dtype));
  return convert(steps * std::ldexp(1.0, -digits), dtype);
}

Tensor open_unit_uniform(const Shape& sizes) {
  return (convert(low_bits(random_bits(sizes), 52), DType::Float64) + 0.5) * 0x1p-52;
}

Tensor standard_normal(const Shape& sizes, DType dtype) {
  // Box and Muller: a point with a uniform angle and an exponential squared radius.
  const DType real = compute_dtype(real_dtype(dtype));
  const Tensor tail = (convert(low_bits(random_bits(sizes), 62), real) + 1) * 0x1p-62;
  const Tensor radius = aten::sqrt(aten::log(tail) * (is_complex(dtype) ? -1 : -2));
  const Tensor angle = unit_uniform(sizes, real) * (2 * std::numbers::pi);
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
