#include "validate/bounds/bounded.hpp"

#include <algorithm>

#include "core/element.hpp"

namespace primref::validate {

Format::Format(DType stated_dtype, DTypeSet lower) : stated(real_dtype(stated_dtype)) {
  for (const DType dtype : {DType::Float16, DType::BFloat16, DType::Float32, DType::Float64}) {
    if (dtype == stated || lower.contains(dtype)) {
      const FloatLimits limits = float_limits(dtype);
      // In float64 the reference rounds as much as the kernel does.
      unit = std::max(unit, limits.epsilon / (dtype == DType::Float64 ? 1 : 2));
      tiny = std::max(tiny, limits.smallest_normal * limits.epsilon);
      smallest_normal = std::max(smallest_normal, limits.smallest_normal);
      highest = std::min(highest, limits.highest);
    }
  }
}

bool Format::holds(double value) const {
  if (stated == DType::Float32) {
    return static_cast<float>(value) == value;
  }
  return stated == DType::Float64 || round_to(stated, value).to_double() == value;
}

double half_ulp(DType dtype, double magnitude) {
  const FloatLimits limits = float_limits(dtype);
  constexpr std::uint64_t kExponentBits = 0x7ffULL << 52;
  const double clamped = std::clamp(magnitude, limits.smallest_normal, limits.highest);
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(clamped) & kExponentBits) *
         limits.epsilon / 2;
}

void wrap_integers(Bounded& array) {
  with_element_type(array.dtype, [&]<class T>(T) {
    for (std::size_t i = 0; i < array.values.size(); ++i) {
      array.set_integer(i, convert_element<std::int64_t>(convert_element<T>(array.integer(i))));
    }
  });
}

}  // namespace primref::validate
