// The formulas over sizes in exported programs have Python's values.

#include "decomp/pt2/formula.hpp"

#include "tests/support/expectations.hpp"

namespace primref::test {
namespace {

std::string value_of(const std::string& formula) {
  const auto value = pt2::evaluate_formula(formula, [](const std::string& name) {
    return name == "s0" || name == "L.x.0.size.1" ? std::optional<Scalar>(7) : std::nullopt;
  });
  return value ? to_string(*value) : "none";
}

TEST(Formula, FollowsPython) {
  EXPECT_EQ(value_of("1 + 2*s0 - 4 - 3"), "8");
  EXPECT_EQ(value_of("-s0 // 2"), "-4");
  EXPECT_EQ(value_of("-s0 % 3"), "2");
  EXPECT_EQ(value_of("s0 % -2.5"), "-0.5");
  EXPECT_EQ(value_of("-2**3**2"), "-512");
  EXPECT_EQ(value_of("1 << s0 - 5"), "4");
  EXPECT_EQ(value_of("math.ceil(s0 / 2) + round(2.5) + max(1, s0, 3)"), "13");
  EXPECT_EQ(value_of("2 <= s0 <= 6"), to_string(false));
  EXPECT_EQ(value_of("not L['x'][0].size()[1] == 7 or s0 > 1 and s0 != 2"), to_string(true));
}

TEST(Formula, ReadsSymPy) {
  const std::string s0 = "Symbol('s0', positive=True, integer=True)";
  EXPECT_EQ(value_of("Add(Integer(-1), FloorDiv(" + s0 + ", Integer(2)), Pow(" + s0 + ", 2))"),
            "51");
}

TEST(Formula, HasNoValueWhereItIsNotUnderstood) {
  for (const char* text : {"", "s1", "1 +", "1 2", "open(1)", "1 // 0", "9**99", "Max()"}) {
    EXPECT_EQ(value_of(text), "none") << text;
  }
  EXPECT_EQ(value_of(std::string(100000, '(')), "none");
}

}  // namespace
}  // namespace primref::test
