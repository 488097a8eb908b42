// Sees through a strided window on a dense buffer, to the coordinates that it visits.
//
// Fusion uses it to compute a node where it is read, and layout changes to redirect its readers.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "primref/core/dim.hpp"

namespace primref {

/// A linear function of some coordinates.
struct Affine {
  Ints strides;
  std::int64_t offset = 0;

  friend bool operator==(const Affine&, const Affine&) = default;
};

/// The dimensions of a dense buffer, outermost first, and what each adds to some other offsets.
class DenseSpace {
 public:
  /// `targets[t][d]` is the stride of target `t` along dimension `d`. Neighbouring dimensions that
  /// all targets walk evenly are merged, since no window can then fall across them.
  DenseSpace(const Ints& sizes, const Ints& strides, const std::vector<Ints>& targets);

  /// An axis of a window that only fits once it is cut into rows of `inner_size`.
  struct Split {
    std::size_t axis;
    std::int64_t inner_size;
  };

  std::optional<Split> needed_split(const Ints& window_sizes, const Affine& window) const;

  /// Each target's offset as a function of the window's coordinates, if it is a linear one and the
  /// window only steps forward.
  std::optional<std::vector<Affine>> through(const Ints& window_sizes, const Affine& window) const;

 private:
  struct Dimension {
    std::int64_t size;
    std::int64_t stride;
    Ints target_strides;

    std::int64_t coordinate(std::int64_t offset) const { return offset / stride % size; }
  };

  std::vector<Dimension> dimensions_;
  std::size_t target_count_;
};

}  // namespace primref
