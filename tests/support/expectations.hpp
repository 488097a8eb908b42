// Short ways to make tensors in tests, and to say what a result must be.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <limits>
#include <string_view>
#include <vector>

#include "primref/core/op.hpp"
#include "primref/ops/basic.hpp"

namespace primref::test {

inline constexpr double kInf = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

Tensor vector_of(DType dtype, const std::vector<Scalar>& values);
/// A float32 vector.
Tensor floats(const std::vector<Scalar>& values);
/// An int64 vector.
Tensor longs(const std::vector<Scalar>& values);
/// 0, 1, 2, ... in row-major order.
Tensor counting(const Shape& sizes, DType dtype = DType::Float32);

/// Whether `tensor` holds `expected`, rounded to its dtype, in row-major order. NaN equals NaN.
/// With no `relative_error`, the sign of a zero counts.
testing::AssertionResult holds(const Tensor& tensor, const std::vector<Scalar>& expected,
                               double relative_error = 0);

/// Whether `action` raises an `Error` whose message contains `text`.
testing::AssertionResult refuses(const std::function<void()>& action, std::string_view text);

}  // namespace primref::test
