// Setting every element of a tensor to one value.

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

/// Unlike other writes, a fill may go to an expanded tensor, since the order cannot matter.
Tensor fill_from_(const Tensor& self, const Tensor& value) {
  check_rank("value", value, 0);
  Tensor distinct = self;
  for (int64_t dim = 0; dim < self.rank(); ++dim) {
    if (known(self.stride(dim) == 0)) {
      distinct = aten::slice(distinct, dim, 0, 1);
    }
  }
  prims::copy_to(distinct, broadcast_to(convert(value, self.dtype()), distinct.sizes()));
  return self;
}

Tensor fill_(const Tensor& self, const Scalar& value) {
  check_fits("value", value, self.dtype());
  return fill_from_(self, value);
}

Tensor zero_(const Tensor& self) { return fill_(self, 0); }

Tensor fill_from(const Tensor& self, const Tensor& value) {
  return fill_from_(aten::empty_like(self), value);
}

Tensor fill(const Tensor& self, const Scalar& value) { return aten::full_like(self, value); }

Tensor zero(const Tensor& self) { return fill(self, 0); }

Values tensor_and_number(Draw& draw) { return {draw.any_tensor(), draw.scalar()}; }

Values tensor_and_element(Draw& draw) { return {draw.any_tensor(), draw.tensor({})}; }

}  // namespace

void register_filling(Library& library) {
  library.def("fill_.Scalar(Tensor(a!) self, Scalar value) -> Tensor(a!)", fill_)
      .inputs(tensor_and_number);
  library.def("fill_.Tensor(Tensor(a!) self, Tensor value) -> Tensor(a!)", fill_from_)
      .inputs(tensor_and_element);
  library.def("zero_(Tensor(a!) self) -> Tensor(a!)", zero_).inputs(one_tensor);
  library.def("fill.Scalar(Tensor self, Scalar value) -> Tensor", fill)
      .out("Scalar_out")
      .inputs(tensor_and_number);
  library.def("fill.Tensor(Tensor self, Tensor value) -> Tensor", fill_from)
      .out("Tensor_out")
      .inputs(tensor_and_element);
  library.def("zero(Tensor self) -> Tensor", zero).out().inputs(one_tensor);
}

}  // namespace primref::refs
