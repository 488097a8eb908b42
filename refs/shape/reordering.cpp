// Copies that hold the same elements in other places.

#include <algorithm>

#include "primref/ops/shape.hpp"
#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {
namespace {

Tensor flip(const Tensor& self, const Ints& dims) {
  Ints flipped = wrap_dims(dims, self.rank());
  std::erase_if(flipped,
                [&](int64_t dim) { return self.rank() == 0 || known(self.size(dim) <= 1); });
  if (flipped.empty()) {
    return aten::clone(self);
  }
  // One gather takes all the dimensions, which move to the front and leave size 1 behind.
  Tensor source = self;
  Tensors indices;
  for (const int64_t dim : flipped) {
    const Tensor backwards = (self.size(dim) - 1) - prims::iota(self.size(dim));
    const int64_t front = std::ssize(indices);
    source = aten::transpose(aten::unsqueeze(source, front), front, front + 1 + dim);
    indices.push_back(prims::broadcast_in_dim(backwards, self.sizes(), {dim}));
  }
  return with_strides(prims::gather(source, indices), preserved_strides(self.layout()));
}

template <int64_t dim>
Tensor flip_along(const Tensor& self) {
  check_rank("self", self, dim + 1, kMaxRank);
  return flip(self, {dim});
}

Tensor rot90(const Tensor& self, int64_t k, const Ints& dims) {
  check(wrap_dims(dims, self.rank()).size() == 2, "dims must name a plane, but are {}", dims);
  const int64_t turns = (k % 4 + 4) % 4;
  if (turns % 2 == 1) {
    return aten::transpose(flip(self, {dims[turns == 1 ? 1 : 0]}), dims[0], dims[1]);
  }
  return turns == 2 ? flip(self, dims) : aten::clone(self, MemoryFormat::Contiguous);
}

Tensor roll(const Tensor& self, const Shape& shifts, const Ints& dims) {
  if (dims.empty() && shifts.size() == 1) {
    return aten::view(roll(aten::flatten(self), shifts, {0}), self.sizes());
  }
  check(!shifts.empty() && shifts.size() == dims.size(),
        "shifts {} must have an entry for each of dims {}", shifts, dims);
  if (known(self.numel() == 0)) {
    return aten::clone(self);
  }
  Tensor result = self;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    const Dim size = self.size(dims[i]);
    const Dim wrapped = shifts[i] % max(size, 1);  // A symbol may still be 0.
    const Tensors parts = aten::split_with_sizes(result, {size - wrapped, wrapped}, dims[i]);
    result = aten::cat({parts[1], parts[0]}, dims[i]);
  }
  return result;
}

/// Cuts the dimensions from `first` on into `parts`, puts those in `order`, and joins them to
/// `joined`. The result is a copy in the format of `self`.
Tensor shuffle(const Tensor& self, int64_t first, const Shape& parts, const Ints& order,
               const Shape& joined) {
  const Shape batch = subshape(self.sizes(), 0, first);
  Ints whole_order = dim_range(0, first);
  for (const int64_t part : order) {
    whole_order.push_back(first + part);
  }
  const Tensor moved = prims::transpose(aten::reshape(self, concat(batch, parts)), whole_order);
  const Tensor result =
      aten::empty(concat(batch, joined), self.dtype(), suggested_format(self.layout()));
  prims::copy_to(prims::reshape(result, moved.sizes()), moved);
  return result;
}

Tensor pixel_shuffle(const Tensor& self, Dim r) {
  check_rank("self", self, 3, kMaxRank);
  check(assume(r > 0) && assume(self.size(-3) % (r * r) == 0),
        "the square of a positive upscale_factor must divide the channels of {}, but the factor is "
        "{}",
        self, r);
  const Dim c = self.size(-3) / (r * r);
  const Dim h = self.size(-2);
  const Dim w = self.size(-1);
  return shuffle(self, self.rank() - 3, {c, r, r, h, w}, {0, 3, 1, 4, 2}, {c, h * r, w * r});
}

Tensor pixel_unshuffle(const Tensor& self, Dim r) {
  check_rank("self", self, 3, kMaxRank);
  check(assume(r > 0) && assume(self.size(-2) % r == 0) && assume(self.size(-1) % r == 0),
        "a positive downscale_factor must divide the height and width of {}, but is {}", self, r);
  const Dim c = self.size(-3);
  const Dim h = self.size(-2) / r;
  const Dim w = self.size(-1) / r;
  return shuffle(self, self.rank() - 3, {c, h, r, w, r}, {0, 2, 4, 1, 3}, {c * r * r, h, w});
}

Tensor channel_shuffle(const Tensor& self, Dim groups) {
  check_rank("self", self, 3, kMaxRank);
  check(assume(groups > 0) && assume(self.size(1) % groups == 0),
        "the channels of {} do not divide into {} groups", self, groups);
  Ints order = dim_range(0, self.rank());
  std::swap(order[0], order[1]);
  return shuffle(self, 1, concat({groups, self.size(1) / groups}, subshape(self.sizes(), 2)), order,
                 subshape(self.sizes(), 1));
}

Values tensor_and_some_dims(Draw& draw) {
  const Tensor x = draw.any_tensor();
  return {x, draw.dims(x.rank())};
}

Values matrices(Draw& draw) { return {draw.tensor(draw.shape(2))}; }

Values rot90_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(2));
  const Ints dims = draw.permutation(x.rank());
  return {x, draw.integer(-5, 5), Ints{dims[0], dims[1]}};
}

Values roll_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1));
  const Ints dims = draw.flag() ? draw.dims(x.rank()) : Ints();
  Shape shifts(std::max<std::size_t>(dims.size(), 1));
  std::ranges::generate(shifts, [&] { return draw.integer(-7, 7); });
  return {x, shifts, dims};
}

Values pixel_shuffle_inputs(Draw& draw) {
  const int64_t r = draw.integer(1, 3);
  return {draw.tensor(with_size(draw.shape(3), -3, draw.integer(1, 3) * r * r)), r};
}

Values pixel_unshuffle_inputs(Draw& draw) {
  const int64_t r = draw.integer(1, 3);
  return {
      draw.tensor(concat(draw.shape(1, 2, 1), {draw.integer(1, 4) * r, draw.integer(1, 4) * r})),
      r};
}

Values channel_shuffle_inputs(Draw& draw) {
  const int64_t groups = draw.integer(1, 3);
  return {draw.tensor(with_size(draw.shape(3, 5, 1), 1, draw.integer(1, 3) * groups)), groups};
}

}  // namespace

void register_reordering(Library& library) {
  library.def("flip(Tensor self, int[] dims) -> Tensor", flip).out().inputs(tensor_and_some_dims);
  library.def("flipud(Tensor self) -> Tensor", flip_along<0>).inputs(matrices);
  library.def("fliplr(Tensor self) -> Tensor", flip_along<1>).inputs(matrices);
  library.def("rot90(Tensor self, int k=1, int[] dims=[0, 1]) -> Tensor", rot90)
      .out()
      .inputs(rot90_inputs);
  library.def("roll(Tensor self, SymInt[1] shifts, int[1] dims=[]) -> Tensor", roll)
      .out()
      .inputs(roll_inputs);
  library.def("pixel_shuffle(Tensor self, int upscale_factor) -> Tensor", pixel_shuffle)
      .out()
      .inputs(pixel_shuffle_inputs);
  library.def("pixel_unshuffle(Tensor self, int downscale_factor) -> Tensor", pixel_unshuffle)
      .out()
      .inputs(pixel_unshuffle_inputs);
  library.def("channel_shuffle(Tensor self, SymInt groups) -> Tensor", channel_shuffle)
      .out()
      .inputs(channel_shuffle_inputs);
  library.def("native_channel_shuffle(Tensor self, SymInt groups) -> Tensor", channel_shuffle)
      .inputs(channel_shuffle_inputs);
}

}  // namespace primref::refs
