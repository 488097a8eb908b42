#include "refs/nn/normalization.hpp"

#include "refs/ref.hpp"
#include "refs/support/reduction.hpp"

namespace primref::refs {

Tensor average(const Tensor& x, const Ints& dims) {
  return prims::sum(x, dims) / reduced_count(x, dims);
}

Moments moments_of(const Tensor& x, const Ints& dims) {
  const Tensor mean = average(x, dims);
  const Tensor centred = x - mean;
  return {mean, centred, average(centred * centred, dims)};
}

DType parameter_dtype(const Tensor& input, std::initializer_list<optional<Tensor>> parameters) {
  optional<DType> dtype;
  for (const optional<Tensor>& parameter : parameters) {
    if (parameter) {
      check_dtype("a parameter", *parameter,
                  dtype ? DTypeSet{*dtype} : DTypeSet{input.dtype(), compute_dtype(input.dtype())});
      dtype = parameter->dtype();
    }
  }
  return dtype.value_or(input.dtype());
}

optional<Tensor> parameter_as(string_view name, const optional<Tensor>& parameter,
                              const Shape& sizes) {
  if (!parameter) {
    return nullopt;
  }
  check(parameter->numel() == product(sizes), "{} must have {} elements, but is {}", name,
        product(sizes), *parameter);
  return aten::reshape(widen(*parameter), sizes);
}

Tensor affine(const Tensor& x, const optional<Tensor>& weight, const optional<Tensor>& bias) {
  const Tensor scaled = weight ? x * widen(*weight) : x;
  return bias ? scaled + widen(*bias) : scaled;
}

Tensor normalization_gradient(const Tensor& grad, const Tensor& normalized, const Tensor& rstd,
                              const Ints& dims) {
  return (grad - average(grad, dims) - normalized * average(grad * normalized, dims)) * rstd;
}

void check_output_mask(const std::vector<bool>& output_mask, int64_t count) {
  check(std::ssize(output_mask) == count, "output_mask must have {} entries, but has {}", count,
        output_mask.size());
}

Values draw_output_mask(Draw& draw, int64_t count) {
  Values mask;
  for (int64_t i = 0; i < count; ++i) {
    mask.emplace_back(!draw.flag());
  }
  return mask;
}

}  // namespace primref::refs
