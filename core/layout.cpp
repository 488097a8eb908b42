#include "primref/core/layout.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace primref {
namespace {

bool has_concrete_strides(const Layout& layout) {
  return is_concrete(layout.sizes) && is_concrete(layout.strides);
}

Strides unknown_strides(const Shape& sizes) { return Strides(sizes.size(), Dim::unknown()); }

/// The dimensions of `format` from innermost to outermost, if it exists at this rank.
std::optional<Ints> inner_to_outer(std::int64_t rank, MemoryFormat format) {
  Ints order(rank);
  std::iota(order.rbegin(), order.rend(), 0);
  if (format == MemoryFormat::Contiguous) {
    return order;
  }
  if (format == MemoryFormat::Preserve || rank != (format == MemoryFormat::ChannelsLast ? 4 : 5)) {
    return std::nullopt;
  }
  std::rotate(order.begin(), order.end() - 2, order.end() - 1);  // Channels move innermost.
  return order;
}

/// Packs dimensions from innermost to outermost, counting a size below `floor` as `floor`.
Strides packed_strides(const Shape& sizes, const Ints& order, std::int64_t floor) {
  if (!is_concrete(sizes)) {
    return unknown_strides(sizes);
  }
  Strides strides(sizes.size());
  Dim step = 1;
  for (const std::int64_t dim : order) {
    strides[dim] = step;
    step *= max(sizes[dim], floor);
  }
  return strides;
}

bool is_packed(const Layout& layout, const Ints& order) {
  Dim step = 1;
  for (const std::int64_t dim : order) {
    if (layout.sizes[dim] != 1 && layout.strides[dim] != step) {
      return false;
    }
    step *= layout.sizes[dim];
  }
  return true;
}

enum class Placement : std::uint8_t { Inside, Outside, Unsettled };

/// Where dimension `a` belongs relative to `b`. The first operand with an opinion decides; an
/// operand that is broadcast along either has none.
Placement placement(std::int64_t a, std::int64_t b, const Shape& sizes,
                    const std::vector<Ints>& operand_strides) {
  for (const Ints& strides : operand_strides) {
    if (strides[a] == 0 || strides[b] == 0) {
      continue;
    }
    if (strides[a] != strides[b]) {
      return strides[a] < strides[b] ? Placement::Inside : Placement::Outside;
    }
    if (sizes[a] > sizes[b]) {
      return Placement::Outside;
    }
  }
  return Placement::Unsettled;
}

/// Dimensions from innermost to outermost. The order is partial, so the result depends on the
/// sorting method: like eager, each dimension in turn sinks past those that belong outside it.
Ints order_by_strides(const Shape& sizes, const std::vector<Ints>& operand_strides) {
  Ints order(sizes.size());
  std::iota(order.rbegin(), order.rend(), 0);
  for (std::size_t next = 1; next < order.size(); ++next) {
    std::size_t sinking = next;
    for (std::size_t other = next; other-- > 0;) {
      const Placement found = placement(order[other], order[sinking], sizes, operand_strides);
      if (found == Placement::Inside) {
        break;
      }
      if (found == Placement::Outside) {
        std::swap(order[other], order[sinking]);
        sinking = other;
      }
    }
  }
  return order;
}

Ints broadcast_strides(const Layout& layout, const Shape& sizes) {
  Ints strides(sizes.size(), 0);
  const std::size_t lead = sizes.size() - layout.sizes.size();
  for (std::size_t dim = 0; dim < layout.sizes.size(); ++dim) {
    if (layout.sizes[dim] == sizes[lead + dim]) {
      strides[lead + dim] = layout.strides[dim].value();
    }
  }
  return strides;
}

/// The strides that operands of one shape and one dense layout hand on to their result.
std::optional<Strides> shared_strides(const Shape& sizes, const std::vector<Layout>& operands) {
  const auto all = [&](const auto& predicate) { return std::ranges::all_of(operands, predicate); };
  if (!all([&](const Layout& operand) { return known_equal(operand.sizes, sizes); })) {
    return std::nullopt;
  }
  for (const MemoryFormat format : {MemoryFormat::Contiguous, MemoryFormat::ChannelsLast}) {
    if (all([&](const Layout& operand) { return is_contiguous(operand, format); })) {
      return strides_for(sizes, format);
    }
  }
  const Strides& first = operands.front().strides;
  if (is_non_overlapping_and_dense(operands.front()) &&
      all([&](const Layout& operand) { return known_equal(operand.strides, first); })) {
    return first;
  }
  return std::nullopt;
}

bool resembles(const Layout& layout, MemoryFormat format) {
  const std::optional<Ints> order = inner_to_outer(layout.rank(), format);
  if (!order || !has_concrete_strides(layout) || layout.strides[1] == 0) {
    return false;
  }
  Dim covered = 0;
  for (const std::int64_t dim : *order) {
    // If all but the batch has size 1, nothing tells the formats apart, and contiguous wins.
    const bool ambiguous = dim == 0 && covered == layout.strides[1];
    if (layout.sizes[dim] == 0 || layout.strides[dim] < covered || ambiguous) {
      return false;
    }
    covered = layout.strides[dim] * layout.sizes[dim];
  }
  return true;
}

/// A stretch of neighbouring dimensions whose elements are evenly spaced.
struct Run {
  Dim length;
  Dim stride;
};

/// The longest runs, innermost first.
std::vector<Run> runs_of(const Layout& layout) {
  std::vector<Run> runs;
  for (std::size_t dim = layout.sizes.size(); dim-- > 0;) {
    if (!runs.empty() && (layout.sizes[dim] == 1 ||
                          layout.strides[dim] == runs.back().length * runs.back().stride)) {
      runs.back().length *= layout.sizes[dim];
    } else {
      runs.push_back({layout.sizes[dim], layout.strides[dim]});
    }
  }
  return runs;
}

}  // namespace

std::string to_string(MemoryFormat format) {
  constexpr std::array kNames = {"contiguous_format", "preserve_format", "channels_last",
                                 "channels_last_3d"};
  return kNames[static_cast<std::size_t>(format)];
}

bool Layout::is_concrete() const { return has_concrete_strides(*this) && offset.is_concrete(); }

Dim Layout::extent() const {
  if (!is_concrete()) {
    return Dim::unknown();
  }
  if (numel() == 0) {
    return 0;
  }
  Dim last = offset;
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    last += (sizes[dim] - 1) * strides[dim];
  }
  return last + 1;
}

void check_layout(const Layout& layout) {
  const auto negative = [](Dim dim) { return known(dim < 0); };
  check(layout.rank() <= kMaxRank, "rank {} is above the limit of {}", layout.rank(), kMaxRank);
  check(layout.sizes.size() == layout.strides.size(), "sizes {} and strides {} differ in length",
        layout.sizes, layout.strides);
  check(std::ranges::none_of(layout.sizes, negative), "sizes must not be negative, but are {}",
        layout.sizes);
  check(std::ranges::none_of(layout.strides, negative), "strides must not be negative, but are {}",
        layout.strides);
  check(!negative(layout.offset), "the storage offset must not be negative, but is {}",
        layout.offset);
}

Strides contiguous_strides(const Shape& sizes) {
  return strides_for(sizes, MemoryFormat::Contiguous);
}

Strides strides_in_order(const Shape& sizes, const Ints& order) {
  return packed_strides(sizes, {order.rbegin(), order.rend()}, 1);
}

Strides strides_for(const Shape& sizes, MemoryFormat format) {
  const std::optional<Ints> order = inner_to_outer(std::ssize(sizes), format);
  if (!order) {
    fail("memory format {} does not apply to a new tensor of shape {}", format, sizes);
  }
  return packed_strides(sizes, *order, format == MemoryFormat::Contiguous ? 1 : 0);
}

Strides preserved_strides(const Layout& layout) {
  if (!has_concrete_strides(layout)) {
    return unknown_strides(layout.sizes);
  }
  if (is_non_overlapping_and_dense(layout)) {
    return layout.strides;
  }
  return packed_strides(layout.sizes, order_by_strides(layout.sizes, {to_ints(layout.strides)}), 1);
}

Strides elementwise_strides(const Shape& sizes, const std::vector<Layout>& operands) {
  if (!is_concrete(sizes) || !std::ranges::all_of(operands, has_concrete_strides)) {
    return unknown_strides(sizes);
  }
  if (std::optional<Strides> shared = shared_strides(sizes, operands)) {
    return *std::move(shared);
  }
  std::vector<Ints> operand_strides;
  operand_strides.reserve(operands.size());
  for (const Layout& operand : operands) {
    operand_strides.push_back(broadcast_strides(operand, sizes));
  }
  const Ints order = order_by_strides(sizes, operand_strides);
  const bool row_major = std::ranges::is_sorted(order, std::greater{});
  return packed_strides(sizes, order, row_major ? 1 : 0);
}

std::optional<Strides> reshaped_strides(const Layout& layout, const Shape& sizes) {
  if (!has_concrete_strides(layout) || !is_concrete(sizes)) {
    return unknown_strides(sizes);
  }
  if (layout.numel() == 0 || layout.rank() == 0) {
    return known_equal(layout.sizes, sizes) ? layout.strides : contiguous_strides(sizes);
  }
  // Each run must be cut exactly by the new dimensions that fall in it.
  Strides strides(sizes.size());
  std::size_t unplaced = sizes.size();
  for (const Run& run : runs_of(layout)) {
    Dim covered = 1;
    while (unplaced > 0 && (covered < run.length || sizes[unplaced - 1] == 1)) {
      strides[--unplaced] = covered * run.stride;
      covered *= sizes[unplaced];
    }
    if (covered != run.length) {
      return std::nullopt;
    }
  }
  return unplaced == 0 ? std::optional(strides) : std::nullopt;
}

bool is_contiguous(const Layout& layout, MemoryFormat format) {
  if (!has_concrete_strides(layout)) {
    return false;
  }
  if (format == MemoryFormat::Contiguous && layout.numel() == 0) {
    return true;
  }
  const std::optional<Ints> order = inner_to_outer(layout.rank(), format);
  return order && is_packed(layout, *order);
}

bool is_non_overlapping_and_dense(const Layout& layout) {
  if (!has_concrete_strides(layout)) {
    return false;
  }
  Ints order(layout.sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::int64_t dim) { return layout.strides[dim].value(); });
  return layout.numel() == 0 || is_packed(layout, order);
}

bool is_expanded(const Layout& layout) {
  for (std::size_t dim = 0; dim < layout.sizes.size(); ++dim) {
    if (known(layout.strides[dim] == 0) && known(layout.sizes[dim] > 1)) {
      return !known(layout.numel() == 0);
    }
  }
  return false;
}

MemoryFormat suggested_format(const Layout& layout) {
  for (const MemoryFormat format : {MemoryFormat::ChannelsLast, MemoryFormat::ChannelsLast3d}) {
    if (resembles(layout, format)) {
      return format;
    }
  }
  return MemoryFormat::Contiguous;
}

}  // namespace primref
