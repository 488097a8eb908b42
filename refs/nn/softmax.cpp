// Softmax and its logarithm.

#include "refs/ref.hpp"
#include "refs/support/reduction.hpp"

namespace primref::refs {
namespace {

/// `x` less its maximum along `dim`, so that no exponential overflows.
Tensor shifted(const Tensor& x, int64_t dim) {
  return known(x.numel() == 0) ? x : x - aten::amax(x, {dim}, true);
}

Tensor probabilities(const Tensor& x, int64_t dim) {
  const Tensor weights = aten::exp(shifted(x, dim));
  return weights * (1 / aten::sum(weights, {dim}, true));
}

Tensor log_probabilities(const Tensor& x, int64_t dim) {
  const Tensor logits = shifted(x, dim);
  return logits - aten::log(aten::sum(aten::exp(logits), {dim}, true));
}

template <const auto& formula>
Tensor in_dtype(const Tensor& self, int64_t dim, optional<DType> dtype) {
  const Tensor x = convert(self, dtype.value_or(self.dtype()));
  check(is_floating(x.dtype()) || known(x.numel() == 0), ErrorKind::DType,
        "needs a floating dtype, but got {}", x);
  return finish(
      formula(convert(x, is_floating(x.dtype()) ? compute_dtype(x.dtype()) : DType::Float32), dim),
      x.dtype());
}

template <const auto& formula>
Tensor in_own_dtype(const Tensor& self, int64_t dim, bool half_to_float) {
  check(!half_to_float, "half_to_float is not supported on the CPU");
  return in_dtype<formula>(self, dim, nullopt);
}

Tensor softmax_backward(const Tensor& grad_output, const Tensor& output, int64_t dim,
                        DType input_dtype) {
  check_shape("grad_output", grad_output, output.sizes());
  const Tensor grad = widen(grad_output);
  const Tensor y = widen(output);
  return finish(y * (grad - aten::sum(grad * y, {dim}, true)), input_dtype);
}

Tensor log_softmax_backward(const Tensor& grad_output, const Tensor& output, int64_t dim,
                            DType input_dtype) {
  check_shape("grad_output", grad_output, output.sizes());
  const Tensor grad = widen(grad_output);
  return finish(grad - aten::exp(widen(output)) * aten::sum(grad, {dim}, true), input_dtype);
}

Values forward_inputs(Draw& draw) {
  Values values = tensor_and_dim(draw);
  values.emplace_back(false);
  return values;
}

Values backward_inputs(Draw& draw) {
  const Shape sizes = draw.shape();
  return {draw.tensor(sizes), draw.tensor(sizes), draw.dim(std::ssize(sizes)), draw.dtype()};
}

Values composite_inputs(Draw& draw) {
  const Tensor x = draw.any_tensor();
  const DType dtype = draw.dtype_among(kFloating);
  return {x, draw.dim(x.rank()), dtype == x.dtype() ? Value() : dtype};
}

}  // namespace

void register_softmax(Library& library) {
  library
      .def("softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor",
           in_dtype<probabilities>)
      .out("int_out")
      .inputs(composite_inputs);
  library
      .def("log_softmax.int(Tensor self, int dim, ScalarType? dtype=None) -> Tensor",
           in_dtype<log_probabilities>)
      .out("int_out")
      .inputs(composite_inputs);
  library
      .def("special_softmax(Tensor self, int dim, ScalarType? dtype=None) -> Tensor",
           in_dtype<probabilities>)
      .inputs(composite_inputs);
  library
      .def("special_log_softmax(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor",
           in_dtype<log_probabilities>)
      .inputs(composite_inputs);
  library
      .def("_softmax(Tensor self, int dim, bool half_to_float) -> Tensor",
           in_own_dtype<probabilities>)
      .dtypes(kFloating)
      .out()
      .inputs(forward_inputs);
  library
      .def("_log_softmax(Tensor self, int dim, bool half_to_float) -> Tensor",
           in_own_dtype<log_probabilities>)
      .dtypes(kFloating)
      .out()
      .inputs(forward_inputs);
  library
      .def(
          "_softmax_backward_data(Tensor grad_output, Tensor output, int dim, ScalarType "
          "input_dtype) -> Tensor",
          softmax_backward)
      .dtypes(kFloating)
      .out("out", {"grad_input"})
      .inputs(backward_inputs);
  library
      .def(
          "_log_softmax_backward_data(Tensor grad_output, Tensor output, int dim, ScalarType "
          "input_dtype) -> Tensor",
          log_softmax_backward)
      .dtypes(kFloating)
      .out()
      .inputs(backward_inputs);
}

}  // namespace primref::refs
