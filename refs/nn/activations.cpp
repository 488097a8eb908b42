// Smooth activations and the rectifier.

#include <numbers>

#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

Tensor relu(const Tensor& x) { return aten::maximum(x, 0); }

Tensor sigmoid(const Tensor& x) { return 1 / (1 + aten::exp(-x)); }

Tensor silu(const Tensor& x) { return x / (1 + aten::exp(-x)); }

/// The standard normal distribution function, or its approximation by tanh.
Tensor normal_cdf(const Tensor& x, string_view approximate) {
  if (approximate == "tanh") {
    constexpr double kScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    return 0.5 * (1 + aten::tanh(kScale * (x + 0.044715 * x * x * x)));
  }
  check(approximate == "none", "approximate must be 'none' or 'tanh', but is '{}'", approximate);
  return 0.5 * (1 + aten::erf(x * (std::numbers::sqrt2 / 2)));
}

Tensor gelu(const Tensor& self, string_view approximate) {
  return elementwise(
      Default, [&](const Tensor& x) { return x * normal_cdf(x, approximate); }, self);
}

}  // namespace

void register_activations(Library& library) {
  def_unary(library, "relu", unary<Selecting, relu>, kInteger | kFloating);
  def_unary(library, "sigmoid", unary<IntToFloat, sigmoid>);
  def_unary(library, "silu", unary<Default, silu>, kInexact);
  library.def("gelu(Tensor self, *, str approximate=\"none\") -> Tensor", gelu)
      .dtypes(kFloating)
      .pointwise()
      .in_place()
      .out()
      .inputs(
          [](Draw& draw) -> Values { return {draw.any_tensor(), draw.choice({"none", "tanh"})}; });
}

}  // namespace primref::refs
