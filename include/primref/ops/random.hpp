// Typed handles of the random ops. They draw from the runtime's generator: see `Runtime::seed`.
#pragma once

#include <tuple>

#include "primref/ops/basic.hpp"

#pragma GCC visibility push(default)
namespace primref::aten {

inline constexpr Op<Tensor(Shape size, optional<DType> dtype)> rand{"aten::rand"};
inline constexpr Op<Tensor(Shape size, optional<DType> dtype)> randn{"aten::randn"};
inline constexpr Op<Tensor(Dim low, Dim high, Shape size, optional<DType> dtype)> randint{
    "aten::randint.low"};
inline constexpr Op<Tensor(Dim n, optional<DType> dtype)> randperm{"aten::randperm"};
inline constexpr Op<Tensor(Tensor input, double p, bool train)> dropout{"aten::dropout"};
inline constexpr Op<std::tuple<Tensor, Tensor>(Tensor input, double p, optional<bool> train)>
    native_dropout{"aten::native_dropout"};

}  // namespace primref::aten
#pragma GCC visibility pop
