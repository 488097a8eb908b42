#include <fmt/format.h>

#include "core/element.hpp"
#include "primref/core/tensor.hpp"

namespace primref {
namespace {

/// Tensors with more elements than this show only the ends of each dimension.
constexpr std::int64_t kMostShownWhole = 1000;
constexpr std::int64_t kShownAtEachEnd = 3;

std::string format_element(const std::byte* address, DType dtype) {
  const Scalar value = load_scalar(address, dtype);
  if (value.is_exact()) {
    return to_string(value);
  }
  return value.is_complex() ? fmt::format("{:.6g}{:+.6g}j", value.to_double(), value.imag())
                            : fmt::format("{:.6g}", value.to_double());
}

std::string format_from(const Tensor& tensor, std::int64_t dim, const std::byte* first) {
  if (dim == tensor.rank()) {
    return format_element(first, tensor.dtype());
  }
  const std::int64_t size = tensor.size(dim).value();
  const std::int64_t step = size > 1 ? tensor.stride(dim).value() * item_size(tensor.dtype()) : 0;
  const bool shortened = tensor.numel() > kMostShownWhole && size > 2 * kShownAtEachEnd;
  const std::string separator = dim + 1 == tensor.rank() ? ", " : ",\n" + std::string(dim + 1, ' ');
  std::string text = "[";
  for (std::int64_t i = 0; i < size; ++i) {
    text += i == 0 ? "" : separator;
    if (shortened && i == kShownAtEachEnd) {
      text += "..." + separator;
      i = size - kShownAtEachEnd;
    }
    text += format_from(tensor, dim + 1, first + i * step);
  }
  return text + "]";
}

}  // namespace

std::string to_string(const Tensor& tensor) {
  if (!tensor.defined()) {
    return "None";
  }
  return tensor.is_number() ? to_string(tensor.number())
                            : to_string(tensor.dtype()) + to_string(tensor.sizes());
}

std::string format_values(const Tensor& tensor) {
  if (!tensor.defined() || !tensor.has_data()) {
    return to_string(tensor);
  }
  return tensor.numel() == 0 ? "[]" : format_from(tensor, 0, tensor.data());
}

}  // namespace primref
