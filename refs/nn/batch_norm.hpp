// The batch norm that all its other names lead to.
#pragma once

#include "refs/ref.hpp"

namespace primref::refs {

/// Gives the output, and the mean and inverse deviation that training saves.
inline constexpr Op<Tensors(Tensor input, optional<Tensor> weight, optional<Tensor> bias,
                            optional<Tensor> running_mean, optional<Tensor> running_var,
                            bool training, double momentum, double eps)>
    native_batch_norm{"aten::native_batch_norm"};

/// Draws `input`, `weight`, `bias` and the running moments, and appends `rest`.
Values batch_norm_inputs(Draw& draw, const Values& rest);

}  // namespace primref::refs
