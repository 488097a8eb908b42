#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "executor/kernels/butterflies.cpp"
// clang-format off
#include "executor/fusion/vector/targets.hpp"
#include <hwy/foreach_target.h>
// clang-format on

#include "executor/kernels/butterflies.hpp"

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <complex>
#include <cstring>
#include <numbers>

#include "primref/core/storage.hpp"

HWY_BEFORE_NAMESPACE();
namespace primref::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// A stage's time grows with its radix. Above this, Bluestein's two transforms are faster.
constexpr std::int64_t kLargestRadix = 127;

/// The same point of each signal.
template <class T>
struct Point {
  using Vector = hn::Vec<hn::ScalableTag<T>>;

  static HWY_INLINE Vector all(T value) { return hn::Set(hn::ScalableTag<T>(), value); }

  HWY_INLINE Point plus(Point z) const { return {hn::Add(real, z.real), hn::Add(imag, z.imag)}; }
  HWY_INLINE Point minus(Point z) const { return {hn::Sub(real, z.real), hn::Sub(imag, z.imag)}; }
  HWY_INLINE Point conjugate() const { return {real, hn::Neg(imag)}; }
  HWY_INLINE Point times_i() const { return {hn::Neg(imag), real}; }
  HWY_INLINE Point times(T factor) const {
    return {hn::Mul(real, all(factor)), hn::Mul(imag, all(factor))};
  }
  HWY_INLINE Point times(std::complex<T> z) const {
    return times(z.real()).plus_times(times_i(), z.imag());
  }
  HWY_INLINE Point plus_times(Point z, T factor) const {
    return {hn::MulAdd(z.real, all(factor), real), hn::MulAdd(z.imag, all(factor), imag)};
  }

  Vector real;
  Vector imag;
};

/// `exp(-2 pi i k / n)`, or its conjugate for the way back.
std::complex<double> root_of_unity(std::int64_t k, std::int64_t n, bool is_forward) {
  const double turns = static_cast<double>(k % n) / static_cast<double>(n);
  return std::polar(1.0, (is_forward ? -2 : 2) * std::numbers::pi * turns);
}

/// Factors of `length`, one for each stage: fours, then primes in ascending order.
Ints radices_of(std::int64_t length) {
  Ints radices;
  for (; length % 4 == 0; length /= 4) {
    radices.push_back(4);
  }
  for (std::int64_t prime = 2; prime * prime <= length; ++prime) {
    for (; length % prime == 0; length /= prime) {
      radices.push_back(prime);
    }
  }
  if (length > 1 || radices.empty()) {
    radices.push_back(length);
  }
  return radices;
}

/// Cooley and Tukey's method, by decimation in frequency.
template <class T>
class CooleyTukey {
 public:
  using Z = Point<T>;

  CooleyTukey(std::int64_t length, bool is_forward)
      : is_forward_(is_forward), radices_(radices_of(length)), roots_(length) {
    for (std::int64_t k = 0; k < length; ++k) {
      roots_[k] = root_of_unity(k, length, is_forward);
    }
  }

  std::int64_t length() const { return std::ssize(roots_); }
  std::int64_t room() const { return length(); }
  void run(Z* x, Z* y) const { split(x, length(), 0, y, 1); }

 private:
  /// Transforms the `count` points at `x` into every `step`th at `y`. Going depth first keeps the
  /// later stages in the L1 cache.
  void split(Z* x, std::int64_t count, std::size_t stage, Z* y, std::int64_t step) const {
    const std::int64_t radix = radices_[stage];
    const std::int64_t rest = count / radix;
    if (rest == 1) {
      return join(radix, x, 1, [&](std::int64_t k, Z z) HWY_ATTR { y[k * step] = z; });
    }
    const std::int64_t turn = length() / count;
    for (std::int64_t j = 0; j < rest; ++j) {
      join(radix, x + j, rest, [&](std::int64_t k, Z z) HWY_ATTR {
        x[j + k * rest] = k == 0 ? z : z.times(roots_[j * k * turn]);
      });
    }
    for (std::int64_t k = 0; k < radix; ++k) {
      split(x + k * rest, rest, stage + 1, y + k * step, step * radix);
    }
  }

  /// Reads `radix` points that lie `step` apart, and then yields each point of their transform.
  template <class Yield>
  HWY_INLINE void join(std::int64_t radix, const Z* x, std::int64_t step,
                       const Yield& yield) const {
    const Z first = x[0];
    if (radix == 4) {
      const Z even = first.plus(x[2 * step]);
      const Z odd = x[step].plus(x[3 * step]);
      const Z across = first.minus(x[2 * step]);
      const Z upright = x[step].minus(x[3 * step]).times_i();
      yield(0, even.plus(odd));
      yield(is_forward_ ? 3 : 1, across.plus(upright));
      yield(2, even.minus(odd));
      yield(is_forward_ ? 1 : 3, across.minus(upright));
    } else if (radix == 2) {
      const Z second = x[step];
      yield(0, first.plus(second));
      yield(1, first.minus(second));
    } else {
      join_odd(radix, x, step, yield);
    }
  }

  /// Points `j` and `radix - j` meet conjugate roots, and so do frequencies.
  template <class Yield>
  HWY_INLINE void join_odd(std::int64_t radix, const Z* x, std::int64_t step,
                           const Yield& yield) const {
    const Z first = x[0];
    Z sums[kLargestRadix / 2 + 1];
    Z differences[kLargestRadix / 2 + 1];
    Z total = first;
    for (std::int64_t j = 1; 2 * j < radix; ++j) {
      sums[j] = x[j * step].plus(x[(radix - j) * step]);
      differences[j] = x[j * step].minus(x[(radix - j) * step]);
      total = total.plus(sums[j]);
    }
    yield(0, total);
    const std::int64_t unit = length() / radix;
    for (std::int64_t k = 1; 2 * k < radix; ++k) {
      Z cosines = first;
      Z sines = {Z::all(0), Z::all(0)};
      for (std::int64_t j = 1, root = k * unit; 2 * j < radix; ++j, root += k * unit) {
        root -= root >= length() ? length() : 0;
        cosines = cosines.plus_times(sums[j], roots_[root].real());
        sines = sines.plus_times(differences[j], roots_[root].imag());
      }
      yield(k, cosines.plus(sines.times_i()));
      yield(radix - k, cosines.minus(sines.times_i()));
    }
  }

  bool is_forward_;
  Ints radices_;
  std::vector<std::complex<T>> roots_;
};

/// For a length with a large prime factor, as a convolution with a chirp.
template <class T>
class Bluestein {
 public:
  using Z = Point<T>;

  Bluestein(std::int64_t length, bool is_forward)
      : padded_(std::bit_ceil<std::uint64_t>(2 * length - 1), true), chirp_(length) {
    // A std::vector would not align the points.
    const Memory memory = allocate(2 * room() * sizeof(Point<double>));
    auto* kernel = reinterpret_cast<Point<double>*>(memory.get());
    std::memset(memory.get(), 0, room() * sizeof(Point<double>));
    for (std::int64_t j = 0; j < length; ++j) {
      const std::complex<double> root = root_of_unity(j * j, 2 * length, is_forward);
      chirp_[j] = root;
      kernel[j] = kernel[(room() - j) % room()] = {Point<double>::all(root.real()),
                                                   Point<double>::all(-root.imag())};
    }
    CooleyTukey<double>(room(), true).run(kernel, kernel + room());
    for (std::int64_t k = 0; k < room(); ++k) {
      const Point<double> z = kernel[room() + k].times(1 / static_cast<double>(room()));
      spectrum_.emplace_back(hn::GetLane(z.real), hn::GetLane(z.imag));
    }
  }

  std::int64_t length() const { return std::ssize(chirp_); }
  std::int64_t room() const { return padded_.length(); }

  void run(Z* x, Z* y) const {
    for (std::int64_t j = 0; j < room(); ++j) {
      x[j] = j < length() ? x[j].times(chirp_[j]) : Z{Z::all(0), Z::all(0)};
    }
    padded_.run(x, y);
    for (std::int64_t k = 0; k < room(); ++k) {
      y[k] = y[k].times(spectrum_[k]).conjugate();  // So that the same transform goes back.
    }
    padded_.run(y, x);
    for (std::int64_t k = 0; k < length(); ++k) {
      y[k] = x[k].conjugate().times(chirp_[k]);
    }
  }

 private:
  CooleyTukey<T> padded_;
  std::vector<std::complex<T>> chirp_;
  std::vector<std::complex<T>> spectrum_;
};

/// Adds real signals and scaling to a `Method` for complex ones.
template <class T, template <class> class Method>
class Stages final : public Butterflies {
 public:
  explicit Stages(const Transform& transform)
      : transform_(transform),
        is_halved_(transform.is_real && transform.length % 2 == 0),
        complex_(transform.length / (is_halved_ ? 2 : 1), transform.is_forward) {
    for (std::int64_t k = 0; is_halved_ && 4 * k <= transform.length; ++k) {
      roots_.emplace_back(root_of_unity(k, transform.length, transform.is_forward));
    }
  }

  std::int64_t lanes() const override { return hn::MaxLanes(hn::ScalableTag<T>()); }
  std::int64_t block_bytes() const override {
    return std::max(complex_.room(), transform_.length) * sizeof(Z);
  }

  void run(std::byte* given, std::byte* result) const override {
    auto* x = reinterpret_cast<Z*>(given);
    auto* y = reinterpret_cast<Z*>(result);
    const std::int64_t n = transform_.length;
    if (!transform_.is_real) {
      complex_.run(x, y);
    } else if (transform_.is_forward) {
      from_real(x, y);
    } else {
      to_real(x, y);
    }
    const std::int64_t count = transform_.is_real ? n / 2 + 1 : n;
    for (std::int64_t k = 0; transform_.scale != 1 && k < count; ++k) {
      y[k] = y[k].times(static_cast<T>(transform_.scale));
    }
    if (transform_.is_two_sided) {
      mirror(y);
    }
  }

 private:
  using Z = Point<T>;

  void from_real(Z* x, Z* y) const {
    const std::int64_t n = complex_.length();
    for (std::int64_t j = n; !is_halved_ && j-- > 0;) {
      x[j] = {j % 2 == 0 ? x[j / 2].real : x[j / 2].imag, Z::all(0)};
    }
    complex_.run(x, y);
    if (is_halved_) {
      y[n] = y[0];
      mix_halves(y, 0.5);
    }
    y[0].imag = y[is_halved_ ? n : 0].imag = Z::all(0);
  }

  void to_real(Z* x, Z* y) const {
    const std::int64_t n = complex_.length();
    x[0].imag = x[is_halved_ ? n : 0].imag = Z::all(0);
    if (is_halved_) {
      mix_halves(x, 1);
    } else {
      mirror(x);
    }
    complex_.run(x, y);
    for (std::int64_t j = 0; !is_halved_ && j < n; ++j) {
      (j % 2 == 0 ? y[j / 2].real : y[j / 2].imag) = y[j].real;
    }
  }

  /// Completes the spectrum of a real signal from its first half.
  void mirror(Z* z) const {
    for (std::int64_t k = 1; 2 * k < transform_.length; ++k) {
      z[transform_.length - k] = z[k].conjugate();
    }
  }

  /// Between the spectrum of a real signal, and that of its even points plus `i` times its odd
  /// ones.
  void mix_halves(Z* z, T factor) const {
    const std::int64_t n = complex_.length();
    for (std::int64_t k = 0; 2 * k <= n; ++k) {
      const Z even = z[k].plus(z[n - k].conjugate()).times(factor);
      const Z odd = z[k].minus(z[n - k].conjugate())
                        .times_i()
                        .times(roots_[k] * (transform_.is_forward ? -factor : factor));
      z[k] = even.plus(odd);
      z[n - k] = even.minus(odd).conjugate();
    }
  }

  Transform transform_;
  /// An even number of real points is taken for half as many complex ones.
  bool is_halved_;
  Method<T> complex_;
  std::vector<std::complex<T>> roots_;
};

template <class T>
std::unique_ptr<const Butterflies> stages_for(const Transform& transform) {
  if (radices_of(transform.length).back() > kLargestRadix) {
    return std::make_unique<Stages<T, Bluestein>>(transform);
  }
  return std::make_unique<Stages<T, CooleyTukey>>(transform);
}

}  // namespace

std::unique_ptr<const Butterflies> make_stages(DType real, const Transform& transform) {
  return real == DType::Float32 ? stages_for<float>(transform) : stages_for<double>(transform);
}

}  // namespace primref::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace primref::kernels {

HWY_EXPORT(make_stages);

std::unique_ptr<const Butterflies> make_butterflies(DType real, const Transform& transform) {
  return HWY_DYNAMIC_DISPATCH(make_stages)(real, transform);
}

}  // namespace primref::kernels
#endif
