// A hash of a tensor's values that does not depend on their order.

#include "refs/ref.hpp"
#include "refs/support/reduction.hpp"

namespace primref::refs {
namespace {

/// The exclusive or of the values, each as the 64 bits of an int64 or a float64. There is no
/// uint64, so the result is the int64 with eager's bits.
Tensor hash_tensor(const Tensor& self, const Ints& dim, bool keepdim, int64_t mode) {
  check(mode == 0, "mode must be 0, which is exclusive or, but is {}", mode);
  const Ints dims = reduced_dims(self, dim);
  check(reduced_count(self, dims) > 0, "there is no hash of an empty dimension of {}", self);
  const Tensor words = is_exact(self.dtype())
                           ? convert(self, DType::Int64)
                           : prims::bitcast(convert(self, DType::Float64), DType::Int64);
  // Nothing carries into the lowest bit of a sum, so that bit is the exclusive or of the terms'
  // bits.
  Tensor hash = 0;
  for (int bit = 0; bit < 64; ++bit) {
    const auto only = static_cast<int64_t>(std::uint64_t{1} << bit);
    hash = hash | (prims::sum(words & only, dims) & only);
  }
  return finish_reduction(hash, dims, keepdim, DType::Int64);
}

}  // namespace

void register_hashing(Library& library) {
  library
      .def("hash_tensor(Tensor self, int[1] dim=[], *, bool keepdim=False, int mode=0) -> Tensor",
           hash_tensor)
      .dtypes(kReal)
      .out()
      .inputs(nonempty_tensor_and_dims);
}

}  // namespace primref::refs
