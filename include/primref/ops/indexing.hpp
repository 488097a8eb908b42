// Scatters, which return a changed copy of `self`. The gathers are in basic.hpp.
#pragma once

#include "primref/ops/basic.hpp"

#pragma GCC visibility push(default)
namespace primref::aten {

inline constexpr Op<Tensor(Tensor self, std::vector<optional<Tensor>> indices, Tensor values,
                           bool accumulate)>
    index_put{"aten::index_put"};
inline constexpr Op<Tensor(Tensor self, int64_t dim, Tensor index, Tensor source, Scalar alpha)>
    index_add{"aten::index_add"};
inline constexpr Op<Tensor(Tensor self, int64_t dim, Tensor index, Tensor src)> scatter{
    "aten::scatter.src"};
inline constexpr Op<Tensor(Tensor self, int64_t dim, Tensor index, Tensor src)> scatter_add{
    "aten::scatter_add"};

}  // namespace primref::aten
#pragma GCC visibility pop
