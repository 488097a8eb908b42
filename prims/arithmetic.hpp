// What the integer prims mean in the corners where C++ leaves it undefined.
#pragma once

#include <array>
#include <cstdint>

namespace primref::arithmetic {

inline std::int64_t add(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

inline std::int64_t mul(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
}

inline std::int64_t div(std::int64_t a, std::int64_t b) {
  return b == 0 || b == -1 ? mul(a, b) : a / b;
}

inline std::int64_t mod(std::int64_t a, std::int64_t b) { return b == 0 || b == -1 ? 0 : a % b; }

inline std::int64_t pow(std::int64_t base, std::int64_t exponent) {
  if (exponent < 0) {
    return base == 1 || base == -1 ? pow(base, exponent & 1) : 0;
  }
  std::int64_t result = 1;
  for (; exponent > 0; exponent >>= 1, base = mul(base, base)) {
    result = (exponent & 1) != 0 ? mul(result, base) : result;
  }
  return result;
}

/// Block `index` of the Philox4x32-10 stream, as two 64-bit halves.
inline std::array<std::uint64_t, 2> philox(std::uint64_t seed, std::uint64_t stream,
                                           std::uint64_t index) {
  const auto low = [](std::uint64_t bits) { return static_cast<std::uint32_t>(bits); };
  const auto high = [](std::uint64_t bits) { return static_cast<std::uint32_t>(bits >> 32); };
  std::array<std::uint32_t, 4> words = {low(index), high(index), low(stream), high(stream)};
  std::array<std::uint32_t, 2> key = {low(seed), high(seed)};
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * words[0];
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * words[2];
    words = {high(second) ^ words[1] ^ key[0], low(second), high(first) ^ words[3] ^ key[1],
             low(first)};
    key = {key[0] + 0x9E3779B9U, key[1] + 0xBB67AE85U};
  }
  return {std::uint64_t{words[1]} << 32 | words[0], std::uint64_t{words[3]} << 32 | words[2]};
}

}  // namespace primref::arithmetic
