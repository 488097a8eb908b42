// New tensors that are uninitialised or hold one value.

#include <algorithm>

#include "refs/creation/factory.hpp"
#include "refs/ref.hpp"

namespace primref::refs {
namespace {

using Format = optional<MemoryFormat>;

Tensor empty_strided(const Shape& size, const Strides& stride, optional<DType> dtype) {
  return prims::empty_strided(size, stride, dtype.value_or(default_dtype()));
}

Tensor empty(const Shape& size, optional<DType> dtype, Format format) {
  return empty_strided(size, strides_for(size, format.value_or(MemoryFormat::Contiguous)), dtype);
}

Strides strides_like(const Tensor& self, Format format) {
  return format.value_or(MemoryFormat::Preserve) == MemoryFormat::Preserve
             ? preserved_strides(self.layout())
             : strides_for(self.sizes(), *format);
}

Tensor empty_like(const Tensor& self, optional<DType> dtype, Format format) {
  return empty_strided(self.sizes(), strides_like(self, format), dtype.value_or(self.dtype()));
}

Tensor empty_permuted(const Shape& size, const Ints& physical_layout, optional<DType> dtype) {
  check(std::ranges::is_permutation(physical_layout, dim_range(0, std::ssize(size))),
        "physical_layout {} is not an order of the dimensions of shape {}", physical_layout, size);
  return empty_strided(size, strides_in_order(size, physical_layout), dtype);
}

Tensor new_empty(const Tensor& self, const Shape& size, optional<DType> dtype) {
  return empty(size, dtype.value_or(self.dtype()), nullopt);
}

Tensor new_empty_strided(const Tensor& self, const Shape& size, const Strides& stride,
                         optional<DType> dtype) {
  return empty_strided(size, stride, dtype.value_or(self.dtype()));
}

Tensor full(const Shape& size, const Scalar& fill_value, optional<DType> dtype) {
  const DType result = dtype.value_or(result_type(std::array{Tensor(fill_value)}));
  check_fits("fill_value", fill_value, result);
  return prims::full(size, fill_value, result);
}

Tensor full_like(const Tensor& self, const Scalar& fill_value, optional<DType> dtype,
                 Format format) {
  return with_strides(full(self.sizes(), fill_value, dtype.value_or(self.dtype())),
                      strides_like(self, format));
}

Tensor new_full(const Tensor& self, const Shape& size, const Scalar& fill_value,
                optional<DType> dtype) {
  return full(size, fill_value, dtype.value_or(self.dtype()));
}

template <int value>
Tensor filled(const Shape& size, optional<DType> dtype) {
  return full(size, value, dtype.value_or(default_dtype()));
}

template <int value>
Tensor filled_like(const Tensor& self, optional<DType> dtype, Format format) {
  return full_like(self, value, dtype, format);
}

template <int value>
Tensor new_filled(const Tensor& self, const Shape& size, optional<DType> dtype) {
  return new_full(self, size, value, dtype);
}

Tensor scalar_tensor(const Scalar& s, optional<DType> dtype) {
  return full({}, s, dtype.value_or(default_dtype()));
}

Values shape_inputs(Draw& draw) { return {draw.shape(), draw.dtype()}; }

Values new_inputs(Draw& draw) { return {draw.any_tensor(), draw.shape()}; }

}  // namespace

void register_factories(Library& library) {
  library.def(factory("empty.memory_format(SymInt[] size", true), empty)
      .uninitialised()
      .out()
      .inputs(shape_inputs);
  library.def(factory("empty_like(Tensor self", true), empty_like)
      .uninitialised()
      .out()
      .inputs(one_tensor);
  library.def(factory("empty_strided(SymInt[] size, SymInt[] stride"), empty_strided)
      .uninitialised()
      .out()
      .inputs([](Draw& draw) -> Values {
        const Tensor model = draw.any_tensor();
        return {model.sizes(), model.strides(), draw.dtype()};
      });
  library.def(factory("full(SymInt[] size, Scalar fill_value"), full)
      .out()
      .inputs([](Draw& draw) -> Values { return {draw.shape(), draw.scalar(), draw.dtype()}; });
  library.def(factory("full_like(Tensor self, Scalar fill_value", true), full_like)
      .out()
      .inputs([](Draw& draw) -> Values { return {draw.any_tensor(), draw.scalar()}; });
  library.def(factory("new_full(Tensor self, SymInt[] size, Scalar fill_value"), new_full)
      .out()
      .inputs(
          [](Draw& draw) -> Values { return {draw.any_tensor(), draw.shape(), draw.scalar()}; });
  library.def(factory("scalar_tensor(Scalar s"), scalar_tensor)
      .out()
      .inputs([](Draw& draw) -> Values { return {draw.scalar(), draw.dtype()}; });
  library.def(factory("zeros(SymInt[] size"), filled<0>).out().inputs(shape_inputs);
  library.def(factory("ones(SymInt[] size"), filled<1>).out().inputs(shape_inputs);
  library.def(factory("zeros_like(Tensor self", true), filled_like<0>).out().inputs(one_tensor);
  library.def(factory("ones_like(Tensor self", true), filled_like<1>).out().inputs(one_tensor);
  library.def(factory("new_zeros(Tensor self, SymInt[] size"), new_filled<0>)
      .out()
      .inputs(new_inputs);
  library.def(factory("new_ones(Tensor self, SymInt[] size"), new_filled<1>)
      .out()
      .inputs(new_inputs);
  library.def(factory("_efficientzerotensor(SymInt[] size"), filled<0>).out().inputs(shape_inputs);
  library.def(factory("new_empty(Tensor self, SymInt[] size"), new_empty)
      .uninitialised()
      .out()
      .inputs(new_inputs);
  library
      .def(factory("new_empty_strided(Tensor self, SymInt[] size, SymInt[] stride"),
           new_empty_strided)
      .uninitialised()
      .out()
      .inputs([](Draw& draw) -> Values {
        const Tensor model = draw.any_tensor();
        return {model, model.sizes(), model.strides()};
      });
  library.def(factory("empty_permuted(SymInt[] size, int[] physical_layout"), empty_permuted)
      .uninitialised()
      .out()
      .inputs([](Draw& draw) -> Values {
        const Shape sizes = draw.shape();
        return {sizes, draw.permutation(std::ssize(sizes)), draw.dtype()};
      });
}

}  // namespace primref::refs
