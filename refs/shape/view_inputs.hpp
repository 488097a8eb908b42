// Input rules of the views of part of a tensor. The ops that write to such a part share them.
#pragma once

#include "primref/core/draw.hpp"

namespace primref::refs {

inline Values slice_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1));
  const std::int64_t dim = draw.dim(x.rank());
  const std::int64_t reach = x.size(dim).value() + 2;
  return {x, dim, draw.maybe(draw.integer(-reach, reach)), draw.maybe(draw.integer(-reach, reach)),
          draw.integer(1, 3)};
}

inline Values select_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1, 4, 1));
  const std::int64_t dim = draw.dim(x.rank());
  return {x, dim, draw.integer(-x.size(dim).value(), x.size(dim).value() - 1)};
}

inline Values diagonal_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(2));
  const Ints dims = draw.permutation(x.rank());
  return {x, draw.integer(-3, 3), dims[0], dims[1] - x.rank()};
}

inline Values unfold_inputs(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(1, 3));
  const std::int64_t dim = draw.dim(x.rank());
  return {x, dim, draw.integer(0, min(x.size(dim), 4).value()), draw.integer(1, 3)};
}

/// A matrix that shows no element twice, and lies within a contiguous vector.
inline Values as_strided_inputs(Draw& draw) {
  const Shape sizes = {draw.size(), draw.integer(0, 4)};
  const std::int64_t step = draw.integer(1, 2);
  const Strides strides =
      draw.flag() ? Strides{sizes[1] * step, step} : Strides{step, sizes[0] * step};
  return {draw.tensor({product(sizes) * step}, {.contiguous = true}), sizes, strides};
}

}  // namespace primref::refs
