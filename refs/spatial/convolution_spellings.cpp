// The other names of convolution: `conv2d` and its kin, and the names of eager's own kernels.

#include <algorithm>

#include "primref/ops/spatial.hpp"
#include "refs/spatial/convolution.hpp"

namespace primref::refs {
namespace {

using Bias = optional<Tensor>;

/// `aten::convolution` of an image that may lack the batch.
Tensor convolve_image(int64_t dims, const Tensor& input, const Tensor& weight, const Bias& bias,
                      const ConvolutionGeometry& geometry) {
  check_rank("input", input, dims + 1, dims + 2);
  const bool has_batch = input.rank() == dims + 2;
  const Tensor result =
      aten::convolution(has_batch ? input : aten::unsqueeze(input, 0), weight, bias,
                        geometry.stride, geometry.padding, geometry.dilation, geometry.transposed,
                        geometry.output_padding, geometry.groups);
  return has_batch ? result : prims::squeeze(result, {0});
}

template <int64_t kDims>
Tensor conv(const Tensor& input, const Tensor& weight, const Bias& bias, const Ints& stride,
            const Ints& padding, const Ints& dilation, int64_t groups) {
  return convolve_image(kDims, input, weight, bias,
                        {stride, padding, dilation, false, {0}, groups});
}

template <int64_t kDims>
Tensor conv_transpose(const Tensor& input, const Tensor& weight, const Bias& bias,
                      const Ints& stride, const Ints& padding, const Ints& output_padding,
                      int64_t groups, const Ints& dilation) {
  return convolve_image(kDims, input, weight, bias,
                        {stride, padding, dilation, true, output_padding, groups});
}

/// "valid" is no padding, and "same" keeps the sizes, with any odd element at the end.
Tensor convolution_mode(const Tensor& input, const Tensor& weight, const Bias& bias,
                        const Ints& stride, string_view padding, const Ints& dilation,
                        int64_t groups) {
  check(padding == "same" || padding == "valid",
        R"(padding must be "same" or "valid", but is "{}")", padding);
  check_rank("weight", weight, 3, 5);
  const int64_t dims = weight.rank() - 2;
  ConvolutionGeometry geometry = {
      stride, Ints(dims, 0), per_dimension("dilation", dilation, dims, 1), false, {0}, groups};
  Shape odd_ends(2 * dims, 0);
  if (padding == "same") {
    check(per_dimension("stride", stride, dims, 1) == Ints(dims, 1),
          R"(padding "same" needs stride 1, but stride is {})", stride);
    for (int64_t d = 0; d < dims; ++d) {
      // The convolution pads both sides alike, by a known amount. The input gets the rest.
      const Dim total = geometry.reach(weight, d) - 1;
      geometry.padding[d] = total.is_concrete() ? total.value() / 2 : 0;
      odd_ends[2 * (dims - d) - 2] = total / 2 - geometry.padding[d];
      odd_ends[2 * (dims - d) - 1] = total - total / 2 - geometry.padding[d];
    }
  }
  const bool is_even = known_equal(odd_ends, Shape(2 * dims, 0));
  return convolve_image(dims, is_even ? input : aten::constant_pad_nd(input, odd_ends), weight,
                        bias, geometry);
}

template <int64_t kDims>
Tensor conv_padded(const Tensor& input, const Tensor& weight, const Bias& bias, const Ints& stride,
                   string_view padding, const Ints& dilation, int64_t groups) {
  check_rank("weight", weight, kDims + 2);
  return convolution_mode(input, weight, bias, stride, padding, dilation, groups);
}

/// What eager's im2col kernels do. They are told the kernel's size beside the weight.
Tensor slow_convolve(const Tensor& self, const Tensor& weight, const Shape& kernel_size,
                     const Bias& bias, const ConvolutionGeometry& geometry) {
  const int64_t dims = std::ssize(kernel_size);
  check_shape("weight", weight, concat(subshape(weight.sizes(), 0, 2), kernel_size));
  const Tensor result = convolve_image(dims, self, weight, bias, geometry);
  return dims == 3 ? finish(result, result.dtype()) : result;
}

Tensor slow_conv(const Tensor& self, const Tensor& weight, const Shape& kernel_size,
                 const Bias& bias, const Ints& stride, const Ints& padding) {
  return slow_convolve(self, weight, kernel_size, bias, {stride, padding, {1}, false, {0}});
}

Tensor slow_conv_dilated(const Tensor& self, const Tensor& weight, const Shape& kernel_size,
                         const Bias& bias, const Ints& stride, const Ints& padding,
                         const Ints& dilation) {
  return slow_convolve(self, weight, kernel_size, bias, {stride, padding, dilation, false, {0}});
}

Tensor slow_conv_transpose(const Tensor& self, const Tensor& weight, const Shape& kernel_size,
                           const Bias& bias, const Ints& stride, const Ints& padding,
                           const Ints& output_padding, const Ints& dilation) {
  return slow_convolve(self, weight, kernel_size, bias,
                       {stride, padding, dilation, true, output_padding});
}

Tensors slow_conv2d_backward(const Tensor& grad, const Tensor& self, const Tensor& weight,
                             const Shape& /*kernel*/, const Ints& stride, const Ints& padding,
                             const std::vector<bool>& output_mask) {
  return aten::convolution_backward(grad, self, weight, nullopt, stride, padding, {1}, false, {0},
                                    1, output_mask);
}

Tensor mkldnn_convolution(const Tensor& self, const Tensor& weight, const Bias& bias,
                          const Ints& padding, const Ints& stride, const Ints& dilation,
                          int64_t groups) {
  return aten::convolution(self, weight, bias, stride, padding, dilation, false, {0}, groups);
}

// `conv_tbc` lays its input out as [time, batch, channels], and its weight as [kernel, in, out].

Tensor time_last(const Tensor& x) { return aten::permute(x, {1, 2, 0}); }
Tensor time_first(const Tensor& x) { return finish(aten::permute(x, {2, 0, 1}), x.dtype()); }

Tensor conv_tbc(const Tensor& self, const Tensor& weight, const Tensor& bias, int64_t pad) {
  check_rank("self", self, 3);
  check_rank("weight", weight, 3);
  return time_first(
      conv<1>(time_last(self), aten::transpose(weight, 0, 2), bias, {1}, {pad}, {1}, 1));
}

tuple<Tensor, Tensor, Tensor> conv_tbc_backward(const Tensor& grad, const Tensor& input,
                                                const Tensor& weight, const Tensor& /*bias*/,
                                                int64_t pad) {
  const Tensors grads =
      aten::convolution_backward(time_last(grad), time_last(input), aten::transpose(weight, 0, 2),
                                 nullopt, {1}, {pad}, {1}, false, {0}, 1, {true, true, true});
  return {time_first(grads[0]), finish(aten::transpose(grads[1], 0, 2), weight.dtype()), grads[2]};
}

/// The rule for every spelling but `conv_tbc`: a drawn case, by the names in `schema`.
InputRule inputs_for(const Schema& schema, int64_t dims) {
  const auto takes = [&](string_view name) { return schema.index_of(name).has_value(); };
  const bool is_backward = takes("grad_output");
  const bool names_padding =
      schema.arguments[*schema.index_of("padding")].type.kind == Type::Kind::String;
  const ConvolutionCase::Freedom freedom = {takes("output_padding"), takes("groups"),
                                            takes("dilation"), !names_padding};
  return [=](Draw& draw) {
    const ConvolutionCase drawn(draw, dims, freedom);
    const ConvolutionGeometry& geometry = drawn.geometry;
    const Keywords named = {
        {"grad_output", is_backward ? draw.tensor(drawn.result_sizes, kFinite) : Tensor()},
        {"input", drawn.input},
        {"self", is_backward ? draw.tensor(drawn.input.sizes(), kFinite) : drawn.input},
        {"weight", drawn.weight},
        {"kernel_size", drawn.kernel_size},
        {"bias", drawn.bias},
        {"stride", geometry.stride},
        {"padding", names_padding ? Value(draw.choice({"valid", "same"})) : geometry.padding},
        {"output_padding", geometry.output_padding},
        {"dilation", geometry.dilation},
        {"groups", geometry.groups},
        {"output_mask", Values{true, true, true}}};
    Values arguments;
    for (const Argument& argument : schema.arguments) {
      arguments.push_back(
          std::ranges::find(named, argument.name, &Keywords::value_type::first)->second);
    }
    return arguments;
  };
}

Values conv_tbc_inputs(Draw& draw) {
  const ConvolutionCase drawn(draw, 1, {.grouped = false, .dilated = false, .strided = false});
  const Shape& filters = drawn.weight.sizes();
  return {draw.tensor({drawn.input.size(2), drawn.input.size(0), drawn.input.size(1)}, kFinite),
          draw.tensor({filters[2], filters[1], filters[0]}, kFinite), draw.tensor({filters[0]}),
          drawn.geometry.padding.front()};
}

Values conv_tbc_backward_inputs(Draw& draw) {
  Values arguments = conv_tbc_inputs(draw);
  const Tensor input = arguments[0].tensor();
  const Tensor weight = arguments[1].tensor();
  const Dim length = input.size(0) + arguments[3].to<Dim>() * 2 - weight.size(0) + 1;
  arguments.insert(arguments.begin(),
                   draw.tensor({length, input.size(1), weight.size(2)}, kFinite));
  return arguments;
}

Definition def_spelling(Library& library, int64_t dims, string_view pattern, Boxed reference) {
  const std::string schema = schema_in_dimensions(dims, pattern);
  return library.def(schema, std::move(reference))
      .dtypes(kNumeric)
      .inputs(inputs_for(parse_schema("aten::" + schema), dims));
}

template <int64_t kDims>
void def_conv(Library& library) {
  def_spelling(library, kDims,
               "conv#d(Tensor input, Tensor weight, Tensor? bias=None, SymInt[#] stride=[1...], "
               "SymInt[#] padding=[0...], SymInt[#] dilation=[1...], SymInt groups=1) -> Tensor",
               conv<kDims>);
  def_spelling(library, kDims,
               "conv#d.padding(Tensor input, Tensor weight, Tensor? bias=None, "
               "SymInt[#] stride=[1...], str padding=\"valid\", SymInt[#] dilation=[1...], "
               "SymInt groups=1) -> Tensor",
               conv_padded<kDims>);
  def_spelling(library, kDims,
               std::string(kDims == 1 ? "conv_transpose#d" : "conv_transpose#d.input") +
                   "(Tensor input, Tensor weight, Tensor? bias=None, SymInt[#] stride=[1...], "
                   "SymInt[#] padding=[0...], SymInt[#] output_padding=[0...], SymInt groups=1, "
                   "SymInt[#] dilation=[1...]) -> Tensor",
               conv_transpose<kDims>);
}

void def_kernels(Library& library, int64_t dims) {
  const std::string operands = "(Tensor self, Tensor weight, SymInt[#] kernel_size, Tensor? bias";
  const std::string defaults =
      operands + "=None, SymInt[#] stride=[1...], SymInt[#] padding=[0...]";
  const auto def = [&](const std::string& pattern, Boxed reference) {
    return def_spelling(library, dims, pattern + ") -> Tensor", std::move(reference));
  };
  def((dims == 2 ? "thnn_conv2d" : "slow_conv3d") + defaults, slow_conv).out();
  def((dims == 2 ? "_slow_conv2d_forward" : "slow_conv3d_forward") + operands +
          ", SymInt[#] stride, SymInt[#] padding",
      slow_conv)
      .out("output", {"output"});
  def("slow_conv_dilated#d" + defaults + ", SymInt[#] dilation=[1...]", slow_conv_dilated).out();
  def("slow_conv_transpose#d" + defaults +
          ", SymInt[#] output_padding=[0...], SymInt[#] dilation=[1...]",
      slow_conv_transpose)
      .out();
}

}  // namespace

void register_convolution_spellings(Library& library) {
  def_conv<1>(library);
  def_conv<2>(library);
  def_conv<3>(library);
  def_kernels(library, 2);
  def_kernels(library, 3);
  def_spelling(library, 2,
               "_convolution_mode(Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, "
               "str padding, SymInt[] dilation, SymInt groups) -> Tensor",
               convolution_mode);
  def_spelling(library, 2,
               "mkldnn_convolution(Tensor self, Tensor weight, Tensor? bias, SymInt[] padding, "
               "SymInt[] stride, SymInt[] dilation, SymInt groups) -> Tensor",
               mkldnn_convolution)
      .dtypes(kFloating - DTypeSet{DType::Float64})
      .out();
  def_spelling(library, 2,
               "_slow_conv2d_backward.output_mask(Tensor grad_output, Tensor self, Tensor weight, "
               "SymInt[2] kernel_size, SymInt[2] stride, SymInt[2] padding, bool[3] output_mask) "
               "-> (Tensor grad_input, Tensor grad_weight, Tensor grad_bias)",
               slow_conv2d_backward)
      .dtypes(kFloating)
      .out("output_mask_out", {"out0", "out1", "out2"}, ResultNames::Drop);
  library.def("conv_tbc(Tensor self, Tensor weight, Tensor bias, int pad=0) -> Tensor", conv_tbc)
      .dtypes(kNumeric)
      .out()
      .inputs(conv_tbc_inputs);
  library
      .def(
          "conv_tbc_backward(Tensor self, Tensor input, Tensor weight, Tensor bias, int pad) "
          "-> (Tensor, Tensor, Tensor)",
          conv_tbc_backward)
      .dtypes(kFloating)
      .inputs(conv_tbc_backward_inputs);
}

}  // namespace primref::refs
