// Gives each value of some vector code a register.
#pragma once

#include <algorithm>
#include <vector>

#include "executor/fusion/jit/vector_code.hpp"

namespace primref::fusion::jit {

/// Vectors and masks are numbered apart, from 0. AVX2 keeps masks in vectors.
struct Allocation {
  /// For each step that computes a value in the loop.
  std::vector<int> number;
  int vectors = 0;
  int masks = 0;

  Allocation(const std::vector<VectorStep>& steps, Isa isa) : number(steps.size(), -1) {
    std::vector<std::size_t> last_use(steps.size(), 0);
    for (std::size_t i = 0; i < steps.size(); ++i) {
      for (const Slot operand : steps[i].operands) {
        last_use[operand == kNoSlot ? i : operand] = i;
      }
    }
    // For each register, the step after which it is free.
    std::vector<std::size_t> busy_vectors;
    std::vector<std::size_t> busy_masks;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (steps[i].is_invariant() || !steps[i].has_result()) {
        continue;
      }
      std::vector<std::size_t>& busy =
          steps[i].gives_mask() && isa == Isa::Avx512 ? busy_masks : busy_vectors;
      number[i] = static_cast<int>(
          std::ranges::find_if(busy, [&](std::size_t until) { return until <= i; }) - busy.begin());
      busy.resize(std::max<std::size_t>(busy.size(), number[i] + 1));
      busy[number[i]] = std::max(last_use[i], i);
    }
    vectors = static_cast<int>(busy_vectors.size());
    masks = static_cast<int>(busy_masks.size());
  }
};

}  // namespace primref::fusion::jit
