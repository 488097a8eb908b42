// Compares a backend with the interpreter on generated cases.
#pragma once

#include <string>

#include "primref/executor/runtime.hpp"
#include "validate/cases/case.hpp"

namespace primref::validate {

/// What is wrong with the first of `cases` cases in each dtype that fails, or else nothing.
std::string compare_with_interpreter(Runtime& runtime, const Operator& op, std::uint64_t seed,
                                     std::int64_t cases);

}  // namespace primref::validate
