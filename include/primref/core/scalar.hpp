// A number as Python has them: a bool, an integer, a float or a complex.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>

#include "primref/core/dim.hpp"
#include "primref/core/dtype.hpp"

#pragma GCC visibility push(default)
namespace primref {

class Scalar {
 public:
  constexpr Scalar() = default;
  template <std::integral Integer>
  constexpr Scalar(Integer value)
      : category_(std::same_as<Integer, bool> ? Category::Bool : Category::Integer),
        integer_(value) {}
  constexpr Scalar(Dim value) : integer_(value) {}
  template <std::floating_point Float>
  constexpr Scalar(Float value) : category_(Category::Floating), real_(value) {}

  static constexpr Scalar complex(double real, double imag) {
    Scalar scalar(real);
    scalar.category_ = Category::Complex;
    scalar.imag_ = imag;
    return scalar;
  }

  constexpr Category category() const { return category_; }
  constexpr bool is_bool() const { return category_ == Category::Bool; }
  constexpr bool is_integer() const { return category_ == Category::Integer; }
  constexpr bool is_floating() const { return category_ == Category::Floating; }
  constexpr bool is_complex() const { return category_ == Category::Complex; }
  /// Bool or integer.
  constexpr bool is_exact() const { return category_ <= Category::Integer; }
  /// False for an integer that is a symbolic size.
  constexpr bool is_concrete() const { return integer_.is_concrete(); }

  /// The widest dtype of its category.
  DType dtype() const;

  bool to_bool() const;
  /// A float is truncated, and must be in range.
  Dim to_dim() const;
  std::int64_t to_int() const { return to_dim().value(); }
  /// Of a complex, the real part.
  double to_double() const;
  double imag() const { return imag_; }

  /// Whether it has this value, in whatever category.
  bool equals(double value) const;
  /// Whether category and bits agree: `1`, `1.0` and `true` differ, and so do `0.0` and `-0.0`.
  bool is(const Scalar& other) const;

 private:
  Category category_ = Category::Integer;
  Dim integer_;
  double real_ = 0;
  double imag_ = 0;
};

std::string to_string(const Scalar& scalar);

}  // namespace primref
#pragma GCC visibility pop
