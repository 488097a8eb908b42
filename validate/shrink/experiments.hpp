// Tries variants of a failing case, to shrink it and to learn what the failure depends on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "validate/trial.hpp"

namespace primref::validate {

struct FailingCase {
  Case drawn;
  Verdict verdict;
};

/// The case for `choices`, if it fails in the way that `like` does when judged under `claims`.
std::optional<FailingCase> fails_alike(const Trials& trials, const FailingCase& like,
                                       const Choices& choices, const Claims& claims);

/// Like `fails_alike`, but it also tries other values of the same styles, since those that showed
/// the fault in one shape or style may happen to hide it in another.
std::optional<FailingCase> fails_with_some_values(const Trials& trials, const FailingCase& like,
                                                  Choices choices, int attempts);

/// The simplest case that a limited search finds with the same kind of fault.
FailingCase shrink(const Trials& trials, FailingCase failing);

/// Phrases such as "only with a storage offset in self", each backed by cases that pass without it.
std::vector<std::string> conditions_of(const Trials& trials, const FailingCase& shrunk);

}  // namespace primref::validate
