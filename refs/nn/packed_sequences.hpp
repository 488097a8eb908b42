// A packed sequence holds the rows of each step one after another, without those of the samples
// that have ended. Its `batch_sizes` counts the rows of each step.
#pragma once

#include "primref/core/draw.hpp"
#include "primref/core/tensor.hpp"

namespace primref::refs {

/// Reads a vector of positive counts, none of which is above the one before it.
Ints read_descending(std::string_view name, const Tensor& counts);
/// Reads `batch_sizes`, which must add up to the rows of `data`.
Ints read_batch_sizes(const Tensor& batch_sizes, const Tensor& data);

struct DrawnCounts {
  Tensor counts;
  std::int64_t first;
  std::int64_t total;
};

/// A few counts for `read_descending`.
DrawnCounts draw_descending(Draw& draw);

}  // namespace primref::refs
