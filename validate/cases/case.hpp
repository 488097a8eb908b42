// Turns choices into the arguments of any op, through its input rule.
#pragma once

#include <cstdint>
#include <optional>

#include "primref/core/operator.hpp"
#include "validate/cases/recorded_draw.hpp"

#pragma GCC visibility push(default)
namespace primref::validate {

/// The most elementary operations that the reference of a generated case may take.
inline constexpr std::int64_t kMaxCaseWork = 1 << 19;

struct Case {
  const Operator* op = nullptr;
  DType dtype = DType::Float32;
  Choices choices;
  /// The tensor that each of `choices.tensors` gave.
  Tensors drawn;
  /// One for each argument of the schema.
  Values arguments;
  /// False for a call that was spoiled on purpose, and for an in-place form whose result does not
  /// fit its first argument, as with `exp_` on integers.
  bool must_be_valid = true;
};

/// The op whose input rule and dtypes serve for `op`: itself, or the one that it is derived from.
const Operator& rule_owner(const Operator& op);

/// The case that `choices` stand for, with any further choices made by `theme`. Throws `TooLarge`
/// if they ask for too much, and raises an error if the input rule is missing or fails.
Case draw_case(const Operator& op, DType dtype, const Choices& choices,
               const std::optional<Theme>& theme = std::nullopt);

/// Such as "self=float32[2, 3] strides [1, 2] offset 4, dim=-1".
std::string describe_arguments(const Operator& op, Arguments arguments);

/// A name for each of `tensors_in(arguments)`, such as "self" or "tensors[1]".
std::vector<std::string> tensor_names(const Operator& op, Arguments arguments);

}  // namespace primref::validate
#pragma GCC visibility pop
