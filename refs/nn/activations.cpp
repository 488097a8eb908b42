// Smooth activations and the rectifier, with their gradients.

#include <numbers>

#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

Tensor relu(const Tensor& x) { return aten::maximum(x, 0); }

Tensor sigmoid(const Tensor& x) { return 1 / (1 + aten::exp(-x)); }

Tensor silu(const Tensor& x) { return x / (1 + aten::exp(-x)); }

constexpr double kScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kCubic = 0.044715;

/// The standard normal distribution function, or its approximation by tanh.
Tensor normal_cdf(const Tensor& x, string_view approximate) {
  if (approximate == "tanh") {
    return 0.5 * (1 + aten::tanh(kScale * (x + kCubic * x * x * x)));
  }
  check(approximate == "none", "approximate must be 'none' or 'tanh', but is '{}'", approximate);
  return 0.5 * (1 + aten::erf(x * (std::numbers::sqrt2 / 2)));
}

Tensor gelu(const Tensor& self, string_view approximate) {
  return elementwise(
      Default, [&](const Tensor& x) { return x * normal_cdf(x, approximate); }, self);
}

Tensor gelu_backward(const Tensor& grad_output, const Tensor& self, string_view approximate) {
  const auto formula = [&](const Tensor& grad, const Tensor& x) {
    const Tensor cdf = normal_cdf(x, approximate);
    const Tensor density = approximate == "tanh"
                               ? 2 * kScale * cdf * (1 - cdf) * (1 + 3 * kCubic * x * x)
                               : kScale / 2 * aten::exp(-0.5 * x * x);
    return grad * (cdf + x * density);
  };
  return elementwise(Default, formula, grad_output, self);
}

Tensor sigmoid_backward(const Tensor& grad, const Tensor& y) {
  return grad * aten::conj((1 - y) * y);
}

Tensor tanh_backward(const Tensor& grad, const Tensor& y) { return grad * aten::conj(1 - y * y); }

Tensor silu_backward(const Tensor& grad, const Tensor& x) {
  const Tensor gate = sigmoid(x);
  return grad * gate * (1 + x * (1 - gate));
}

Tensor softplus(const Tensor& self, double beta, double threshold) {
  const auto formula = [&](const Tensor& x) {
    return aten::where(x * beta > threshold, x, aten::log1p(aten::exp(x * beta)) / beta);
  };
  return elementwise(Default, formula, self);
}

Tensor softplus_backward(const Tensor& grad_output, const Tensor& self, double beta,
                         double threshold) {
  const auto formula = [&](const Tensor& grad, const Tensor& x) {
    return aten::where(x * beta > threshold, grad, grad * sigmoid(x * beta));
  };
  return elementwise(Default, formula, grad_output, self);
}

Values softplus_options(Draw& draw) {
  return {number_between(draw, 0.5, 3), number_between(draw, 1, 20)};
}

Tensor mish_gate(const Tensor& x) { return aten::tanh(aten::log1p(aten::exp(x))); }

Tensor mish(const Tensor& x) { return x * mish_gate(x); }

Tensor mish_backward(const Tensor& grad, const Tensor& x) {
  const Tensor gate = mish_gate(x);
  return grad * (gate + x * sigmoid(x) * (1 - gate * gate));
}

tuple<Tensor, Tensor> log_sigmoid_forward(const Tensor& self) {
  const Tensor x = widen(self);
  const Tensor decay = aten::exp(-aten::abs(x));
  return {finish(aten::minimum(x, 0) - aten::log1p(decay), self.dtype()),
          finish(decay, self.dtype())};
}

Tensor log_sigmoid(const Tensor& self) { return std::get<0>(log_sigmoid_forward(self)); }

/// The buffer is scratch space, which other devices leave empty, so it is not read.
Tensor log_sigmoid_backward(const Tensor& grad_output, const Tensor& self,
                            const Tensor& /*buffer*/) {
  const auto formula = [](const Tensor& grad, const Tensor& x) { return grad * sigmoid(-x); };
  return elementwise(Default, formula, grad_output, self);
}

/// The values and the gates of `glu`.
tuple<Tensor, Tensor> halves(const Tensor& self, int64_t dim) {
  check_rank("self", self, 1, kMaxRank);
  const Dim half = self.size(dim) / 2;
  check(self.size(dim) % 2 == 0, "dimension {} of {} must have an even size", dim, self);
  return {aten::narrow(self, dim, 0, half), aten::narrow(self, dim, half, half)};
}

Tensor glu(const Tensor& self, int64_t dim) {
  const auto [values, gates] = halves(self, dim);
  const auto formula = [](const Tensor& a, const Tensor& b) { return a * sigmoid(b); };
  return elementwise(Default, formula, values, gates);
}

Tensor glu_backward(const Tensor& grad_output, const Tensor& self, int64_t dim) {
  const auto [values, gates] = halves(widen(self), dim);
  check_shape("grad_output", grad_output, values.sizes());
  const Tensor open = sigmoid(gates);
  const Tensor passed = widen(grad_output) * open;
  return finish(aten::cat({passed, passed * values * (1 - open)}, dim), self.dtype());
}

Values glu_backward_inputs(Draw& draw) {
  const Shape sizes = draw.shape(1);
  const int64_t dim = draw.dim(std::ssize(sizes));
  const Tensor grad = draw.tensor(sizes);
  return {grad, draw.tensor(with_size(sizes, dim, grad.size(dim) * 2)), dim};
}

}  // namespace

void register_activations(Library& library) {
  def_unary(library, "relu", unary<Selecting, relu>, kInteger | kFloating)
      .out_dtype(OutDType::Exact);
  def_unary(library, "sigmoid", unary<IntToFloat, sigmoid>);
  def_unary(library, "silu", unary<Default, silu>, kInexact).out_dtype(OutDType::Exact);
  library.def("gelu(Tensor self, *, str approximate=\"none\") -> Tensor", gelu)
      .dtypes(kFloating)
      .pointwise()
      .out_dtype(OutDType::Exact)
      .in_place()
      .out()
      .inputs(
          [](Draw& draw) -> Values { return {draw.any_tensor(), draw.choice({"none", "tanh"})}; });
  def_unary_out(library, "special_expit", unary<IntToFloat, sigmoid>);
  def_unary(library, "mish", unary<Default, mish>, kFloating).out_dtype(OutDType::Exact);
  library.def("softplus(Tensor self, Scalar beta=1, Scalar threshold=20) -> Tensor", softplus)
      .dtypes(kFloating)
      .pointwise()
      .out_dtype(OutDType::Exact)
      .out()
      .inputs([](Draw& draw) { return followed_by(one_tensor(draw), softplus_options(draw)); });
  def_unary_out(library, "log_sigmoid", log_sigmoid, kFloating).out_dtype(OutDType::Exact);
  library
      .def("log_sigmoid_forward(Tensor self) -> (Tensor output, Tensor buffer)",
           log_sigmoid_forward)
      .dtypes(kFloating)
      .out("output", {"output", "buffer"}, ResultNames::Drop)
      .inputs(one_tensor);
  library.def("glu(Tensor self, int dim=-1) -> Tensor", glu)
      .dtypes(kFloating)
      .out_dtype(OutDType::SafeCast)
      .out()
      .inputs([](Draw& draw) -> Values {
        const Values backward = glu_backward_inputs(draw);
        return {backward[1], backward[2]};
      });

  def_backward(
      library,
      "gelu_backward(Tensor grad_output, Tensor self, *, str approximate=\"none\") -> Tensor",
      gelu_backward)
      .inputs([](Draw& draw) {
        return followed_by(two_tensors(draw), {draw.choice({"none", "tanh"})});
      });
  def_backward(library, "sigmoid_backward(Tensor grad_output, Tensor output) -> Tensor",
               binary<Default, sigmoid_backward>, kInexact);
  def_backward(library, "tanh_backward(Tensor grad_output, Tensor output) -> Tensor",
               binary<Default, tanh_backward>, kInexact);
  def_backward(library, "silu_backward(Tensor grad_output, Tensor self) -> Tensor",
               binary<Default, silu_backward>, kInexact);
  library
      .def("mish_backward(Tensor grad_output, Tensor self) -> Tensor",
           binary<Default, mish_backward>)
      .dtypes(kFloating)
      .pointwise()
      .inputs(two_tensors);
  def_backward(
      library,
      "softplus_backward(Tensor grad_output, Tensor self, Scalar beta, Scalar threshold) -> Tensor",
      softplus_backward)
      .inputs([](Draw& draw) { return followed_by(two_tensors(draw), softplus_options(draw)); });
  def_backward(library,
               "log_sigmoid_backward(Tensor grad_output, Tensor self, Tensor buffer) -> Tensor",
               log_sigmoid_backward)
      .inputs([](Draw& draw) {
        const Values tensors = two_tensors(draw);
        return followed_by(tensors, {tensors[1]});
      });
  library.def("glu_backward(Tensor grad_output, Tensor self, int dim) -> Tensor", glu_backward)
      .dtypes(kFloating)
      .out("grad_input", {"grad_input"})
      .inputs(glu_backward_inputs);
}

}  // namespace primref::refs
