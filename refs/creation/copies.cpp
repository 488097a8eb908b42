// Copies, and changes of dtype or memory format.

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

using Format = optional<MemoryFormat>;

Tensor clone(const Tensor& self, Format format) {
  return prims::copy_to(aten::empty_like(self, nullopt, format), convert(self, self.dtype()));
}

Tensor contiguous(const Tensor& self, MemoryFormat format) {
  if (self.is_contiguous(format == MemoryFormat::Preserve ? MemoryFormat::Contiguous : format)) {
    return self;
  }
  check(format != MemoryFormat::Preserve, "preserve_format cannot make strides {} contiguous",
        self.strides());
  return aten::clone(self, format);
}

Tensor copy_(const Tensor& self, const Tensor& src) {
  check_writable(self, {src}, Overlap::Identical);
  return prims::copy_to(self, broadcast_to(convert(src, self.dtype()), self.sizes()));
}

Tensor to_copy(const Tensor& self, optional<DType> dtype, Format format) {
  return copy_(aten::empty_like(self, dtype, format), self);
}

Tensor to(const Tensor& self, optional<DType> dtype, bool copy, Format format) {
  const bool keeps_format = format.value_or(MemoryFormat::Preserve) == MemoryFormat::Preserve ||
                            format == suggested_format(self.layout());
  const bool suits = dtype.value_or(self.dtype()) == self.dtype() && keeps_format;
  return suits && !copy ? self : to_copy(self, dtype, format);
}

Tensor to_other(const Tensor& self, const Tensor& other, bool copy, Format format) {
  return to(self, other.dtype(), copy, format);
}

Tensor type_as(const Tensor& self, const Tensor& other) {
  return to_other(self, other, false, nullopt);
}

/// A format that a tensor of this rank can have.
MemoryFormat draw_format(Draw& draw, int64_t rank) {
  if ((rank != 4 && rank != 5) || !draw.flag()) {
    return MemoryFormat::Contiguous;
  }
  return rank == 4 ? MemoryFormat::ChannelsLast : MemoryFormat::ChannelsLast3d;
}

Values format_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(0, 5));
  return {x, draw_format(draw, x.rank())};
}

/// Values that every dtype can hold, since a float out of an integer's range has no agreed result.
Values cast_inputs(Draw& draw) {
  return {draw.any_tensor({.lowest = 0, .highest = 127}),
          kEveryDType.at(draw.integer(0, kEveryDType.size() - 1))};
}

template <DType dtype>
void def_cast(Library& library, const std::string& name) {
  library
      .def("_cast_" + name + "(Tensor self, bool non_blocking=False) -> Tensor",
           [](const Tensor& self) { return to(self, dtype, false, nullopt); })
      .inputs([](Draw& draw) -> Values { return {cast_inputs(draw).front()}; });
}

}  // namespace

void register_copies(Library& library) {
  library.def("clone(Tensor self, *, MemoryFormat? memory_format=None) -> Tensor", clone)
      .out()
      .inputs([](Draw& draw) { return draw.flag() ? format_inputs(draw) : one_tensor(draw); });
  library
      .def("contiguous(Tensor(a) self, *, MemoryFormat memory_format=0) -> Tensor(a)", contiguous)
      .inputs(format_inputs);
  library.def("copy_(Tensor(a!) self, Tensor src, bool non_blocking=False) -> Tensor(a!)", copy_)
      .inputs([](Draw& draw) -> Values {
        const Shape sizes = draw.shape();
        return {draw.tensor(sizes), draw.tensor(draw.broadcastable(sizes))};
      });
  library
      .def(
          "_to_copy(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? "
          "device=None, bool? pin_memory=None, bool non_blocking=False, MemoryFormat? "
          "memory_format=None) -> Tensor",
          to_copy)
      .inputs(cast_inputs);
  library
      .def(
          "to.dtype(Tensor(a) self, ScalarType dtype, bool non_blocking=False, bool copy=False, "
          "MemoryFormat? memory_format=None) -> Tensor(a)",
          to)
      .inputs(cast_inputs);
  library
      .def(
          "to.device(Tensor(a) self, Device device, ScalarType dtype, bool non_blocking=False, "
          "bool copy=False, MemoryFormat? memory_format=None) -> Tensor(a)",
          to)
      .inputs(cast_inputs);
  library
      .def(
          "to.dtype_layout(Tensor(a) self, *, ScalarType? dtype=None, Layout? layout=None, Device? "
          "device=None, bool? pin_memory=None, bool non_blocking=False, bool copy=False, "
          "MemoryFormat? memory_format=None) -> Tensor(a)",
          to)
      .inputs(cast_inputs);
  library
      .def(
          "to.other(Tensor(a) self, Tensor other, bool non_blocking=False, bool copy=False, "
          "MemoryFormat? memory_format=None) -> Tensor(a)",
          to_other)
      .inputs(two_tensors);
  library.def("type_as(Tensor self, Tensor other) -> Tensor", type_as).inputs(two_tensors);
  library
      .def("_lazy_clone(Tensor self) -> Tensor",
           [](const Tensor& self) { return clone(self, nullopt); })
      .inputs(one_tensor);
  def_cast<DType::UInt8>(library, "Byte");
  def_cast<DType::Int8>(library, "Char");
  def_cast<DType::Int16>(library, "Short");
  def_cast<DType::Int32>(library, "Int");
  def_cast<DType::Int64>(library, "Long");
  def_cast<DType::Float16>(library, "Half");
  def_cast<DType::Float32>(library, "Float");
  def_cast<DType::Float64>(library, "Double");
}

}  // namespace primref::refs
