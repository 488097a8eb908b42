// Kernels with one subtle fault each, and right ones that compute differently from the refs.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "primref/validate/check.hpp"

namespace primref::validate::zoo {

struct Specimen {
  std::string name;
  std::string op;
  /// Fills `results`, which have eager's layouts and are poisoned, and may replace them. The
  /// arguments have been checked.
  std::function<void(Arguments arguments, Tensors& results)> body;
  /// What a check must find. Nothing for a right kernel.
  std::optional<Fault> fault;
  DType dtype = DType::Float32;
  /// Whether the body also sees the calls that the op refuses, with no results.
  bool sees_invalid_calls = false;

  Candidate candidate() const;
};

using Specimens = std::vector<Specimen>;

Specimens elementwise_kernels();
Specimens reducing_kernels();
Specimens memory_kernels();
Specimens all_specimens();

inline constexpr std::optional<Fault> kRight;
inline constexpr Fault kWrong = Fault::Values;

using Floats = std::vector<float>;

/// The elements in row-major order, broadcast to `sizes`.
Floats floats(const Tensor& x, const Shape& sizes);
Floats floats(const Tensor& x);
/// Gives `target` these elements, in row-major order.
void assign(const Tensor& target, const Floats& values);
/// What the interpreter gives.
Value truth(const std::string& op, Arguments arguments);
void copy_into(const Tensor& target, const Tensor& source);
float rounded(DType dtype, float value);

}  // namespace primref::validate::zoo
