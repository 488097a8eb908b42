// Activations that are defined piece by piece, with their gradients.

#include <string>

#include "primref/ops/elementwise.hpp"
#include "refs/ref.hpp"
#include "refs/support/ufunc.hpp"

namespace primref::refs {
namespace {

using enum Promotion;

Tensor threshold(const Tensor& self, const Scalar& threshold, const Scalar& value) {
  check_fits("value", value, self.dtype());
  const auto formula = [&](const Tensor& x) {
    return aten::where(x <= convert(threshold, x.dtype()), convert(value, x.dtype()), x);
  };
  return elementwise(Default, formula, self);
}

Tensor threshold_backward(const Tensor& grad_output, const Tensor& self, const Scalar& threshold) {
  const auto formula = [&](const Tensor& x, const Tensor& grad) {
    return aten::where(x <= convert(threshold, x.dtype()), 0, grad);
  };
  return elementwise(Default, formula, self, grad_output);
}

Tensor hardtanh(const Tensor& self, const Scalar& min_val, const Scalar& max_val) {
  if (is_floating(self.dtype())) {
    return aten::clamp(self, min_val, max_val);
  }
  const Dim lowest = min_val.to_dim();
  const Dim highest = max_val.to_dim();
  check(self.dtype() != DType::UInt8 || (lowest >= 0 && highest >= 0),
        "the bounds of a uint8 tensor must not be negative, but are {} and {}", min_val, max_val);
  return aten::clamp(self, lowest, highest);
}

Tensor hardtanh_backward(const Tensor& grad_output, const Tensor& self, double min_val,
                         double max_val) {
  const auto formula = [&](const Tensor& grad, const Tensor& x) {
    return aten::where((x <= min_val) | (x >= max_val), 0, grad);
  };
  return elementwise(Default, formula, grad_output, self);
}

Tensor relu6(const Tensor& self) { return hardtanh(self, 0, 6); }

Tensor hardsigmoid(const Tensor& x) { return relu6(x + 3) / 6; }

Tensor hardsigmoid_backward(const Tensor& grad, const Tensor& x) {
  return aten::where(aten::abs(x) < 3, grad / 6, 0);
}

Tensor hardswish(const Tensor& x) { return x * relu6(x + 3) / 6; }

Tensor hardswish_backward(const Tensor& grad, const Tensor& x) {
  return aten::where(x <= -3, 0, aten::where(x < 3, grad * (x / 3 + 0.5), grad));
}

/// `value`, scaled by `slope` where `x` is not positive.
Tensor leak(const Tensor& value, const Tensor& x, const Tensor& slope) {
  return aten::where(x > 0, value, value * slope);
}

Tensor leaky_relu(const Tensor& self, double negative_slope) {
  return elementwise(Default, [&](const Tensor& x) { return leak(x, x, negative_slope); }, self);
}

Tensor leaky_relu_backward(const Tensor& grad_output, const Tensor& self, double negative_slope,
                           bool self_is_result) {
  check(!self_is_result || negative_slope >= 0,
        "with the negative slope {}, the result does not tell the input's sign", negative_slope);
  const auto formula = [&](const Tensor& x, const Tensor& grad) {
    return leak(grad, x, negative_slope);
  };
  return elementwise(Default, formula, self, grad_output);
}

Tensor prelu_kernel(const Tensor& self, const Tensor& weight) {
  check_dtype("weight", weight, {self.dtype()});
  const auto formula = [](const Tensor& x, const Tensor& slope) { return leak(x, x, slope); };
  return elementwise(Default, formula, self, weight);
}

Tensor prelu(const Tensor& self, const Tensor& weight) {
  check_rank("weight", weight, 0, 1);
  const Dim channels = self.rank() > 1 ? self.size(1) : 1;
  if (known(weight.numel() == 1) || (self.rank() < 2 && assume(weight.numel() == 1))) {
    return prelu_kernel(self, aten::reshape(weight, {}));
  }
  check(
      self.rank() > 1 && assume(select(weight.numel() == 1, channels, weight.numel()) == channels),
      "weight must have one element, or one for each channel of {}, but is {}", self, weight);
  return prelu_kernel(self, along(weight, 1, self.rank()));
}

/// Both gradients have the broadcast shape. Autograd sums that of `weight`.
tuple<Tensor, Tensor> prelu_kernel_backward(const Tensor& grad_output, const Tensor& self,
                                            const Tensor& weight) {
  const auto of_input = [](const Tensor& x, const Tensor& slope, const Tensor& grad) {
    return leak(grad, x, slope);
  };
  const auto of_weight = [](const Tensor& x, const Tensor& /*slope*/, const Tensor& grad) {
    return aten::where(x > 0, 0, x * grad);
  };
  return {elementwise(Default, of_input, self, weight, grad_output),
          elementwise(Default, of_weight, self, weight, grad_output)};
}

Tensor elu(const Tensor& self, double alpha, double scale, double input_scale) {
  const auto formula = [&](const Tensor& x) {
    return aten::where(x < 0, aten::expm1(x * input_scale) * (alpha * scale), x * scale);
  };
  return elementwise(Default, formula, self);
}

Tensor elu_backward(const Tensor& grad_output, double alpha, double scale, double input_scale,
                    bool is_result, const Tensor& self_or_result) {
  check(!is_result || alpha >= 0,
        "with the negative alpha {}, the result does not tell the input's sign", alpha);
  const auto formula = [&](const Tensor& grad, const Tensor& x) {
    const Tensor above_limit =
        is_result ? x + alpha * scale : aten::exp(x * input_scale) * (alpha * scale);
    return grad * aten::where(x <= 0, above_limit * input_scale, scale);
  };
  return elementwise(Default, formula, grad_output, self_or_result);
}

Tensor celu(const Tensor& self, double alpha) {
  check(alpha != 0, "alpha must not be 0");
  return elu(self, alpha, 1, 1 / alpha);
}

/// The constants keep the mean 0 and the variance 1.
Tensor selu(const Tensor& self) { return elu(self, 1.6732632423543772, 1.0507009873554805, 1); }

/// `value`, or 0 where `x` is within `lambd` of 0.
Tensor outside_band(const Tensor& value, const Tensor& x, double lambd) {
  return aten::where(aten::abs(x) <= lambd, 0, value);
}

Tensor hardshrink(const Tensor& self, double lambd) { return outside_band(self, self, lambd); }

Tensor softshrink(const Tensor& self, double lambd) {
  check(lambd >= 0, "lambd must not be negative, but is {}", lambd);
  check_fits("lambd", lambd, self.dtype());
  const auto formula = [&](const Tensor& x) {
    return outside_band(x - aten::copysign(lambd, x), x, lambd);
  };
  return elementwise(Default, formula, self);
}

Tensor shrink_backward(const Tensor& grad_output, const Tensor& self, double lambd) {
  const auto formula = [&](const Tensor& grad, const Tensor& x) {
    return outside_band(grad, x, lambd);
  };
  return elementwise(Selecting, formula, grad_output, self);
}

/// Input rule: `tensor_count` tensors, then `number_count` positive numbers.
template <int tensor_count, int number_count>
Values with_numbers(Draw& draw) {
  Values values = tensor_count == 1 ? one_tensor(draw) : two_tensors(draw);
  for (int i = 0; i < number_count; ++i) {
    values.emplace_back(number_between(draw, 0.1, 3));
  }
  return values;
}

void def_forward_ops(Library& library) {
  const auto def = [&](string_view schema, const Boxed& reference,
                       DTypeSet dtypes = kFloating) -> Definition {
    return library.def(schema, reference).dtypes(dtypes).pointwise().out_dtype(OutDType::Exact);
  };
  constexpr DTypeSet kOrdered = kInteger | kFloating;
  def("threshold(Tensor self, Scalar threshold, Scalar value) -> Tensor", threshold, kOrdered)
      .in_place()
      .out()
      .out_dtype(OutDType::SafeCast)
      .inputs(with_numbers<1, 2>);
  def("hardtanh(Tensor self, Scalar min_val=-1, Scalar max_val=1) -> Tensor", hardtanh, kOrdered)
      .in_place()
      .out()
      .inputs(with_numbers<1, 2>);
  def("relu6(Tensor self) -> Tensor", relu6, kOrdered).in_place().inputs(one_tensor);
  def_unary(library, "hardsigmoid", unary<Default, hardsigmoid>, kFloating)
      .out_dtype(OutDType::Exact);
  def_unary(library, "hardswish", unary<Default, hardswish>, kFloating).out_dtype(OutDType::Exact);
  def("leaky_relu(Tensor self, Scalar negative_slope=0.01) -> Tensor", leaky_relu)
      .in_place()
      .out()
      .inputs(with_numbers<1, 1>);
  def("_prelu_kernel(Tensor self, Tensor weight) -> Tensor", prelu_kernel).inputs(two_tensors);
  library.def("prelu(Tensor self, Tensor weight) -> Tensor", prelu)
      .dtypes(kFloating)
      .inputs([](Draw& draw) -> Values {
        const Tensor self = draw.any_tensor();
        return {self, draw.tensor({self.rank() > 1 && draw.flag() ? self.size(1) : 1})};
      });
  def("elu(Tensor self, Scalar alpha=1, Scalar scale=1, Scalar input_scale=1) -> Tensor", elu)
      .in_place()
      .out()
      .inputs(with_numbers<1, 3>);
  def("celu(Tensor self, Scalar alpha=1.) -> Tensor", celu)
      .in_place()
      .out()
      .inputs(with_numbers<1, 1>);
  def("selu(Tensor self) -> Tensor", selu).in_place().inputs(one_tensor);
  def("hardshrink(Tensor self, Scalar lambd=0.5) -> Tensor", hardshrink)
      .out()
      .inputs(with_numbers<1, 1>);
  def("softshrink(Tensor self, Scalar lambd=0.5) -> Tensor", softshrink)
      .out()
      .inputs(with_numbers<1, 1>);
}

void def_backward_ops(Library& library) {
  const auto def = [&](const std::string& head, const Boxed& reference) {
    return def_backward(library, head + " -> Tensor", reference);
  };
  def("threshold_backward(Tensor grad_output, Tensor self, Scalar threshold)", threshold_backward)
      .dtypes(kInteger | kFloating)
      .inputs(with_numbers<2, 1>);
  def("hardtanh_backward(Tensor grad_output, Tensor self, Scalar min_val, Scalar max_val)",
      hardtanh_backward)
      .inputs(with_numbers<2, 2>);
  def("hardsigmoid_backward(Tensor grad_output, Tensor self)",
      binary<Default, hardsigmoid_backward>);
  library
      .def("hardswish_backward(Tensor grad_output, Tensor self) -> Tensor",
           binary<Default, hardswish_backward>)
      .dtypes(kFloating)
      .pointwise()
      .out()
      .inputs(two_tensors);
  def("leaky_relu_backward(Tensor grad_output, Tensor self, Scalar negative_slope, "
      "bool self_is_result)",
      leaky_relu_backward)
      .inputs([](Draw& draw) { return followed_by(with_numbers<2, 1>(draw), {draw.flag()}); });
  library
      .def(
          "_prelu_kernel_backward(Tensor grad_output, Tensor self, Tensor weight) -> (Tensor, "
          "Tensor)",
          prelu_kernel_backward)
      .dtypes(kFloating)
      .pointwise()
      .inputs([](Draw& draw) { return followed_by(two_tensors(draw), {draw.tensor({})}); });
  def("elu_backward(Tensor grad_output, Scalar alpha, Scalar scale, Scalar input_scale, "
      "bool is_result, Tensor self_or_result)",
      elu_backward)
      .inputs([](Draw& draw) {
        const Values values = with_numbers<1, 3>(draw);
        return followed_by(values, {draw.flag(), draw.tensor(values[0].tensor().sizes())});
      });
  def("hardshrink_backward(Tensor grad_out, Tensor self, Scalar lambd)", shrink_backward)
      .inputs(with_numbers<2, 1>);
  def("softshrink_backward(Tensor grad_output, Tensor self, Scalar lambd)", shrink_backward)
      .inputs(with_numbers<2, 1>);
}

}  // namespace

void register_rectifiers(Library& library) {
  def_forward_ops(library);
  def_backward_ops(library);
}

}  // namespace primref::refs
