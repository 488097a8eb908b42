// Judges the elements of one output against their bounds.
#pragma once

#include "validate/bounds/reference.hpp"
#include "validate/judge/verdict.hpp"

namespace primref::validate {

/// `got` has the dtype and shape of `expected`, which is part of `reference`.
void judge_elements(const std::string& name, const Tensor& got, const Bounded& expected,
                    const Reference& reference, Verdict& verdict);

/// Fails if two runs differ in an element that has a bound.
void judge_repetition(const std::string& name, const Tensor& first, const Tensor& second,
                      const Bounded& expected, Verdict& verdict);

}  // namespace primref::validate
