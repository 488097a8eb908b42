// Where a tensor's elements lie in its storage, and eager's rules for choosing that.
//
// Strides are integers or unknown. A rule that meets a symbolic size gives unknown strides, and a
// predicate is then false.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "primref/core/dim.hpp"

#pragma GCC visibility push(default)
namespace primref {

inline constexpr std::int64_t kMaxRank = 64;

/// Numbered as in PyTorch's schemas.
enum class MemoryFormat : std::uint8_t { Contiguous, Preserve, ChannelsLast, ChannelsLast3d };

std::string to_string(MemoryFormat format);

/// Element `i` lies at `offset + sum(i[d] * strides[d])`, counted in elements.
struct Layout {
  Shape sizes;
  Strides strides;
  Dim offset = 0;

  std::int64_t rank() const { return static_cast<std::int64_t>(sizes.size()); }
  Dim numel() const { return product(sizes); }
  bool is_concrete() const;
  /// The number of elements that a storage needs to hold this layout.
  Dim extent() const;
};

/// Refuses negative sizes, strides or offset, and a rank above `kMaxRank`.
void check_layout(const Layout& layout);

/// Row-major. A size of 0 counts as 1.
Strides contiguous_strides(const Shape& sizes);
/// Dense, with dimension `order[0]` outermost. A size of 0 counts as 1.
Strides strides_in_order(const Shape& sizes, const Ints& order);
/// The strides of a new tensor in any format but `Preserve`.
Strides strides_for(const Shape& sizes, MemoryFormat format);
/// The strides of a copy: the same if `layout` is dense, or else dense in the same order.
Strides preserved_strides(const Layout& layout);
/// The strides of an elementwise result of shape `sizes`. Earlier operands take precedence.
Strides elementwise_strides(const Shape& sizes, const std::vector<Layout>& operands);
/// The strides that show `layout`'s elements in shape `sizes` without a copy, if there are any.
std::optional<Strides> reshaped_strides(const Layout& layout, const Shape& sizes);

/// An empty tensor is always contiguous, but channels-last only with the exact strides.
bool is_contiguous(const Layout& layout, MemoryFormat format = MemoryFormat::Contiguous);
/// Whether some permutation of the dimensions is contiguous.
bool is_non_overlapping_and_dense(const Layout& layout);
/// Whether a stride of 0 shows one element several times.
bool is_expanded(const Layout& layout);
/// The format that the strides resemble, gaps allowed. Convolution and pooling keep it.
MemoryFormat suggested_format(const Layout& layout);

}  // namespace primref
#pragma GCC visibility pop
