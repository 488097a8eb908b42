#include "refs/shape/runs.hpp"

#include "refs/ref.hpp"
#include "refs/support/indexing.hpp"

namespace primref::refs {

RunPositions::RunPositions(const Tensor& lengths, Dim total) {
  // A place's run is the number of runs that have ended by then.
  const Tensor ends = prims::scan(lengths, 0, "sum");
  const Tensor endings = aten::zeros({total}, DType::Int64);
  scatter_along(endings, 0, ends, aten::ones(lengths.sizes(), DType::Int64), "sum");
  run = prims::scan(endings, 0, "sum");
  within = prims::iota(total) - gather_along(ends - lengths, 0, run);
}

}  // namespace primref::refs
