// Convolution and its gradients. Every other spelling comes down to these two.

#include "refs/spatial/convolution.hpp"

#include <algorithm>

#include "primref/ops/spatial.hpp"

namespace primref::refs {
namespace {

/// The limit of a drawn stride or count of channels, which multiply the work.
int64_t most_drawn(int64_t dims) { return dims < 3 ? 3 : 2; }

}  // namespace

ConvolutionGeometry ConvolutionGeometry::checked(const Tensor& input, const Tensor& weight) const {
  check_rank("weight", weight, 3, 5);
  check(input.rank() == weight.rank(), "input {} must have the rank of weight {}", input, weight);
  check_dtype("weight", weight, {input.dtype()});
  check(groups > 0, "groups must be positive, but is {}", groups);
  check(assume(weight.size(0) >= groups) && assume(weight.size(0) % groups == 0),
        "the first size of weight {} must be a positive multiple of groups, which is {}", weight,
        groups);
  const Dim channels = transposed ? weight.size(0) : weight.size(1) * groups;
  check(input.size(1) == channels, "weight {} in {} groups takes {} channels, but input is {}",
        weight, groups, channels, input);

  const int64_t dims = weight.rank() - 2;
  ConvolutionGeometry full = {per_dimension("stride", stride, dims, 1),
                              per_dimension("padding", padding, dims, 0),
                              per_dimension("dilation", dilation, dims, 1),
                              transposed,
                              per_dimension("output_padding", output_padding, dims, 0),
                              groups};
  check_sizes("the kernel of weight", spatial_sizes(weight, dims), dims, 1);
  const bool is_empty = known(input.size(0) == 0) || known(channels == 0);
  check_sizes("the spatial sizes of input", spatial_sizes(input, dims), dims, is_empty ? 0 : 1);
  const Shape sizes = full.result_sizes(input, weight);
  for (int64_t d = 0; d < dims; ++d) {
    check(sizes[d + 2] > 0, "weight {} with dilation {} and padding {} leaves nothing of input {}",
          weight, dilation, padding, input);
    check(!transposed || full.output_padding[d] < std::max(full.stride[d], full.dilation[d]),
          "output_padding {} must be smaller than stride {} or dilation {}", output_padding, stride,
          dilation);
  }
  return full;
}

Dim ConvolutionGeometry::reach(const Tensor& weight, int64_t d) const {
  return (weight.size(d + 2) - 1) * dilation[d] + 1;
}

Shape ConvolutionGeometry::result_sizes(const Tensor& input, const Tensor& weight) const {
  const Dim channels = transposed ? weight.size(1) * groups : weight.size(0);
  // As in eager, an input without channels gives a result without channels.
  Shape sizes = {input.size(0), known(input.size(1) == 0) ? 0 : channels};
  for (int64_t d = 0; d < input.rank() - 2; ++d) {
    const Dim size = input.size(d + 2);
    const Dim overhang = reach(weight, d) - Dim(padding[d]) * 2;
    sizes.push_back(transposed ? (size - 1) * stride[d] + overhang + output_padding[d]
                               : (size - overhang) / stride[d] + 1);
  }
  return sizes;
}

ConvolutionCase::ConvolutionCase(Draw& draw, int64_t dims, const Freedom& freedom)
    : geometry{draw_list(draw, dims, 1, freedom.strided ? most_drawn(dims) : 1),
               draw_list(draw, dims, 0, most_drawn(dims) - 1),
               draw_list(draw, dims, 1, freedom.dilated ? 2 : 1),
               freedom.transposed,
               Ints(dims, 0),
               draw.integer(1, freedom.grouped ? most_drawn(dims) : 1)},
      kernel_size(to_shape(draw_list(draw, dims, 1, 3))) {
  const int64_t inputs = draw.integer(1, most_drawn(dims));
  const int64_t outputs = draw.integer(1, most_drawn(dims));
  const Shape channels = freedom.transposed ? Shape{inputs * geometry.groups, outputs}
                                            : Shape{outputs * geometry.groups, inputs};
  // Backends may or may not multiply the padding, so an infinite weight has no one right answer.
  weight = draw.tensor(concat(channels, kernel_size), kFinite);
  Shape sizes = {draw.integer(1, 2), inputs * geometry.groups};
  for (int64_t d = 0; d < dims; ++d) {
    const Dim least = freedom.transposed ? 2 * geometry.padding[d] + 1 : geometry.reach(weight, d);
    sizes.push_back(least + draw.size(0));
    geometry.output_padding[d] = freedom.transposed ? draw.integer(0, geometry.stride[d] - 1) : 0;
  }
  input = draw.tensor(sizes);
  result_sizes = geometry.result_sizes(input, weight);
  bias = draw.flag() ? draw.tensor({result_sizes[1]}) : Tensor();
}

namespace {

/// In three dimensions only eager's oneDNN kernel keeps channels-last. This is when eager picks it,
/// on several threads of a processor with AVX-512.
bool eager_uses_onednn(const Tensor& input, const Tensor& weight,
                       const ConvolutionGeometry& geometry) {
  constexpr int64_t kSmallInput = 20480;
  if (geometry.transposed &&
      !std::ranges::equal(geometry.output_padding, geometry.stride, std::less())) {
    return false;
  }
  const bool is_large = geometry.groups > 1 || known(input.size(0) > 1) ||
                        known(min(weight.size(-1), weight.size(-2)) > 3) ||
                        known(product(subshape(input.sizes(), 0, 4)) > kSmallInput);
  return input.dtype() == DType::BFloat16 ||
         (real_dtype(input.dtype()) == DType::Float32 && is_large);
}

bool gives_channels_last(const Tensor& input, const Tensor& weight,
                         const ConvolutionGeometry& geometry) {
  const int64_t dims = weight.rank() - 2;
  // In one dimension, eager first makes the input contiguous.
  const bool input_counts = dims > 1 || input.is_contiguous();
  return ((input_counts && has_channels_last(input, dims)) || has_channels_last(weight, dims)) &&
         (dims < 3 || eager_uses_onednn(input, weight, geometry));
}

Tensor convolve(const Tensor& x, const Tensor& weight, const ConvolutionGeometry& geometry) {
  return prims::convolution(widen(x), widen(weight), geometry.stride, geometry.padding,
                            geometry.dilation, geometry.transposed,
                            geometry.transposed ? geometry.output_padding : Ints(x.rank() - 2, 0),
                            geometry.groups);
}

Tensor convolution(const Tensor& input, const Tensor& weight, const optional<Tensor>& bias,
                   const Ints& stride, const Ints& padding, const Ints& dilation, bool transposed,
                   const Ints& output_padding, int64_t groups) {
  const ConvolutionGeometry geometry =
      ConvolutionGeometry{stride, padding, dilation, transposed, output_padding, groups}.checked(
          input, weight);
  const Shape sizes = geometry.result_sizes(input, weight);
  if (known(sizes[1] == 0)) {
    return aten::zeros(sizes, input.dtype());
  }
  Tensor result = convolve(input, weight, geometry);
  if (bias) {
    check_shape("bias", *bias, {sizes[1]});
    check_dtype("bias", *bias, {input.dtype()});
    result = prims::add(result, prims::broadcast_in_dim(widen(*bias), result.sizes(), {1}));
  }
  return finish_image(result, input.dtype(), gives_channels_last(input, weight, geometry));
}

/// The corner of `x` that has shape `sizes`.
Tensor cropped(Tensor x, const Shape& sizes) {
  for (int64_t dim = 2; dim < x.rank(); ++dim) {
    x = prims::slice(x, dim, 0, sizes[dim], 1);
  }
  return x;
}

Tensor conjugated(const Tensor& x) { return is_complex(x.dtype()) ? aten::conj(x) : x; }

Tensor input_gradient(const Tensor& grad, const Tensor& input, const Tensor& weight,
                      ConvolutionGeometry geometry) {
  geometry.transposed = !geometry.transposed;
  for (int64_t d = 0; d < input.rank() - 2; ++d) {
    // The input may go on after the last window, by less than a stride.
    const Dim rest =
        (input.size(d + 2) + Dim(geometry.padding[d]) * 2 - geometry.reach(weight, d)) %
        geometry.stride[d];
    geometry.output_padding[d] = rest.is_concrete() ? rest.value() : geometry.stride[d] - 1;
  }
  return cropped(convolve(grad, conjugated(weight), geometry), input.sizes());
}

/// A convolution in which the batch is summed over like channels, and stride and dilation trade
/// places. `fine` is the side that the kernel slides over, and `coarse` has an element per window.
Tensor weight_gradient(Tensor fine, const Tensor& coarse, const Tensor& weight,
                       const ConvolutionGeometry& geometry) {
  for (int64_t d = 0; d < std::ssize(geometry.stride); ++d) {
    const Dim reach = (coarse.size(d + 2) - 1) * geometry.stride[d] +
                      (weight.size(d + 2) - 1) * geometry.dilation[d] + 1;
    if (known(reach < fine.size(d + 2))) {  // The rest would only give taps that are cropped.
      fine = prims::slice(fine, d + 2, 0, reach, 1);
    }
  }
  const Dim batch = fine.size(0);
  const Dim channels = weight.size(1);
  const Shape sizes = subshape(fine.sizes(), 2);
  const Tensor grouped = aten::reshape(fine, concat({batch, geometry.groups, channels}, sizes));
  const Tensor images = aten::reshape(aten::transpose(grouped, 0, 2),
                                      concat({channels, batch * geometry.groups}, sizes));
  const Tensor sums = convolve(images, aten::transpose(coarse, 0, 1),
                               {.stride = geometry.dilation,
                                .padding = geometry.padding,
                                .dilation = geometry.stride,
                                .groups = geometry.groups});
  return cropped(aten::transpose(sums, 0, 1), weight.sizes());
}

tuple<Tensor, Tensor, Tensor> convolution_backward(const Tensor& grad, const Tensor& input,
                                                   const Tensor& weight,
                                                   const optional<Shape>& bias_sizes,
                                                   const Ints& stride, const Ints& padding,
                                                   const Ints& dilation, bool transposed,
                                                   const Ints& output_padding, int64_t groups,
                                                   const std::vector<bool>& output_mask) {
  const ConvolutionGeometry geometry =
      ConvolutionGeometry{stride, padding, dilation, transposed, output_padding, groups}.checked(
          input, weight);
  check_gradient(grad, geometry.result_sizes(input, weight), input.dtype());
  check(output_mask.size() == 3, "output_mask must have 3 entries, but has {}", output_mask.size());
  const DType dtype = input.dtype();
  const bool is_empty = known(grad.numel() == 0);
  const bool channels_last = gives_channels_last(input, weight, geometry);

  Tensor grad_input;
  Tensor grad_weight;
  Tensor grad_bias;
  if (output_mask[0]) {
    grad_input = is_empty ? aten::zeros_like(input)
                          : finish_image(input_gradient(grad, input, weight, geometry), dtype,
                                         channels_last);
  }
  if (output_mask[1] && is_empty) {
    grad_weight = aten::zeros_like(weight);
  } else if (output_mask[1] && (output_mask[0] || output_mask[2])) {
    // In a call of its own, which a backend may claim.
    grad_weight =
        aten::convolution_backward(grad, input, weight, bias_sizes, stride, padding, dilation,
                                   transposed, output_padding, groups, {false, true, false})[1];
  } else if (output_mask[1]) {
    const Tensor x = conjugated(input);
    grad_weight = finish_image(transposed ? weight_gradient(grad, x, weight, geometry)
                                          : weight_gradient(x, grad, weight, geometry),
                               dtype, channels_last);
  }
  if (output_mask[2]) {
    Ints others = dim_range(1, grad.rank());
    others.front() = 0;
    grad_bias = aten::sum(grad, others, false, dtype);
  }
  return {grad_input, grad_weight, grad_bias};
}

/// The arguments that `convolution` and its backward op both end in.
Values with_geometry(Values arguments, const ConvolutionGeometry& geometry) {
  arguments.insert(arguments.end(),
                   {geometry.stride, geometry.padding, geometry.dilation, geometry.transposed,
                    geometry.output_padding, geometry.groups});
  return arguments;
}

ConvolutionCase any_case(Draw& draw) {
  const int64_t dims = draw.integer(1, 3);
  return {draw, dims, {.transposed = draw.flag()}};
}

template <int kHints>
Values convolution_inputs(Draw& draw) {
  const ConvolutionCase drawn = any_case(draw);
  Values arguments = with_geometry({drawn.input, drawn.weight, drawn.bias}, drawn.geometry);
  arguments.insert(arguments.end(), kHints, false);
  return arguments;
}

Values backward_inputs(Draw& draw) {
  const ConvolutionCase drawn = any_case(draw);
  // Each operand is the weight of one of the gradients' convolutions.
  Values arguments = with_geometry(
      {draw.tensor(drawn.result_sizes, kFinite), draw.tensor(drawn.input.sizes(), kFinite),
       drawn.weight, Shape{drawn.result_sizes[1]}},
      drawn.geometry);
  arguments.emplace_back(Values{true, true, true});
  return arguments;
}

/// `_convolution` adds hints for cuDNN, which change no result.
template <class... Hints>
Tensor convolution_with_hints(const Tensor& input, const Tensor& weight,
                              const optional<Tensor>& bias, const Ints& stride, const Ints& padding,
                              const Ints& dilation, bool transposed, const Ints& output_padding,
                              int64_t groups, Hints... /*hints*/) {
  return aten::convolution(input, weight, bias, stride, padding, dilation, transposed,
                           output_padding, groups);
}

}  // namespace

void register_convolution(Library& library) {
  library
      .def(
          "convolution(Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, "
          "SymInt[] padding, SymInt[] dilation, bool transposed, SymInt[] output_padding, "
          "SymInt groups) -> Tensor",
          convolution)
      .dtypes(kNumeric)
      .out()
      .inputs(convolution_inputs<0>);
  library
      .def(
          "_convolution(Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, "
          "SymInt[] padding, SymInt[] dilation, bool transposed, SymInt[] output_padding, "
          "SymInt groups, bool benchmark, bool deterministic, bool cudnn_enabled, "
          "bool allow_tf32) -> Tensor",
          convolution_with_hints<bool, bool, bool, bool>)
      .dtypes(kNumeric)
      .out()
      .inputs(convolution_inputs<4>);
  library
      .def(
          "_convolution.deprecated(Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, "
          "SymInt[] padding, SymInt[] dilation, bool transposed, int[] output_padding, "
          "SymInt groups, bool benchmark, bool deterministic, bool cudnn_enabled) -> Tensor",
          convolution_with_hints<bool, bool, bool>)
      .dtypes(kNumeric)
      .inputs(convolution_inputs<3>);
  library
      .def(
          "convolution_backward(Tensor grad_output, Tensor input, Tensor weight, "
          "SymInt[]? bias_sizes, SymInt[] stride, SymInt[] padding, SymInt[] dilation, "
          "bool transposed, SymInt[] output_padding, SymInt groups, bool[3] output_mask) "
          "-> (Tensor, Tensor, Tensor)",
          convolution_backward)
      .dtypes(kInexact)
      .out("out", {"out0", "out1", "out2"})
      .inputs(backward_inputs);
}

}  // namespace primref::refs
