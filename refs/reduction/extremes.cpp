// Largest and smallest values and where they are, and `any` and `all`, the extremes of bools.

#include "refs/ref.hpp"
#include "refs/support/reduction.hpp"

namespace primref::refs {
namespace {

template <const auto& prim>
Tensor extreme(const Tensor& self, const Ints& dim, bool keepdim) {
  const Ints dims = reduced_dims(self, dim);
  return finish_reduction(prim(self, dims), dims, keepdim, self.dtype());
}

template <const auto& prim>
Tensor extreme_of_all(const Tensor& self) {
  return extreme<prim>(self, {}, false);
}

tuple<Tensor, Tensor> aminmax(const Tensor& self, optional<int64_t> dim, bool keepdim) {
  const Ints dims = dim ? Ints{*dim} : Ints{};
  return {aten::amin(self, dims, keepdim), aten::amax(self, dims, keepdim)};
}

/// The first position along `dim` that holds `peak`, which is NaN wherever `x` has one.
Tensor first_position(const Tensor& x, const Tensor& peak, int64_t dim) {
  const Dim size = x.size(dim);
  // Narrow positions fill a vector register twice as well.
  const bool fits = known(size <= std::numeric_limits<std::int32_t>::max());
  const Tensor position = convert(positions(x.sizes(), dim), fits ? DType::Int32 : DType::Int64);
  const Tensor found = is_exact(x.dtype()) ? x == peak : (x == peak) | (x != x);
  return prims::amin(aten::where(found, position, size), {dim});
}

template <const auto& prim>
tuple<Tensor, Tensor> extreme_and_position(const Tensor& self, int64_t dim, bool keepdim) {
  const Ints dims = reduced_dims(self, Ints{dim});
  const Tensor peak = prim(self, dims);
  const Tensor position =
      dims.empty() ? aten::zeros({}, DType::Int64) : first_position(self, peak, dims[0]);
  return {finish_reduction(peak, dims, keepdim, self.dtype()),
          finish_reduction(position, dims, keepdim, DType::Int64)};
}

template <const auto& prim>
Tensor position_of_extreme(const Tensor& self, optional<int64_t> dim, bool keepdim) {
  if (dim) {
    return std::get<1>(extreme_and_position<prim>(self, *dim, keepdim));
  }
  const Tensor position = position_of_extreme<prim>(aten::flatten(self), 0, false);
  return keepdim ? prims::reshape(position, Shape(self.rank(), 1)) : position;
}

enum class Quantifier : std::uint8_t { Any, All };

template <Quantifier quantifier>
Tensor quantify(const Tensor& self, const optional<Ints>& dim, bool keepdim) {
  const Ints dims = dim && dim->empty() ? Ints{} : reduced_dims(self, dim);
  const Tensor truth = convert(self, DType::Bool);
  const Dim count = reduced_count(self, dims);
  Tensor result;
  if (known(count > 0)) {
    result = (quantifier == Quantifier::Any ? prims::amax : prims::amin)(truth, dims);
  } else {  // No elements have no extreme, but they can be counted.
    const Tensor holding = prims::sum(convert(truth, DType::Int64), dims);
    result = quantifier == Quantifier::Any ? holding > 0 : holding == count;
  }
  return finish_reduction(result, dims, keepdim,
                          self.dtype() == DType::UInt8 ? DType::UInt8 : DType::Bool);
}

template <Quantifier quantifier>
void def_quantifier(Library& library, const std::string& name) {
  const auto of_all = [](const Tensor& self) { return quantify<quantifier>(self, nullopt, false); };
  library.def(name + "(Tensor self) -> Tensor", of_all).out("all_out").inputs(one_tensor);
  library.def("_is_" + name + "_true(Tensor self) -> Tensor", of_all)
      .dtypes(kBool)
      .inputs(one_tensor);
  library
      .def(name + ".dim(Tensor self, int dim, bool keepdim=False) -> Tensor",
           [](const Tensor& self, int64_t dim, bool keepdim) {
             return quantify<quantifier>(self, Ints{dim}, keepdim);
           })
      .out()
      .inputs(tensor_and_dim);
  library
      .def(name + ".dims(Tensor self, int[]? dim=None, bool keepdim=False) -> Tensor",
           quantify<quantifier>)
      .out("dims_out")
      .inputs(tensor_and_dims);
}

Values nonempty_tensor(Draw& draw) { return {draw.tensor(draw.shape(0, 4, 1))}; }

/// `name` is "max" or "min".
template <const auto& prim>
void def_extreme(Library& library, const std::string& name, string_view indices_out) {
  library
      .def("a" + name + "(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor", extreme<prim>)
      .dtypes(kReal)
      .out()
      .inputs(nonempty_tensor_and_dims);
  library.def(name + "(Tensor self) -> Tensor", extreme_of_all<prim>)
      .dtypes(kReal)
      .out("unary_out")
      .inputs(nonempty_tensor);
  library
      .def(name +
               ".dim(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)",
           extreme_and_position<prim>)
      .dtypes(kReal)
      .out("dim_" + name, {name, indices_out})
      .inputs(nonempty_tensor_and_dim);
  library
      .def("arg" + name + "(Tensor self, int? dim=None, bool keepdim=False) -> Tensor",
           position_of_extreme<prim>)
      .dtypes(kInteger | kFloating)
      .out()
      .inputs([](Draw& draw) {
        Values values = nonempty_tensor_and_dim(draw);
        values[1] = draw.maybe(values[1]);
        return values;
      });
}

}  // namespace

void register_extremes(Library& library) {
  def_extreme<prims::amax>(library, "max", "max_values");
  def_extreme<prims::amin>(library, "min", "min_indices");
  def_quantifier<Quantifier::Any>(library, "any");
  def_quantifier<Quantifier::All>(library, "all");
  library
      .def("aminmax(Tensor self, *, int? dim=None, bool keepdim=False) -> (Tensor min, Tensor max)",
           aminmax)
      .dtypes(kReal)
      .out("out", {"min", "max"})
      .inputs(nonempty_tensor_and_dim);
  library
      .def("_aminmax(Tensor self) -> (Tensor, Tensor)",
           [](const Tensor& self) { return aminmax(self, nullopt, false); })
      .dtypes(kReal)
      .out("out", {"out0", "out1"})
      .inputs(nonempty_tensor);
  library.def("_aminmax.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor, Tensor)", aminmax)
      .dtypes(kReal)
      .out("dim_out", {"out0", "out1"})
      .inputs(nonempty_tensor_and_dim);
}

}  // namespace primref::refs
