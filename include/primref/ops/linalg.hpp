// Norms and distances.
#pragma once

#include "primref/ops/basic.hpp"

#pragma GCC visibility push(default)
namespace primref::aten {

inline constexpr Op<Tensor(Tensor self, Scalar ord, optional<Ints> dims, bool keepdim,
                           optional<DType> dtype)>
    linalg_vector_norm{"aten::linalg_vector_norm"};
inline constexpr Op<Tensor(Tensor x1, Tensor x2, double p, double eps, bool keepdim)>
    pairwise_distance{"aten::pairwise_distance"};

}  // namespace primref::aten
#pragma GCC visibility pop
