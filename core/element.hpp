// Reads and writes single elements of any dtype. This is the definition of `prims::convert`.
#pragma once

#include <hwy/base.h>

#include <complex>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "primref/core/dtype.hpp"
#include "primref/core/scalar.hpp"

namespace primref {

using Complex = std::complex<double>;
using Float16 = hwy::float16_t;
using BFloat16 = hwy::bfloat16_t;

template <class T>
inline constexpr bool kIsComplex =
    std::is_same_v<T, std::complex<float>> || std::is_same_v<T, Complex>;

/// Calls `function` with a value of the C++ type that stores `dtype`.
template <class Function>
decltype(auto) with_element_type(DType dtype, Function&& function) {
  switch (dtype) {
    case DType::Bool:
      return function(bool{});
    case DType::UInt8:
      return function(std::uint8_t{});
    case DType::Int8:
      return function(std::int8_t{});
    case DType::Int16:
      return function(std::int16_t{});
    case DType::Int32:
      return function(std::int32_t{});
    case DType::Int64:
      return function(std::int64_t{});
    case DType::Float16:
      return function(Float16{});
    case DType::BFloat16:
      return function(BFloat16{});
    case DType::Float32:
      return function(float{});
    case DType::Float64:
      return function(double{});
    case DType::Complex64:
      return function(std::complex<float>{});
    default:
      return function(Complex{});
  }
}

/// Rounds toward zero. Out of range, and for NaN, it gives the lowest value, as x86 does.
template <class Integer>
Integer truncate(double value) {
  constexpr auto kLowest = static_cast<double>(std::numeric_limits<Integer>::lowest());
  return static_cast<Integer>(value >= kLowest && value < -kLowest ? value : kLowest);
}

template <class To, class From>
To convert_element(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (std::is_same_v<From, Float16>) {
    return convert_element<To>(hwy::F32FromF16(value));
  } else if constexpr (std::is_same_v<From, BFloat16>) {
    return convert_element<To>(hwy::F32FromBF16(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != From{};
  } else if constexpr (kIsComplex<To> && kIsComplex<From>) {  // NOLINT(bugprone-branch-clone)
    return static_cast<To>(value);
  } else if constexpr (kIsComplex<To>) {
    return To(static_cast<To::value_type>(value));
  } else if constexpr (kIsComplex<From>) {
    return convert_element<To>(value.real());
  } else if constexpr (std::is_same_v<To, Float16>) {
    return hwy::F16FromF32(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, BFloat16>) {
    return hwy::BF16FromF32(static_cast<float>(value));
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    // Eager reaches uint8 through int64, and the other narrow integers through int32.
    using Wide =
        std::conditional_t<sizeof(To) == 8 || std::is_unsigned_v<To>, std::int64_t, std::int32_t>;
    return static_cast<To>(truncate<Wide>(value));
  } else {
    return static_cast<To>(value);
  }
}

template <class T>
T load_element(const std::byte* address) {
  if constexpr (std::is_same_v<T, bool>) {
    return *address != std::byte{0};  // A caller's memory may hold other bytes than 0 and 1.
  } else {
    T value;
    std::memcpy(static_cast<void*>(&value), address, sizeof value);
    return value;
  }
}

template <class T>
void store_element(std::byte* address, T value) {
  std::memcpy(address, &value, sizeof value);
}

Scalar load_scalar(const std::byte* address, DType dtype);
void store_scalar(std::byte* address, DType dtype, const Scalar& value);
/// `value` as a tensor of `dtype` would hold it.
Scalar round_to(DType dtype, const Scalar& value);

}  // namespace primref
