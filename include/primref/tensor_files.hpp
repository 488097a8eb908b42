// Tensors in NumPy's `.npy` files and in safetensors files.
//
// Reading maps the file: writes to the tensors stay in this process. Writing is atomic.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "primref/core/tensor.hpp"

#pragma GCC visibility push(default)
namespace primref {

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

/// A Fortran-order array keeps its strides. An array of Python objects is refused.
Tensor read_npy(const std::string& path);
/// Refuses bfloat16, which NumPy lacks.
void write_npy(const std::string& path, const Tensor& tensor);

NamedTensors read_safetensors(const std::string& path);
/// Refuses complex128, which the format lacks.
void write_safetensors(const std::string& path, const NamedTensors& tensors);

}  // namespace primref
#pragma GCC visibility pop
