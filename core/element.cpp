#include "core/element.hpp"

#include <array>

namespace primref {

Scalar load_scalar(const std::byte* address, DType dtype) {
  return with_element_type(dtype, [&]<class T>(T) -> Scalar {
    const T value = load_element<T>(address);
    if constexpr (kIsComplex<T>) {
      return Scalar::complex(value.real(), value.imag());
    } else if constexpr (std::is_integral_v<T>) {
      return value;
    } else {
      return convert_element<double>(value);
    }
  });
}

void store_scalar(std::byte* address, DType dtype, const Scalar& value) {
  with_element_type(dtype, [&]<class T>(T) {
    store_element(address, value.is_exact()
                               ? convert_element<T>(value.to_int())
                               : convert_element<T>(Complex(value.to_double(), value.imag())));
  });
}

Scalar round_to(DType dtype, const Scalar& value) {
  std::array<std::byte, sizeof(Complex)> element{};
  store_scalar(element.data(), dtype, value);
  return load_scalar(element.data(), dtype);
}

}  // namespace primref
