// Ops that give a tensor another shape or another storage, in place.

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

using Format = optional<MemoryFormat>;

Tensor resize_(const Tensor& self, const Shape& size, Format format) {
  if (format || !known_equal(self.sizes(), size)) {
    resize(self, size, strides_for(size, format.value_or(MemoryFormat::Contiguous)));
  }
  return self;
}

Tensor resize_as_(const Tensor& self, const Tensor& model, Format format) {
  return resize_(self, model.sizes(),
                 format == MemoryFormat::Preserve ? suggested_format(model.layout()) : format);
}

Tensor resized(const Tensor& self, const Shape& size, Format format) {
  return resize_(aten::clone(self), size, format);
}

Tensor resized_as(const Tensor& self, const Tensor& model, Format format) {
  return resize_as_(aten::clone(self), model, format);
}

Tensor set_to_tensor_(const Tensor& self, const Tensor& source) {
  check_dtype("source", source, {self.dtype()});
  self.rebind(source);
  return self;
}

Tensor set_to_nothing_(const Tensor& self) {
  return set_to_tensor_(self, aten::empty({0}, self.dtype()));
}

Values tensor_and_shape(Draw& draw) { return {draw.any_tensor(), draw.shape()}; }

Values any_two_tensors(Draw& draw) { return {draw.any_tensor(), draw.any_tensor()}; }

}  // namespace

void register_resizing(Library& library) {
  library
      .def(
          "resize_(Tensor(a!) self, SymInt[] size, *, MemoryFormat? memory_format=None) -> "
          "Tensor(a!)",
          resize_)
      .uninitialised()
      .inputs(tensor_and_shape);
  library
      .def("resize(Tensor self, SymInt[] size, *, MemoryFormat? memory_format=None) -> Tensor",
           resized)
      .uninitialised()
      .inputs(tensor_and_shape);
  library
      .def(
          "resize_as_(Tensor(a!) self, Tensor the_template, *, MemoryFormat? memory_format=None) "
          "-> Tensor(a!)",
          resize_as_)
      .uninitialised()
      .inputs(any_two_tensors);
  library
      .def(
          "resize_as(Tensor self, Tensor the_template, *, MemoryFormat? memory_format=None) -> "
          "Tensor",
          resized_as)
      .uninitialised()
      .inputs(any_two_tensors);
  library.def("set_(Tensor(a!) self) -> Tensor(a!)", set_to_nothing_).inputs(one_tensor);
  library.def("set_.source_Tensor(Tensor(a!) self, Tensor source) -> Tensor(a!)", set_to_tensor_)
      .inputs(any_two_tensors);
}

}  // namespace primref::refs
