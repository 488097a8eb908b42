// Padding.

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

/// `pad` has a pair of amounts for each dimension from the last backwards. A negative one crops.
Tensor constant_pad_nd(const Tensor& self, const Shape& pad, const Scalar& value) {
  check(pad.size() % 2 == 0 && std::ssize(pad) <= 2 * self.rank(),
        "pad must have two entries for each of at most {} dimensions, but is {}", self.rank(), pad);
  Tensor kept = self;
  Shape sizes = self.sizes();
  bool grows = false;
  for (int64_t pair = 0; pair < std::ssize(pad) / 2; ++pair) {
    const int64_t dim = self.rank() - 1 - pair;
    const Dim before = pad[2 * pair];
    const Dim after = pad[2 * pair + 1];
    kept = aten::narrow(kept, dim, max(-before, 0), sizes[dim] + min(before, 0) + min(after, 0));
    sizes[dim] += before + after;
    grows = grows || !known(before <= 0) || !known(after <= 0);
  }
  if (!grows) {
    return aten::clone(kept);
  }
  const Tensor result =
      finish(aten::full(sizes, value, self.dtype()), self.dtype(), suggested_format(self.layout()));
  Tensor middle = result;
  for (int64_t pair = 0; pair < std::ssize(pad) / 2; ++pair) {
    middle = aten::narrow(middle, -1 - pair, max(pad[2 * pair], 0), kept.size(-1 - pair));
  }
  prims::copy_to(middle, kept);
  return result;
}

Values constant_pad_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1, 4, 2));
  Shape pad(2 * draw.integer(1, x.rank()));
  for (Dim& amount : pad) {
    amount = draw.integer(-1, 3);
  }
  return {x, pad, draw.scalar()};
}

}  // namespace

void register_padding(Library& library) {
  library
      .def("constant_pad_nd(Tensor self, SymInt[] pad, Scalar value=0) -> Tensor", constant_pad_nd)
      .out()
      .inputs(constant_pad_inputs);
}

}  // namespace primref::refs
