// Largest and smallest values.

#include "refs/ref.hpp"
#include "refs/support/reduction.hpp"

namespace primref::refs {
namespace {

template <const auto& prim>
Tensor extreme(const Tensor& self, const Ints& dim, bool keepdim) {
  const Ints dims = reduced_dims(self, dim);
  return finish_reduction(prim(self, dims), dims, keepdim, self.dtype());
}

}  // namespace

void register_extremes(Library& library) {
  library
      .def("amax(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor", extreme<prims::amax>)
      .dtypes(kReal)
      .out()
      .inputs(nonempty_tensor_and_dims);
  library
      .def("amin(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor", extreme<prims::amin>)
      .dtypes(kReal)
      .out()
      .inputs(nonempty_tensor_and_dims);
}

}  // namespace primref::refs
