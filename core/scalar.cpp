#include "primref/core/scalar.hpp"

#include <bit>
#include <cmath>

namespace primref {

DType Scalar::dtype() const {
  constexpr std::array kWidest = {DType::Bool, DType::Int64, DType::Float64, DType::Complex128};
  return kWidest[static_cast<std::size_t>(category_)];
}

bool Scalar::to_bool() const { return is_exact() ? bool(integer_ != 0) : real_ != 0 || imag_ != 0; }

Dim Scalar::to_dim() const {
  if (is_exact()) {
    return integer_;
  }
  check(real_ >= -0x1p63 && real_ < 0x1p63, "{} does not fit in an integer", *this);
  return static_cast<std::int64_t>(real_);
}

double Scalar::to_double() const {
  return is_exact() ? static_cast<double>(integer_.value()) : real_;
}

bool Scalar::equals(double value) const {
  return is_concrete() && to_double() == value && imag_ == 0;
}

bool Scalar::is(const Scalar& other) const {
  const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
  return category_ == other.category_ && integer_.is(other.integer_) &&
         bits(real_) == bits(other.real_) && bits(imag_) == bits(other.imag_);
}

std::string to_string(const Scalar& scalar) {
  switch (scalar.category()) {
    case Category::Bool:
      return to_string(scalar.to_bool());
    case Category::Integer:
      return to_string(scalar.to_dim());
    case Category::Floating:
      return to_string(scalar.to_double());
    default:
      return format_message("{}{}{}j", {scalar.to_double(), std::signbit(scalar.imag()) ? "-" : "+",
                                        std::abs(scalar.imag())});
  }
}

}  // namespace primref
