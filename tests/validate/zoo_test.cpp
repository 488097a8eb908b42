// Every faulty kernel must be caught, for the right reason, and no right one may be.
//
// This takes one seed. `PRIMREF_ZOO_SEEDS=20 build/tests/validator_tests` takes twenty.

#include "tests/validate/zoo/zoo.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

namespace primref::validate::zoo {

void PrintTo(const Specimen& specimen, std::ostream* out) { *out << specimen.name; }

namespace {

class Zoo : public testing::TestWithParam<Specimen> {};

TEST_P(Zoo, IsJudgedRightly) {
  const Specimen& specimen = GetParam();
  const char* seeds = std::getenv("PRIMREF_ZOO_SEEDS");
  for (std::uint64_t seed = 0; seed < (seeds != nullptr ? std::stoul(seeds) : 1); ++seed) {
    // Shrinking comes after the verdict, so leaving it out changes only the time.
    const Report report = check_op(specimen.op, specimen.candidate(),
                                   {.dtypes = {specimen.dtype}, .seed = seed, .shrink = false});
    ASSERT_EQ(report.results.size(), 1);
    const std::vector<Failure>& failures = report.results.front().failures;
    EXPECT_TRUE(specimen.fault ? std::ranges::count(failures, *specimen.fault, &Failure::fault) == 1
                               : report.ok())
        << "seed " << seed << ": " << to_string(report);
  }
}

INSTANTIATE_TEST_SUITE_P(, Zoo, testing::ValuesIn(all_specimens()),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace primref::validate::zoo
