#include "refs/reduction/lines.hpp"

#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {

Tensor previous(const Tensor& x, int64_t dim) {
  return gather_along(x, dim, positions(x.sizes(), dim) - 1);
}

Tensor run_starts(const Tensor& x, int64_t dim) {
  return (positions(x.sizes(), dim) == 0) | (x != previous(x, dim));
}

Tensor last_marked(const Tensor& marked, int64_t dim) {
  return prims::scan(aten::where(marked, positions(marked.sizes(), dim), 0), dim, "max");
}

Tensor running_count(const Tensor& marked, int64_t dim) {
  return prims::scan(convert(marked, DType::Int64), dim, "sum");
}

Tensor segment_of_positions(const Tensor& offsets, Dim length) {
  const Tensor starts = aten::zeros(with_size(offsets.sizes(), -1, length), DType::Int64);
  scatter_along(starts, -1, convert(offsets, DType::Int64), broadcast_to(1, offsets.sizes()),
                "sum");
  return prims::scan(starts, starts.rank() - 1, "sum") - 1;
}

Tensor with_rank_of(const Tensor& self, const Tensor& result) {
  return self.rank() == 0 ? prims::reshape(result, {}) : result;
}

}  // namespace primref::refs
