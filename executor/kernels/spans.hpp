// Which elements of a convolution's input meet which of a second image, its partner.
//
// For each tap of the kernel, the partner is the result. With a long kernel the roles are swapped:
// for each element of the result, the partner is the kernel. A partner's image is row-major.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "decomp/prim_graph.hpp"

namespace primref::kernels {

/// The positions along one spatial dimension, as offsets in elements.
struct Span {
  std::int64_t count = 1;
  std::int64_t source = 0;
  std::int64_t source_step = 0;
  std::int64_t partner = 0;
  std::int64_t partner_step = 1;

  /// The positions whose partner is in [`first`, `last`).
  Span within(std::int64_t first, std::int64_t last) const;
};

/// Planes, rows and columns.
using Box = std::array<Span, 3>;

/// Calls `visit(source, partner)` with the offsets at which each row starts.
template <class Visit>
[[gnu::always_inline]] inline void for_each_row(const Box& box, const Visit& visit) {
  const auto [planes, rows, columns] = box;
  for (std::int64_t plane = 0; columns.count > 0 && plane < planes.count; ++plane) {
    for (std::int64_t row = 0; row < rows.count; ++row) {
      visit(planes.source + plane * planes.source_step + rows.source + row * rows.source_step +
                columns.source,
            planes.partner + plane * planes.partner_step + rows.partner + row * rows.partner_step +
                columns.partner);
    }
  }
}

/// The elements of one image, in a tensor of these sizes.
std::int64_t area_of(const Ints& sizes);
/// Whether the kernel has more elements than an image of the result.
bool has_long_kernel(const Node& convolution);

/// The partner is cut into slabs along its first dimension, which stay in the cache for all taps.
class Spans {
 public:
  explicit Spans(const Node& convolution);

  std::int64_t slab_count() const { return (area_ + slab_size_ - 1) / slab_size_; }
  std::int64_t slab_start(std::int64_t slab) const { return std::min(slab * slab_size_, area_); }

  /// Visits the taps, or the results, in row-major order. Padding is left out of a box.
  template <class Visit>
  void for_each_box(std::int64_t slab, const Visit& visit) const {
    for (const Span& planes : spans_[0]) {
      for (const Span& rows : spans_[1]) {
        for (const Span& columns : spans_[2]) {
          Box box = {planes, rows, columns};
          box[first_dim_] = box[first_dim_].within(slab_start(slab), slab_start(slab + 1));
          visit(box);
        }
      }
    }
  }

 private:
  /// Those before `first_dim_` stand for dimensions that the convolution lacks.
  std::array<std::vector<Span>, 3> spans_;
  std::size_t first_dim_;
  std::int64_t area_;
  std::int64_t slab_size_;
};

}  // namespace primref::kernels
