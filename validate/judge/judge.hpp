// Judges what a call did against what it must do.
#pragma once

#include "validate/bounds/reference.hpp"
#include "validate/judge/verdict.hpp"

namespace primref::validate {

/// A finished call.
struct Observed {
  /// The arguments as the call left them.
  Values arguments;
  Value result;
};

/// `before` has the arguments' contents before the call. The verdict names the first fault.
Verdict judge(const Operator& op, Arguments before, const Observed& observed,
              const Reference& reference, const Claims& claims);

/// Both runs have passed `judge`.
void judge_repetition(const Operator& op, const Observed& first, const Observed& second,
                      const Reference& reference, Verdict& verdict);

}  // namespace primref::validate
