#include "refs/support/reduction.hpp"

#include "refs/ref.hpp"

namespace primref::refs {

Ints reduced_dims(const Tensor& x, const optional<Ints>& dims) {
  const Ints wrapped = wrap_dims(dims.value_or(Ints{}), x.rank());
  return wrapped.empty() || x.rank() == 0 ? dim_range(0, x.rank()) : wrapped;
}

Dim reduced_count(const Tensor& x, const Ints& dims) {
  Dim count = 1;
  for (const int64_t dim : dims) {
    count *= x.size(dim);
  }
  return count;
}

DType accumulation_dtype(const Tensor& x, optional<DType> dtype) {
  return dtype.value_or(is_exact(x.dtype()) ? DType::Int64 : x.dtype());
}

Tensor finish_reduction(const Tensor& kept, const Ints& dims, bool keepdim, DType dtype) {
  return finish(keepdim ? kept : prims::squeeze(kept, dims), dtype);
}

Values tensor_and_dims(Draw& draw) {
  const Tensor x = draw.any_tensor();
  return {x, draw.dims(x.rank()), draw.flag()};
}

Values nonempty_tensor_and_dims(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(0, 4, 1));
  return {x, draw.dims(x.rank()), draw.flag()};
}

Values tensor_and_dim(Draw& draw) {
  const Tensor x = draw.any_tensor();
  return {x, draw.dim(x.rank())};
}

Values nonempty_tensor_and_dim(Draw& draw) {
  const Tensor x = draw.tensor(draw.shape(0, 4, 1));
  return {x, draw.dim(x.rank()), draw.flag()};
}

}  // namespace primref::refs
