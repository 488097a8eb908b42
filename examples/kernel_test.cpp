// One line turns a kernel into GoogleTest cases, one for each dtype that it claims.

#include <gtest/gtest.h>

#include "primref/validate/gtest.hpp"

using namespace primref;

namespace {

void my_relu(const Tensor& x, const Tensor& out) {
  const float* from = x.data_as<float>();
  float* to = out.data_as<float>();
  for (std::int64_t i = 0; i < x.numel(); ++i) {
    to[i] = from[i] < 0 ? 0 : from[i];
  }
}

}  // namespace

PRIMREF_TEST_KERNEL(Relu, "relu.out", my_relu,
                    {.dtypes = {DType::Float32},
                     .strided_layouts = false,
                     .refuses_invalid_calls = false});
