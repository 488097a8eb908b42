// The vocabulary in which an op says what its valid inputs are.
//
// A rule only states what must hold. Whoever implements `Draw` chooses the rest: how large a size
// is, a tensor's strides and offset, and whether its values are tame or special.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>

#include "primref/core/value.hpp"

#pragma GCC visibility push(default)
namespace primref {

/// The values that an operand may hold. Bounds apply to both parts of a complex number.
struct Domain {
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();
  bool nonzero = false;
  /// No NaN or infinity. A domain with a bound never has NaN.
  bool finite = false;
  /// No two elements are equal, as far as the bounds and the dtype allow.
  bool distinct = false;
  /// Ascending along the last dimension, and without NaN.
  bool sorted = false;
  /// The op accepts no other layout.
  bool contiguous = false;
};

inline constexpr Domain kAnyValue;
inline constexpr Domain kFinite = {.finite = true};
inline constexpr Domain kNonZero = {.nonzero = true};
inline constexpr Domain kNonNegative = {.lowest = 0};
inline constexpr Domain kPositive = {.lowest = 0, .nonzero = true};
inline constexpr Domain kUnitInterval = {.lowest = 0, .highest = 1};

class Draw {
 public:
  Draw() = default;
  Draw(const Draw&) = delete;
  Draw& operator=(const Draw&) = delete;
  virtual ~Draw() = default;

  /// The dtype under test: one of the op's `dtypes`.
  virtual DType dtype() const = 0;
  /// Any choice, both ends included. Lower is simpler.
  virtual std::int64_t integer(std::int64_t lowest, std::int64_t highest) = 0;
  /// The size of a dimension. A few of a case's sizes may be large, so use `integer` for any that
  /// multiplies the work, such as a kernel size.
  virtual std::int64_t size(std::int64_t lowest) = 0;
  virtual Tensor tensor(const Shape& sizes, DType dtype, const Domain& domain) = 0;
  /// A modest number that a tensor of `dtype` can hold.
  virtual Scalar scalar(DType dtype, const Domain& domain) = 0;

  std::int64_t size() { return size(0); }
  bool flag() { return integer(0, 1) == 1; }
  template <class T>
  T choice(std::initializer_list<T> options) {
    return options.begin()[integer(0, std::ssize(options) - 1)];
  }
  /// `value` or None.
  Value maybe(const Value& value) { return flag() ? value : Value(); }
  /// Usually the dtype under test, and sometimes another of `allowed`.
  DType dtype_among(DTypeSet allowed);

  Shape shape(std::int64_t min_rank = 0, std::int64_t max_rank = 4, std::int64_t min_size = 0);
  /// A shape that broadcasts to `sizes`.
  Shape broadcastable(const Shape& sizes);
  /// A valid dimension, counted from either end.
  std::int64_t dim(std::int64_t rank);
  /// At least one distinct dimension, in any order and counted from either end.
  Ints dims(std::int64_t rank);
  Ints permutation(std::int64_t rank);

  Tensor tensor(const Shape& sizes, const Domain& domain = kAnyValue) {
    return tensor(sizes, dtype(), domain);
  }
  /// A tensor of any shape.
  Tensor any_tensor(const Domain& domain = kAnyValue) { return tensor(shape(), domain); }
  Tensor mask(const Shape& sizes) { return tensor(sizes, DType::Bool, kAnyValue); }
  /// int64 values in [0, `bound`).
  Tensor indices(const Shape& sizes, Dim bound, bool distinct = false);
  Scalar scalar(const Domain& domain = kAnyValue) { return scalar(dtype(), domain); }
};

}  // namespace primref
#pragma GCC visibility pop
