// What a call must do, according to its op's ref.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>

#include "decomp/prim_graph.hpp"
#include "primref/validate/candidate.hpp"
#include "validate/bounds/bounded.hpp"

#pragma GCC visibility push(default)
namespace primref::validate {

struct Reference {
  /// The arguments as the call leaves them, and its result. They tell layouts and aliasing only.
  Values arguments;
  Value result;
  /// The contents of each tensor in the result.
  std::vector<Bounded> results;
  /// For each tensor among the arguments, its contents if the call may write to it.
  std::vector<std::optional<Bounded>> written;
  /// For each of those tensors, whether the call puts it on another storage, as `set_` does.
  std::vector<bool> has_new_storage;

  /// Whether a size, a number or a refusal depends on how something is rounded.
  bool is_ambiguous = false;
  /// Whether the ref rounds at most once. Longer formulas have honest variants that differ in the
  /// sign of a zero, and in whether an infinity turns into NaN.
  bool is_single_step = true;
  /// Whether a result may be the root of a sum of squares, which overflows long before it does.
  bool sums_squares = false;
  /// Whether an input is so large that another order of the same steps may overflow.
  bool may_overflow_anywhere = false;
  /// Whether it only adds and multiplies integers, so that a certain value is right in any order.
  bool is_integer_arithmetic = false;
};

inline constexpr std::int64_t kAnyWork = std::numeric_limits<std::int64_t>::max();

/// Thrown when a case would take more memory or time than a test should.
struct TooLarge {};

/// Throws `TooLarge` if `graph` takes more than `max_work` elementary operations, and else gives
/// what is left of those.
std::int64_t spend_work(const PrimGraph& graph, std::int64_t max_work);

/// Leaves `arguments` as they are, and raises the ref's error if the call is invalid. Ops are
/// looked up in the current context.
Reference compute_reference(const Operator& op, Arguments arguments, const Claims& claims,
                            std::int64_t max_work = kAnyWork);

/// New tensors on new storages, with the same contents, layouts and aliasing.
Values deep_copy(Arguments arguments, const Allocator& allocator = allocate);

}  // namespace primref::validate
#pragma GCC visibility pop
