// Generates the arguments of any op from its input rule.
#pragma once

#include <cstdint>

#include "primref/core/operator.hpp"
#include "validate/cases/choices.hpp"

namespace primref::validate {

struct Case {
  const Operator* op = nullptr;
  DType dtype = DType::Float32;
  Choices choices;
  /// One for each argument of the schema.
  Values arguments;
  /// False for an in-place form whose result does not fit its first argument, as with `exp_` on
  /// integers. Such a call must be refused.
  bool is_valid = true;
};

/// The op whose input rule and dtypes serve for `op`: itself, or the one that it is derived from.
const Operator& rule_owner(const Operator& op);

/// Case number `index`. The numbers take the kinds of sizes, values and layouts in turn, so a run
/// of consecutive ones covers them evenly. Raises an error if the input rule is missing or fails.
Case generate_case(const Operator& op, DType dtype, std::uint64_t seed, std::int64_t index);

/// The case that `choices` stand for. Throws `TooLarge` if they ask for too much.
Case replay_case(const Operator& op, DType dtype, const Choices& choices);

/// Such as "self=float32[2, 3] strides [1, 2] offset 4, dim=-1".
std::string describe_arguments(const Operator& op, Arguments arguments);

/// New tensors on new storages, with the same contents, layouts and aliasing.
Values deep_copy(Arguments arguments);

}  // namespace primref::validate
