// Checks that many refs make. `name` is the argument's name in the schema.
#pragma once

#include <cstdint>
#include <string_view>

#include "primref/core/tensor.hpp"

namespace primref::refs {

/// Wraps each dimension, and refuses repeats.
Ints wrap_dims(const Ints& dims, std::int64_t rank);

void check_rank(std::string_view name, const Tensor& x, std::int64_t rank);
void check_rank(std::string_view name, const Tensor& x, std::int64_t lowest, std::int64_t highest);
void check_shape(std::string_view name, const Tensor& x, const Shape& sizes);
void check_dtype(std::string_view name, const Tensor& x, DTypeSet allowed);
/// Refuses a number that `dtype` cannot hold, as eager does for fill values and bounds.
void check_fits(std::string_view name, const Scalar& value, DType dtype);

/// Fails when the op runs, unless all of `condition` holds. A `{}` in `message` stands for the
/// element of `witness` where it first does not.
void check_values(const Tensor& condition, const Tensor& witness, std::string_view message,
                  ErrorKind kind = ErrorKind::Invalid);
/// Fails when the op runs, if an integer `divisor` holds a zero.
void check_divisor(const Tensor& divisor);

}  // namespace primref::refs
