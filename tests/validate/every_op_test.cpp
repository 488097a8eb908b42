#include <gtest/gtest.h>

#include <algorithm>

#include "primref/validate/check.hpp"

namespace primref::validate {
namespace {

class EveryOp : public testing::TestWithParam<const char*> {};

// A few cases in each dtype find a missing or wrong input rule, and gross faults of a backend.
// `primref check` does the same in depth.
TEST_P(EveryOp, MatchesItsReference) {
  const Report report = check_ops(select_ops({}), backend({.backend = GetParam()}),
                                  {.cases = 1, .shrink = false, .jobs = 0});
  EXPECT_TRUE(std::ranges::none_of(report.results, &Result::has_new_failure)) << to_string(report);
  EXPECT_GT(report.checked(), 0);
}

INSTANTIATE_TEST_SUITE_P(, EveryOp, testing::Values("interpreter", "onednn"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace primref::validate
