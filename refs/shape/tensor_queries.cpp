// Ops that answer a question about a tensor with a number or a bool.

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

/// The first element.
Scalar local_scalar(const Tensor& self) {
  check(self.numel() > 0, "{} has no element to read", self);
  Tensor first = self;
  while (first.rank() > 0) {
    first = aten::select(first, 0, 0);
  }
  return read(first).item();
}

Scalar item(const Tensor& self) {
  check(self.numel() == 1, "{} is not a single number", self);
  return local_scalar(self);
}

Scalar is_nonzero(const Tensor& self) { return item(convert(self, DType::Bool)); }

Dim size(const Tensor& self, int64_t dim) { return self.size(dim); }

Dim stride(const Tensor& self, int64_t dim) { return self.stride(dim); }

Dim numel(const Tensor& self) { return self.numel(); }

Shape sizes(const Tensor& self) { return self.sizes(); }

Strides strides(const Tensor& self) { return self.strides(); }

/// A plan serves every offset, unless its trace has used `as_strided`.
Dim storage_offset(const Tensor& self) {
  return prims::as_strided(self, self.sizes(), self.strides(), self.offset()).offset();
}

bool is_contiguous_in(const Tensor& self, MemoryFormat format) {
  check(is_concrete(self.sizes()) && is_concrete(self.strides()), ErrorKind::Undecided,
        "the strides of {} are not known", self);
  return self.is_contiguous(format == MemoryFormat::Preserve ? MemoryFormat::Contiguous : format);
}

bool is_same_size(const Tensor& self, const Tensor& other) {
  bool same = self.rank() == other.rank();
  for (int64_t dim = 0; same && dim < self.rank(); ++dim) {
    same = self.size(dim) == other.size(dim);
  }
  return same;
}

bool is_set_to(const Tensor& self, const Tensor& tensor) {
  return self.shares_storage(tensor) && storage_offset(self) == storage_offset(tensor) &&
         is_same_size(self, tensor) && to_ints(self.strides()) == to_ints(tensor.strides());
}

bool is_signed(const Tensor& self) {
  return self.dtype() != DType::Bool && self.dtype() != DType::UInt8;
}

DType common_dtype(const Tensor& a, const Tensor& b) { return result_type(a, b); }

Tensor shape_as_tensor(const Tensor& self) {
  Tensors parts = {prims::iota(0)};
  for (const Dim length : self.sizes()) {
    parts.push_back(prims::full({1}, length, DType::Int64));
  }
  return prims::cat(parts, 0);
}

Values one_element(Draw& draw) { return {draw.tensor(Shape(draw.integer(0, 2), 1))}; }

Values tensor_and_real_dim(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1));
  return {x, draw.dim(x.rank())};
}

Values any_two_tensors(Draw& draw) {
  return draw.flag() ? two_tensors(draw) : Values{draw.any_tensor(), draw.any_tensor()};
}

Values tensor_and_format(Draw& draw) {
  return {draw.any_tensor(), draw.choice({MemoryFormat::Contiguous, MemoryFormat::ChannelsLast})};
}

Values two_dtypes(Draw& draw) { return {draw.dtype(), draw.dtype_among(kAllDTypes)}; }

void def_layout_queries(Library& library, string_view prefix, string_view integer) {
  const auto def = [&](string_view pattern, Boxed reference, Values (*rule)(Draw&)) {
    library.def(format_message(pattern, {prefix, integer}), std::move(reference)).inputs(rule);
  };
  def("{}size.int(Tensor self, int dim) -> {}", size, tensor_and_real_dim);
  def("{}stride.int(Tensor self, int dim) -> {}", stride, tensor_and_real_dim);
  def("{}size(Tensor self) -> {}[]", sizes, one_tensor);
  def("{}stride(Tensor self) -> {}[]", strides, one_tensor);
  def("{}numel(Tensor self) -> {}", numel, one_tensor);
  def("{}storage_offset(Tensor self) -> {}", storage_offset, one_tensor);
}

}  // namespace

void register_tensor_queries(Library& library) {
  library.def("_local_scalar_dense(Tensor self) -> Scalar", local_scalar).inputs(one_element);
  library.def("item(Tensor self) -> Scalar", item).inputs(one_element);
  library.def("is_nonzero(Tensor self) -> bool", is_nonzero).inputs(one_element);

  def_layout_queries(library, "", "int");
  def_layout_queries(library, "sym_", "SymInt");
  library.def("dim(Tensor self) -> int", [](const Tensor& self) { return self.rank(); })
      .inputs(one_tensor);
  library.def("_shape_as_tensor(Tensor self) -> Tensor", shape_as_tensor).inputs(one_tensor);
  library
      .def("is_contiguous(Tensor self) -> bool",
           [](const Tensor& self) { return is_contiguous_in(self, MemoryFormat::Contiguous); })
      .inputs(one_tensor);
  library
      .def("is_contiguous.memory_format(Tensor self, MemoryFormat memory_format) -> bool",
           is_contiguous_in)
      .inputs(tensor_and_format);
  library
      .def("sym_is_contiguous(Tensor self, MemoryFormat memory_format=0) -> SymBool",
           is_contiguous_in)
      .inputs(tensor_and_format);
  library.def("is_same_size(Tensor self, Tensor other) -> bool", is_same_size)
      .inputs(any_two_tensors);
  library.def("is_set_to(Tensor self, Tensor tensor) -> bool", is_set_to).inputs(any_two_tensors);

  library
      .def("is_floating_point(Tensor self) -> bool",
           [](const Tensor& self) { return is_floating(self.dtype()); })
      .inputs(one_tensor);
  library
      .def("is_complex(Tensor self) -> bool",
           [](const Tensor& self) { return is_complex(self.dtype()); })
      .inputs(one_tensor);
  library.def("is_signed(Tensor self) -> bool", is_signed).inputs(one_tensor);
  library.def("result_type.Tensor(Tensor tensor, Tensor other) -> ScalarType", common_dtype)
      .inputs(any_two_tensors);
  library.def("result_type.Scalar(Tensor tensor, Scalar other) -> ScalarType", common_dtype)
      .inputs([](Draw& draw) { return BinaryOperands().tensor_and_number(draw); });
  library.def("result_type.Scalar_Tensor(Scalar scalar, Tensor tensor) -> ScalarType", common_dtype)
      .inputs([](Draw& draw) { return BinaryOperands().number_and_tensor(draw); });
  library
      .def("result_type.Scalar_Scalar(Scalar scalar1, Scalar scalar2) -> ScalarType", common_dtype)
      .inputs([](Draw& draw) -> Values { return {draw.scalar(), draw.scalar()}; });
  library.def("promote_types(ScalarType type1, ScalarType type2) -> ScalarType", promote_types)
      .inputs(two_dtypes);
  library.def("can_cast(ScalarType from_, ScalarType to) -> bool", can_cast).inputs(two_dtypes);
}

}  // namespace primref::refs
