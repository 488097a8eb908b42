#include <algorithm>
#include <cmath>

#include "refs/ref.hpp"

namespace primref::refs {
namespace {

bool fits(const Scalar& value, DType dtype) {
  if (dtype == DType::Bool || !value.is_concrete()) {
    return true;
  }
  if (value.imag() != 0 && !is_complex(dtype)) {
    return false;
  }
  if (!is_integer(dtype)) {
    const auto in_range = [&](double part) {
      return !std::isfinite(part) || std::abs(part) <= float_limits(dtype).highest;
    };
    return in_range(value.to_double()) && in_range(value.imag());
  }
  const auto [lowest, highest] = integer_limits(dtype);
  if (value.is_exact()) {
    // A negative integer wraps around into uint8, so that `x + -1` works.
    return value.to_int() >= (lowest == 0 ? -highest : lowest) && value.to_int() <= highest;
  }
  return value.to_double() >= static_cast<double>(lowest) &&
         value.to_double() <= static_cast<double>(highest);
}

}  // namespace

Ints wrap_dims(const Ints& dims, int64_t rank) {
  Ints wrapped;
  for (const int64_t dim : dims) {
    const int64_t next = wrap_dim(dim, rank);
    check(!std::ranges::contains(wrapped, next), "dimension {} is repeated in {}", next, dims);
    wrapped.push_back(next);
  }
  return wrapped;
}

void check_rank(string_view name, const Tensor& x, int64_t rank) {
  check(x.rank() == rank, "{} must have rank {}, but is {}", name, rank, x);
}

void check_rank(string_view name, const Tensor& x, int64_t lowest, int64_t highest) {
  check(x.rank() >= lowest, "{} must have rank {} or more, but is {}", name, lowest, x);
  check(x.rank() <= highest, "{} must have rank {} or less, but is {}", name, highest, x);
}

void check_shape(string_view name, const Tensor& x, const Shape& sizes) {
  check(assume_equal(x.sizes(), sizes), "{} must have shape {}, but is {}", name, sizes, x);
}

void check_dtype(string_view name, const Tensor& x, DTypeSet allowed) {
  check(allowed.contains(x.dtype()), ErrorKind::DType, "the dtype of {} must be {}, but is {}",
        name, allowed, x.dtype());
}

void check_fits(string_view name, const Scalar& value, DType dtype) {
  check(fits(value, dtype), "{} is {}, which {} cannot hold", name, value, dtype);
}

void check_values(const Tensor& condition, const Tensor& witness, string_view message,
                  ErrorKind kind) {
  prims::assert_all(condition, broadcast_to(witness, condition.sizes()), message,
                    kind == ErrorKind::Index);
}

void check_divisor(const Tensor& divisor) {
  if (is_exact(divisor.dtype())) {
    check_values(divisor != 0, divisor, "integer division by zero");
  }
}

}  // namespace primref::refs
