// Element types, sets of them, and the rules by which they combine.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#pragma GCC visibility push(default)
namespace primref {

enum class DType : std::uint8_t {
  Bool,
  UInt8,
  Int8,
  Int16,
  Int32,
  Int64,
  Float16,
  BFloat16,
  Float32,
  Float64,
  Complex64,
  Complex128,
};

inline constexpr std::array kEveryDType = {
    DType::Bool,    DType::UInt8,   DType::Int8,      DType::Int16,
    DType::Int32,   DType::Int64,   DType::Float16,   DType::BFloat16,
    DType::Float32, DType::Float64, DType::Complex64, DType::Complex128,
};

/// Ordered: a value of one category can be stored in any later one.
enum class Category : std::uint8_t { Bool, Integer, Floating, Complex };

constexpr Category category(DType dtype) {
  if (dtype == DType::Bool) {
    return Category::Bool;
  }
  if (dtype <= DType::Int64) {
    return Category::Integer;
  }
  return dtype <= DType::Float64 ? Category::Floating : Category::Complex;
}

constexpr bool is_integer(DType dtype) { return category(dtype) == Category::Integer; }
constexpr bool is_floating(DType dtype) { return category(dtype) == Category::Floating; }
constexpr bool is_complex(DType dtype) { return category(dtype) == Category::Complex; }
/// Bool or integer.
constexpr bool is_exact(DType dtype) { return category(dtype) <= Category::Integer; }
constexpr bool is_half(DType dtype) { return dtype == DType::Float16 || dtype == DType::BFloat16; }

constexpr std::int64_t item_size(DType dtype) {
  constexpr std::array<std::int64_t, kEveryDType.size()> kBytes = {1, 1, 1, 2, 4, 8,
                                                                   2, 2, 4, 8, 8, 16};
  return kBytes[static_cast<std::size_t>(dtype)];
}

/// The dtype that arithmetic on `dtype` is done in: half precision computes in float32.
constexpr DType compute_dtype(DType dtype) { return is_half(dtype) ? DType::Float32 : dtype; }

/// The dtype of a complex number's parts; any other dtype itself.
constexpr DType real_dtype(DType dtype) {
  if (!is_complex(dtype)) {
    return dtype;
  }
  return dtype == DType::Complex64 ? DType::Float32 : DType::Float64;
}

/// The smallest complex dtype that holds a floating or complex `dtype`.
constexpr DType complex_dtype(DType dtype) {
  return real_dtype(dtype) == DType::Float64 ? DType::Complex128 : DType::Complex64;
}

/// Whether a result of dtype `from` may be written to a tensor of dtype `to`.
constexpr bool can_cast(DType from, DType to) { return category(from) <= category(to); }

/// The smallest dtype that holds both.
DType promote_types(DType a, DType b);

struct IntegerLimits {
  std::int64_t lowest;
  std::int64_t highest;
};

struct FloatLimits {
  double epsilon;  ///< The gap between 1 and the next value.
  double smallest_normal;
  double highest;
};

IntegerLimits integer_limits(DType dtype);
/// For a complex dtype, the limits of its parts.
FloatLimits float_limits(DType dtype);

/// PyTorch's name, such as "float32".
std::string to_string(DType dtype);
std::optional<DType> dtype_named(std::string_view name);

/// PyTorch's `ScalarType` number, which schemas and IR text use.
std::int64_t scalar_type_code(DType dtype);
DType dtype_of_scalar_type_code(std::int64_t code);

class DTypeSet {
 public:
  constexpr DTypeSet(std::initializer_list<DType> members) {
    for (const DType dtype : members) {
      bits_ |= 1U << static_cast<unsigned>(dtype);
    }
  }

  constexpr bool contains(DType dtype) const { return (bits_ & DTypeSet{dtype}.bits_) != 0; }

  friend constexpr DTypeSet operator|(DTypeSet a, DTypeSet b) {
    a.bits_ |= b.bits_;
    return a;
  }
  friend constexpr DTypeSet operator-(DTypeSet a, DTypeSet b) {
    a.bits_ &= ~b.bits_;
    return a;
  }
  friend constexpr bool operator==(DTypeSet, DTypeSet) = default;

 private:
  unsigned bits_ = 0;
};

inline constexpr DTypeSet kBool = {DType::Bool};
inline constexpr DTypeSet kInteger = {DType::UInt8, DType::Int8, DType::Int16, DType::Int32,
                                      DType::Int64};
inline constexpr DTypeSet kFloating = {DType::Float16, DType::BFloat16, DType::Float32,
                                       DType::Float64};
inline constexpr DTypeSet kComplex = {DType::Complex64, DType::Complex128};
inline constexpr DTypeSet kExact = kBool | kInteger;
inline constexpr DTypeSet kInexact = kFloating | kComplex;
inline constexpr DTypeSet kReal = kExact | kFloating;
inline constexpr DTypeSet kNumeric = kInteger | kInexact;
inline constexpr DTypeSet kAllDTypes = kExact | kInexact;

/// Such as "integer, floating", naming whole categories where it can.
std::string to_string(DTypeSet set);

}  // namespace primref
#pragma GCC visibility pop
