// A short, seeded run of each fuzz target, with changes that need no coverage to guide them.
// --gtest_random_seed chooses other changes.

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "tests/fuzz/targets.hpp"

namespace primref::fuzz {
namespace {

constexpr int kRounds = 5000;

std::string mutated(std::string input, std::mt19937& engine) {
  constexpr std::array kPieces = {"0", "-1", "9223372036854775807", "1e999", "(", "[", "\"", "%"};
  const std::size_t at = engine() % (input.size() + 1);
  switch (engine() % 4) {
    case 0:
      return input.erase(at, 1 + engine() % 8);
    case 1:
      return input.insert(at, input.substr(engine() % (input.size() + 1), engine() % 16));
    case 2:
      return input.replace(at, 1, kPieces[engine() % kPieces.size()]);
    default:
      return input.replace(at, 1, 1, static_cast<char>(engine()));
  }
}

using Fuzz = testing::TestWithParam<Target>;

TEST_P(Fuzz, EachInputIsTakenOrRefused) {
  const std::vector<std::string> seeds = GetParam().seeds();
  std::mt19937 engine(GTEST_FLAG_GET(random_seed));
  int accepted = 0;
  for (int round = 0; round < kRounds; ++round) {
    std::string input = seeds[engine() % seeds.size()];
    for (auto changes = 1 + engine() % 4; changes > 0; --changes) {
      input = mutated(input, engine);
    }
    ASSERT_NO_THROW(accepted += accepts(GetParam(), input) ? 1 : 0)
        << testing::PrintToString(input);
  }
  EXPECT_GT(accepted, 0);
  EXPECT_TRUE(accepted < kRounds || GetParam().name == "formula");  // That has no errors.
}

INSTANTIATE_TEST_SUITE_P(, Fuzz, testing::ValuesIn(targets()),
                         [](const auto& test) { return std::string(test.param.name); });

}  // namespace
}  // namespace primref::fuzz
