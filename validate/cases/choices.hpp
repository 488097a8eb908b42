// Everything that was chosen for one case. An op's input rule turns it into arguments.
//
// Any edit of it still gives a valid case, which is how a failure is shrunk. Each kind of choice
// has its own list, so that dropping a dimension does not shift the choices for the tensors. Zero
// is the simplest choice, and a list that runs out goes on with zeros.
#pragma once

#include <cstdint>
#include <vector>

namespace primref::validate {

enum class LayoutStyle : std::uint8_t { Contiguous, Permuted, ChannelsLast, Sliced, Expanded };

enum class ValueStyle : std::uint8_t {
  /// Their sums and products are exact in any order, so a dropped term shows.
  SmallIntegers,
  /// Around zero, with every bit in use.
  Ordinary,
  Positive,
  Negative,
  /// Few distinct values, halfway between integers.
  Ties,
  /// Small differences on top of a large mean.
  FarFromZero,
  /// Magnitudes from about 1/1000 to 1000.
  Spread,
  /// The rest are the special values, which a kernel may declare that it does not support.
  Tiny,
  Huge,
  SignedZeros,
  /// Ordinary values and some zeros, but for a single NaN, infinity or integer extreme.
  OneSpecial,
  /// A mix of all special values, or ordinary ones of which half are masked with -inf.
  ManySpecial,
};

constexpr bool is_special(ValueStyle style) { return style >= ValueStyle::Tiny; }

struct ValueChoice {
  ValueStyle style = ValueStyle::SmallIntegers;
  std::uint64_t seed = 0;

  friend bool operator==(const ValueChoice&, const ValueChoice&) = default;
};

struct TensorChoice {
  LayoutStyle layout = LayoutStyle::Contiguous;
  std::uint64_t layout_seed = 0;
  std::int64_t offset = 0;
  ValueChoice values;

  friend bool operator==(const TensorChoice&, const TensorChoice&) = default;
};

struct Choices {
  /// Each is a distance above the lowest value that the rule allows.
  std::vector<std::int64_t> integers;
  /// The sizes themselves. One that is too small for the rule is raised.
  std::vector<std::int64_t> sizes;
  std::vector<TensorChoice> tensors;
  std::vector<ValueChoice> scalars;
  /// If not zero, it picks a way to make the call invalid.
  std::uint64_t spoiler = 0;

  friend bool operator==(const Choices&, const Choices&) = default;
};

}  // namespace primref::validate
