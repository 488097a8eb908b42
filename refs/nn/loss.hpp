// The `reduction` argument that all losses have.
#pragma once

#include <cstdint>

#include "primref/core/draw.hpp"

namespace primref::refs {

inline constexpr std::int64_t kNoReduction = 0;
inline constexpr std::int64_t kMean = 1;
inline constexpr std::int64_t kSum = 2;

inline void check_reduction(std::int64_t reduction) {
  check(reduction >= kNoReduction && reduction <= kSum,
        "reduction must be 0 (none), 1 (mean) or 2 (sum), but is {}", reduction);
}

inline std::int64_t draw_reduction(Draw& draw) { return draw.integer(kNoReduction, kSum); }

}  // namespace primref::refs
