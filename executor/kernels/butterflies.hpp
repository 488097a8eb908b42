// The Fourier transform of a block of signals, with one signal in each lane of a vector.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "primref/core/dim.hpp"
#include "primref/core/dtype.hpp"

namespace primref::kernels {

struct Transform {
  std::int64_t length;
  bool is_forward;
  double scale = 1;
  bool is_real = false;
  /// Without this, a real signal's spectrum is only its first `length / 2 + 1` points.
  bool is_two_sided = false;
};

/// A block is a row of `lanes()` numbers for each real point, and two for each complex one.
class Butterflies {
 public:
  virtual ~Butterflies() = default;

  virtual std::int64_t lanes() const = 0;
  virtual std::int64_t block_bytes() const = 0;
  /// `given` is overwritten.
  virtual void run(std::byte* given, std::byte* result) const = 0;
};

std::unique_ptr<const Butterflies> make_butterflies(DType real, const Transform& transform);

}  // namespace primref::kernels
