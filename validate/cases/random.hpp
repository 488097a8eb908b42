// Random numbers that are the same with every compiler, unlike those of <random>'s distributions.
#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
namespace primref::validate {

/// SplitMix64.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  /// Both ends included.
  std::int64_t between(std::int64_t lowest, std::int64_t highest) {
    const std::uint64_t count = static_cast<std::uint64_t>(highest) - lowest + 1;
    return static_cast<std::int64_t>(lowest + (count == 0 ? bits() : bits() % count));
  }
  bool one_in(std::int64_t count) { return between(1, count) == 1; }
  /// In [0, 1).
  double unit() { return static_cast<double>(bits() >> 11) * 0x1p-53; }
  double sign() { return one_in(2) ? -1 : 1; }
  /// Bell-shaped, with mean 0 and variance 1.
  double bell() { return (unit() + unit() + unit() - 1.5) * 2; }
  /// Positive, with an exponent that is uniform between the two.
  double magnitude(std::int64_t lowest_exponent, std::int64_t highest_exponent) {
    const double fraction = 1 + unit();
    return std::ldexp(fraction, static_cast<int>(between(lowest_exponent, highest_exponent)));
  }

  template <class T>
  T among(std::initializer_list<T> options) {
    return options.begin()[between(0, std::ssize(options) - 1)];
  }
  template <class T>
  void shuffle(std::vector<T>& items) {
    for (std::int64_t i = std::ssize(items) - 1; i > 0; --i) {
      std::swap(items[i], items[between(0, i)]);
    }
  }

 private:
  std::uint64_t state_;
};

inline std::uint64_t mixed(std::uint64_t seed, std::uint64_t more) {
  return Random(Random(seed).bits() ^ more).bits();
}

inline std::uint64_t mixed(std::uint64_t seed, std::string_view text) {
  for (const char letter : text) {
    seed = mixed(seed, static_cast<unsigned char>(letter));
  }
  return seed;
}

}  // namespace primref::validate
#pragma GCC visibility pop
