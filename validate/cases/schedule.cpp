#include "validate/cases/schedule.hpp"

#include <algorithm>
#include <array>

#include "validate/bounds/reference.hpp"

namespace primref::validate {
namespace {

enum class SizeKind : std::uint8_t {
  Small,
  /// One size is next to a multiple of a vector's or a tile's width.
  OneEdge,
  ManyEdges,
  /// Whole tiles, which kernels often have a path of their own for.
  Aligned,
  Long,
  /// One size is 0 or 1.
  Degenerate,
};

// The lengths of these cycles are coprime, so all combinations come up.
constexpr std::array kSizeCycle = {
    SizeKind::Small,   SizeKind::OneEdge,    SizeKind::Long,    SizeKind::Small,
    SizeKind::OneEdge, SizeKind::Degenerate, SizeKind::Small,   SizeKind::ManyEdges,
    SizeKind::OneEdge, SizeKind::Aligned,    SizeKind::OneEdge,
};
constexpr std::array kValueCycle = {
    ValueStyle::Ordinary,    ValueStyle::SmallIntegers, ValueStyle::ManySpecial,
    ValueStyle::Spread,      ValueStyle::OneSpecial,    ValueStyle::FarFromZero,
    ValueStyle::Ties,        ValueStyle::Negative,      ValueStyle::Huge,
    ValueStyle::FarFromZero, ValueStyle::SignedZeros,   ValueStyle::Positive,
    ValueStyle::Tiny,
};
constexpr std::int64_t kLayoutCycle = 7;
constexpr std::int64_t kInvalidCycle = 17;

/// The most that a case's sizes give when multiplied.
constexpr std::int64_t kMaxVolume = 1 << 13;

Theme theme_at(std::int64_t position, const Claims& claims) {
  using enum LayoutStyle;
  Theme theme{.values = kValueCycle[position % kValueCycle.size()], .elaborate = position % 2 == 1};
  if (is_special(theme.values) && !claims.special_values) {
    theme.values = position % 3 == 0 ? ValueStyle::SmallIntegers : ValueStyle::Ordinary;
  }
  const std::int64_t turn = position % kLayoutCycle;
  if (claims.strided_layouts) {
    theme.layouts =
        std::array<std::vector<LayoutStyle>, kLayoutCycle>{{{},
                                                            {Permuted, Sliced, Expanded},
                                                            {ChannelsLast},
                                                            {},
                                                            {Sliced},
                                                            {Permuted},
                                                            {Expanded, ChannelsLast}}}[turn];
  }
  theme.offsets = claims.storage_offsets && (turn == 1 || turn == 3);
  return theme;
}

Ints sizes_of_kind(SizeKind kind, std::size_t count, Random& random) {
  using enum SizeKind;
  Ints sizes(count);
  std::int64_t room = kMaxVolume;
  for (std::size_t i = 0; i < count; ++i) {
    std::int64_t size =
        kind == Small ? random.between(2, 5) : random.between(1, kind == Long ? 2 : 3);
    if (kind == Long && i == 0) {
      size = random.among({256, 256, 512, 1024, 2048, 4096}) + random.between(-1, 3);
    } else if ((kind == OneEdge && i == 0) || kind == ManyEdges) {
      size = random.among({4, 8, 8, 16, 16, 32, 64, kind == OneEdge ? 128 : 4}) +
             random.between(-1, 1);
    } else if (kind == Aligned) {
      size = i < 3 ? random.among({8, 8, 16}) : 1;
    } else if (kind == Degenerate && i == 0) {
      size = random.one_in(4) ? 1 : 0;
    }
    sizes[i] = size <= room ? size : std::min<std::int64_t>(room, 2);
    room = std::max<std::int64_t>(room / std::max<std::int64_t>(sizes[i], 1), 1);
  }
  random.shuffle(sizes);
  return sizes;
}

}  // namespace

Scheduled schedule(const Operator& op, DType dtype, const Claims& claims, std::uint64_t seed,
                   std::int64_t index) {
  const std::uint64_t run = mixed(mixed(seed, op.name()), static_cast<std::uint64_t>(dtype));
  // Each run starts elsewhere in the cycles, so that many short runs cover them too.
  const auto position = static_cast<std::int64_t>(run >> 40) + index;
  Scheduled next{theme_at(position, claims)};
  next.theme.seed = mixed(run, index);
  Random random(mixed(next.theme.seed, 1));
  // A first, tiny draw tells how many sizes there are to share the volume.
  const std::size_t count = draw_case(rule_owner(op), dtype, {}, next.theme).choices.sizes.size();
  next.choices.sizes = sizes_of_kind(kSizeCycle[position % kSizeCycle.size()], count, random);
  if (claims.refuses_invalid_calls && index % kInvalidCycle == kInvalidCycle / 2) {
    next.choices.sizes = sizes_of_kind(SizeKind::Small, count, random);
    next.choices.spoiler = random.bits() | 1;
  }
  return next;
}

std::optional<Case> small_case(const Operator& op, DType dtype, std::uint64_t seed,
                               std::int64_t index, std::optional<ValueStyle> values) {
  try {
    Scheduled next = schedule(op, dtype, {.refuses_invalid_calls = false}, seed, index);
    next.theme.values = values.value_or(next.theme.values);
    std::ranges::replace_if(next.choices.sizes, [](std::int64_t size) { return size > 5; }, 5);
    return draw_case(op, dtype, next.choices, next.theme);
  } catch (const TooLarge&) {
    return std::nullopt;
  }
}

bool make_smaller(Choices& choices) {
  const auto largest = std::ranges::max_element(choices.sizes);
  if (largest == choices.sizes.end() || *largest <= 1) {
    return false;
  }
  *largest = *largest > 64 ? *largest / 4 + 1 : *largest / 2;
  return true;
}

bool is_claimed(const Case& drawn, const Claims& claims) {
  const Tensors tensors = tensors_in(drawn.arguments);
  // In PyTorch these may promote to a half-precision complex dtype, which primref lacks.
  if (std::ranges::any_of(tensors, is_half, &Tensor::dtype) &&
      std::ranges::any_of(tensors,
                          [](const Tensor& x) { return is_complex(x.dtype()) && x.rank() == 0; })) {
    return false;
  }
  return std::ranges::all_of(tensors, [&](const Tensor& x) {
    const bool may_be_auxiliary = x.dtype() == DType::Bool || x.dtype() == DType::Int64;
    const bool dtype_fits =
        x.dtype() == drawn.dtype || (claims.mixed_dtypes && claims.dtypes.contains(x.dtype())) ||
        (may_be_auxiliary && (!rule_owner(*drawn.op).pointwise || x.dtype() == DType::Bool));
    return dtype_fits && (claims.empty_tensors || x.numel() > 0) &&
           (claims.strided_layouts || x.is_contiguous()) &&
           (claims.storage_offsets || x.offset() == 0);
  });
}

}  // namespace primref::validate
