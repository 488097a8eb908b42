// The checks that `torch.export` leaves in a program.

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

void assert_scalar(const Scalar& self, string_view message) {
  check(self.is_exact() ? assume(self.to_dim() != 0) : self.to_bool(), "{}", message);
}

void assert_tensor(const Tensor& self, string_view message) {
  check(self.numel() == 1, "needs a single truth value, but got {}", self);
  const Tensor holds = convert(self, DType::Bool);
  check_values(holds, holds, message);
}

void assert_tensor_metadata(const Tensor& a, const optional<Shape>& size,
                            const optional<Strides>& stride, optional<DType> dtype) {
  check(!size || assume_equal(a.sizes(), *size), "expected sizes {}, but got {}",
        size.value_or(Shape()), a.sizes());
  check(!stride || assume_equal(a.strides(), *stride), "expected strides {}, but got {}",
        stride.value_or(Strides()), a.strides());
  check(!dtype || a.dtype() == *dtype, "expected {}, but got {}", dtype.value_or(a.dtype()),
        a.dtype());
}

void constrain_range(const Scalar& size, optional<int64_t> min, optional<int64_t> max) {
  check(!min || assume(size.to_dim() >= *min), "{} must be at least {}", size, min.value_or(0));
  check(!max || assume(size.to_dim() <= *max), "{} must be at most {}", size, max.value_or(0));
}

void constrain_size(const Scalar& size, optional<int64_t> min, optional<int64_t> max) {
  check(!max || *max > 2, "the bound of a size must be above 2, but is {}", max.value_or(0));
  constrain_range(size, min.value_or(0), max);
}

Tensor true_tensor(Draw& draw) { return draw.tensor({}, {.lowest = 1, .highest = 1}); }

Values number_in_range(Draw& draw) { return {draw.integer(1, 9), draw.maybe(1), draw.maybe(9)}; }

}  // namespace

void register_assertions(Library& library) {
  library.def("_assert_scalar(Scalar self, str assert_msg) -> ()", assert_scalar)
      .inputs([](Draw& draw) { return Values{draw.integer(1, 9), "it is zero"}; });
  library
      .def("_assert_async(Tensor self) -> ()",
           [](const Tensor& self) { assert_tensor(self, "expected a nonzero value, but got 0"); })
      .inputs([](Draw& draw) { return Values{true_tensor(draw)}; });
  library.def("_assert_async.msg(Tensor self, str assert_msg) -> ()", assert_tensor)
      .inputs([](Draw& draw) { return Values{true_tensor(draw), "it is zero"}; });
  library
      .def(
          "_assert_tensor_metadata(Tensor a, SymInt[]? size=None, SymInt[]? stride=None, "
          "ScalarType? dtype=None, *, Device? device=None, Layout? layout=None) -> ()",
          assert_tensor_metadata)
      .inputs([](Draw& draw) {
        const Tensor a = draw.any_tensor();
        return Values{a, draw.maybe(a.sizes())};
      });
  library
      .def("sym_constrain_range(Scalar size, *, int? min=None, int? max=None) -> ()",
           constrain_range)
      .inputs(number_in_range);
  library
      .def("sym_constrain_range_for_size(Scalar size, *, int? min=None, int? max=None) -> ()",
           constrain_size)
      .inputs(number_in_range);
}

}  // namespace primref::refs
