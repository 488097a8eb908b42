// Sums, products, means and counts.

#include "refs/ref.hpp"
#include "refs/support/reduction.hpp"

namespace primref::refs {
namespace {

Tensor accumulate(const prims::Reduction& prim, const Tensor& self, const optional<Ints>& dim,
                  bool keepdim, optional<DType> dtype) {
  const DType result = accumulation_dtype(self, dtype);
  const Ints dims = reduced_dims(self, dim);
  const DType working = result == DType::Bool ? DType::Int64 : compute_dtype(result);
  return finish_reduction(prim(convert(convert(self, result), working), dims), dims, keepdim,
                          result);
}

Tensor sum(const Tensor& self, const optional<Ints>& dim, bool keepdim, optional<DType> dtype) {
  return accumulate(prims::sum, self, dim, keepdim, dtype);
}

Tensor prod(const Tensor& self, optional<DType> dtype) {
  return accumulate(prims::prod, self, nullopt, false, dtype);
}

Tensor prod_along(const Tensor& self, int64_t dim, bool keepdim, optional<DType> dtype) {
  return accumulate(prims::prod, self, Ints{dim}, keepdim, dtype);
}

Tensor nansum(const Tensor& self, const optional<Ints>& dim, bool keepdim, optional<DType> dtype) {
  return sum(is_exact(self.dtype()) ? self : aten::where(self == self, self, 0), dim, keepdim,
             dtype);
}

Tensor count_nonzero(const Tensor& self, const Ints& dim) {
  return sum(convert(self, DType::Bool), dim, false, nullopt);
}

Tensor nanmean(const Tensor& self, const optional<Ints>& dim, bool keepdim, optional<DType> dtype) {
  const DType result = dtype.value_or(self.dtype());
  check(!is_exact(result), ErrorKind::DType,
        "a mean must be floating or complex, but the dtype is {}", result);
  const Tensor total = nansum(self, dim, keepdim, compute_dtype(result));
  return finish(total / sum(self == self, dim, keepdim, nullopt), result);
}

Tensor sum_to_size(const Tensor& self, const Shape& size) {
  const int64_t leading = self.rank() - std::ssize(size);
  check(leading >= 0, "size {} does not expand to {}", size, self);
  Ints dims = dim_range(0, leading);
  for (int64_t dim = leading; dim < self.rank(); ++dim) {
    const Dim wanted = size[dim - leading];
    if (known(wanted == 1) && !known(self.size(dim) == 1)) {
      dims.push_back(dim);
    } else {
      check(wanted == self.size(dim), "size {} does not expand to {}", size, self);
    }
  }
  // Like eager, this always sums to a number, even from one.
  return dims.empty() && !size.empty() ? self : prims::reshape(aten::sum(self, dims, true), size);
}

Tensor logsumexp(const Tensor& self, const Ints& dim, bool keepdim) {
  const DType result = is_exact(self.dtype()) ? default_dtype() : self.dtype();
  const Ints dims = reduced_dims(self, dim);
  const Tensor x = convert(self, compute_dtype(result));
  Tensor shift = 0;
  if (!known(x.numel() == 0)) {
    // An infinite peak would turn into NaN when it is taken from itself.
    const Tensor peak = prims::amax(convert(x, real_dtype(x.dtype())), dims);
    shift = aten::where(aten::abs(peak) == kInfinity, 0, peak);
  }
  return finish_reduction(aten::log(prims::sum(aten::exp(x - shift), dims)) + shift, dims, keepdim,
                          result);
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
  library.def("prod(Tensor self, *, ScalarType? dtype=None) -> Tensor", prod)
      .out()
      .out_dtype(OutDType::ComputeIn)
      .inputs(one_tensor);
  library
      .def(
          "prod.dim_int(Tensor self, int dim, bool keepdim=False, *, ScalarType? dtype=None) -> "
          "Tensor",
          prod_along)
      .out("int_out")
      .out_dtype(OutDType::ComputeIn)
      .inputs(tensor_and_dim);
  library
      .def(
          "nansum(Tensor self, int[1]? dim=None, bool keepdim=False, *, ScalarType? dtype=None) -> "
          "Tensor",
          nansum)
      .dtypes(kReal)
      .out()
      .out_dtype(OutDType::ComputeIn)
      .inputs(tensor_and_dims);
  library
      .def(
          "nanmean(Tensor self, int[1]? dim=None, bool keepdim=False, *, ScalarType? dtype=None) "
          "-> Tensor",
          nanmean)
      .dtypes(kFloating)
      .out()
      .out_dtype(OutDType::ComputeIn)
      .inputs(tensor_and_dims);
  library.def("count_nonzero.dim_IntList(Tensor self, int[] dim) -> Tensor", count_nonzero)
      .out("dim_IntList_out")
      .inputs([](Draw& draw) -> Values {
        const Tensor x = draw.any_tensor();
        return {x, draw.dims(x.rank())};
      });
  library
      .def("count_nonzero(Tensor self, int? dim=None) -> Tensor",
           [](const Tensor& self, optional<int64_t> dim) {
             return count_nonzero(self, dim ? Ints{*dim} : Ints{});
           })
      .out()
      .inputs(tensor_and_dim);
  library.def("sum_to_size(Tensor self, SymInt[] size) -> Tensor", sum_to_size)
      .inputs([](Draw& draw) -> Values {
        const Tensor x = draw.any_tensor();
        return {x, draw.broadcastable(x.sizes())};
      });
  for (const std::string name : {"logsumexp", "special_logsumexp"}) {
    library.def(name + "(Tensor self, int[1] dim, bool keepdim=False) -> Tensor", logsumexp)
        .out()
        .out_dtype(OutDType::SafeCast)
        .inputs(tensor_and_dims);
  }
}

}  // namespace primref::refs
