// Random programs of views, broadcasts, casts, reductions, indexing and mutation, whose results are
// exact, so that two backends must agree on every bit.
#pragma once

#include <cstdint>

#include "primref/core/value.hpp"

namespace primref::test {

/// Fresh tensors in various layouts and dtypes, with special values. The same for the same seed.
Values random_inputs(std::uint64_t seed);

/// Calls ops on `inputs` in the current context, and returns some of the results.
Value random_program(std::uint64_t seed, Arguments inputs);

}  // namespace primref::test
