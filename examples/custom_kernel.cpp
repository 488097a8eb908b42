// A custom op that works on the data itself, as one step in the plan of a traced function.

#include <iostream>

#include "primref/custom_ops.hpp"
#include "primref/primref.hpp"

using namespace primref;

namespace {

/// Each element is the input plus `decay` times the element before it.
Tensor leaky_sum(const Tensor& x, double decay) {
  Tensor result = aten::clone(x, MemoryFormat::Contiguous);
  auto* data = result.data_as<float>();
  for (std::int64_t i = 1; i < result.numel().value(); ++i) {
    data[i] += static_cast<float>(decay) * data[i - 1];
  }
  return result;
}

Tensor leaky_sum_shape(const Tensor& x, double /*decay*/) {
  check(x.rank() == 1 && x.dtype() == DType::Float32, "x must be a float32 vector, but is {}", x);
  return Tensor::abstract(x.dtype(), x.sizes());
}

}  // namespace

int main() {
  const Registration registration = register_kernel(
      "example::leaky_sum(Tensor x, float decay) -> Tensor", leaky_sum, leaky_sum_shape);

  const Function smooth([](Arguments arguments) -> Value {
    const Tensor& x = arguments[0].tensor();
    return call("example::leaky_sum", {x * x, 0.5}).tensor() + 1;
  });
  Explanation plan;
  const Tensor y = smooth({Tensor::of(DType::Float32, {3}, {2, 0, 1})}, plan).tensor();
  std::cout << format_values(y) << '\n' << to_string(plan);
}
