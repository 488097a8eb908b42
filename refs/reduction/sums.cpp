// Sums and means.

#include "refs/ref.hpp"
#include "refs/support/reduction.hpp"

namespace primref::refs {
namespace {

Tensor sum(const Tensor& self, const optional<Ints>& dim, bool keepdim, optional<DType> dtype) {
  const DType result = accumulation_dtype(self, dtype);
  const Ints dims = reduced_dims(self, dim);
  const Tensor x = widen(convert(self, result));
  return finish_reduction(
      result == DType::Bool ? prims::sum(convert(x, DType::Int64), dims) : prims::sum(x, dims),
      dims, keepdim, result);
}

Tensor mean(const Tensor& self, const optional<Ints>& dim, bool keepdim, optional<DType> dtype) {
  const DType result = dtype.value_or(self.dtype());
  check(!is_exact(result), ErrorKind::DType,
        "a mean must be floating or complex, but the dtype is {}", result);
  const Ints dims = reduced_dims(self, dim);
  const Tensor total = prims::sum(convert(self, compute_dtype(result)), dims);
  return finish_reduction(total / reduced_count(self, dims), dims, keepdim, result);
}

template <const auto& reduction>
Tensor of_all(const Tensor& self, optional<DType> dtype) {
  return reduction(self, nullopt, false, dtype);
}

Values mean_inputs(Draw& draw) {
  Values values = tensor_and_dims(draw);
  values.push_back(is_exact(draw.dtype()) ? Value(DType::Float32) : Value());
  return values;
}

}  // namespace

void register_sums(Library& library) {
  library.def("sum(Tensor self, *, ScalarType? dtype=None) -> Tensor", of_all<sum>)
      .out()
      .out_dtype(OutDType::ComputeIn)
      .inputs(one_tensor);
  library
      .def(
          "sum.dim_IntList(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? "
          "dtype=None) -> Tensor",
          sum)
      .out("IntList_out")
      .out_dtype(OutDType::ComputeIn)
      .inputs(tensor_and_dims);
  library.def("mean(Tensor self, *, ScalarType? dtype=None) -> Tensor", of_all<mean>)
      .out("dtype_out")
      .out_dtype(OutDType::ComputeIn)
      .inputs([](Draw& draw) -> Values {
        const Values values = mean_inputs(draw);
        return {values.front(), values.back()};
      });
  library
      .def(
          "mean.dim(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> "
          "Tensor",
          mean)
      .out()
      .out_dtype(OutDType::ComputeIn)
      .inputs(mean_inputs);
}

}  // namespace primref::refs
