// Reductions, scans and sorting, beyond those in basic.hpp.
#pragma once

#include <tuple>

#include "primref/ops/basic.hpp"

#pragma GCC visibility push(default)
namespace primref::aten {

inline constexpr Op<Tensor(Tensor self, int64_t dim, bool keepdim, optional<DType> dtype)> prod{
    "aten::prod.dim_int"};
/// No dims means all of them, but an empty list means none.
inline constexpr Op<Tensor(Tensor self, optional<Ints> dims, bool keepdim)> any{"aten::any.dims"};
inline constexpr Op<Tensor(Tensor self, optional<Ints> dims, bool keepdim)> all{"aten::all.dims"};
inline constexpr Op<Tensor(Tensor self, optional<int64_t> dim, bool keepdim)> argmax{
    "aten::argmax"};
inline constexpr Op<Tensor(Tensor self, optional<int64_t> dim, bool keepdim)> argmin{
    "aten::argmin"};
inline constexpr Op<Tensor(Tensor self, Ints dims, bool keepdim)> logsumexp{"aten::logsumexp"};
inline constexpr Op<std::tuple<Tensor, Tensor>(Tensor self, Ints dims, optional<Scalar> correction,
                                               bool keepdim)>
    var_mean{"aten::var_mean.correction"};
inline constexpr Op<Tensor(Tensor self, Shape size)> sum_to_size{"aten::sum_to_size"};

inline constexpr Op<Tensor(Tensor self, int64_t dim, optional<DType> dtype)> cumsum{"aten::cumsum"};
inline constexpr Op<Tensor(Tensor self, int64_t dim, optional<DType> dtype)> cumprod{
    "aten::cumprod"};

inline constexpr Op<std::tuple<Tensor, Tensor>(Tensor self, int64_t dim, bool descending)> sort{
    "aten::sort"};
inline constexpr Op<Tensor(Tensor sorted_sequence, Tensor self, bool out_int32, bool right)>
    searchsorted{"aten::searchsorted.Tensor"};

}  // namespace primref::aten
#pragma GCC visibility pop
