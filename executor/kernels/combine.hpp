// `Combine` on single values, chosen at compile time.
#pragma once

#include <type_traits>

#include "prims/arithmetic.hpp"
#include "prims/prim.hpp"

namespace primref::kernels {

template <Combine kCombine, class T>
T combined(T a, T b) {
  if constexpr (kCombine == Combine::Replace) {
    return b;
  } else if constexpr (kCombine == Combine::Max) {
    return a < b || b != b ? b : a;
  } else if constexpr (kCombine == Combine::Min) {
    return b < a || b != b ? b : a;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(kCombine == Combine::Sum ? arithmetic::add(a, b) : arithmetic::mul(a, b));
  } else {
    return kCombine == Combine::Sum ? a + b : a * b;
  }
}

/// Calls `function` with `combine` as a `std::integral_constant`.
template <class Function>
auto with_combine(Combine combine, const Function& function) {
  switch (combine) {
    case Combine::Replace:
      return function(std::integral_constant<Combine, Combine::Replace>{});
    case Combine::Sum:
      return function(std::integral_constant<Combine, Combine::Sum>{});
    case Combine::Prod:
      return function(std::integral_constant<Combine, Combine::Prod>{});
    case Combine::Max:
      return function(std::integral_constant<Combine, Combine::Max>{});
    default:
      return function(std::integral_constant<Combine, Combine::Min>{});
  }
}

}  // namespace primref::kernels
