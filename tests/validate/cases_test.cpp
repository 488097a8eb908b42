#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "primref/validate/check.hpp"
#include "validate/bounds/reference.hpp"
#include "validate/cases/schedule.hpp"

namespace primref::validate {
namespace {

Case generated(std::string_view name, std::uint64_t seed, std::int64_t index,
               const Claims& claims = {}) {
  const Scheduled next = schedule(find_op(name), DType::Float32, claims, seed, index);
  return draw_case(find_op(name), DType::Float32, next.choices, next.theme);
}

std::string contents(const Case& drawn) { return to_case_file(*drawn.op, drawn.arguments); }

TEST(Cases, FollowFromTheSeedAndReplayFromTheirChoices) {
  for (std::int64_t index = 0; index < 40; ++index) {
    const Case drawn = generated("add.out", 1, index);
    EXPECT_EQ(contents(drawn), contents(generated("add.out", 1, index)));
    EXPECT_EQ(contents(drawn), contents(draw_case(*drawn.op, drawn.dtype, drawn.choices)));
  }
  EXPECT_NE(contents(generated("mm", 1, 0)), contents(generated("mm", 2, 0)));
}

std::set<std::string> features_of(const Claims& claims) {
  std::set<std::string> seen;
  const auto note = [&](bool holds, const char* feature) {
    if (holds) {
      seen.insert(feature);
    }
  };
  for (std::int64_t index = 0; index < 300; ++index) {
    const Case drawn = generated("neg", 0, index, claims);
    if (!is_claimed(drawn, claims)) {
      continue;
    }
    const Tensor x = drawn.arguments[0].tensor();
    const bool dense = is_non_overlapping_and_dense(x.layout());
    note(x.rank() == 0, "0-d");
    note(x.numel() == 0, "empty");
    note(x.numel() > 2000, "long");
    note(x.offset() > 0, "offset");
    note(dense && !x.is_contiguous(), "permuted");
    note(!x.is_contiguous() && x.is_contiguous(MemoryFormat::ChannelsLast), "channels-last");
    note(x.numel() > 0 && !dense, is_expanded(x.layout()) ? "expanded" : "sliced");
    for (const Scalar& element : x.numel() < 100 ? x.values() : std::vector<Scalar>{}) {
      const auto value = static_cast<float>(element.to_double());
      note(std::isnan(value), "nan");
      note(std::isinf(value), "infinity");
      note(value == 0 && std::signbit(value), "-0");
      note(std::fpclassify(value) == FP_SUBNORMAL, "subnormal");
    }
  }
  return seen;
}

TEST(Cases, CoverSizesLayoutsAndSpecialValues) {
  EXPECT_EQ(features_of({}),
            (std::set<std::string>{"0-d", "empty", "long", "offset", "permuted", "channels-last",
                                   "expanded", "sliced", "nan", "infinity", "-0", "subnormal"}));
}

TEST(Cases, LeaveOutWhatIsNotClaimed) {
  EXPECT_EQ(features_of({.strided_layouts = false,
                         .storage_offsets = false,
                         .empty_tensors = false,
                         .special_values = false}),
            (std::set<std::string>{"0-d", "long"}));
}

TEST(Draw, KeepsToTheDomainInEveryStyle) {
  for (const DType dtype : {DType::Int8, DType::Int64, DType::Float16, DType::Float64}) {
    for (int style = 0; style <= static_cast<int>(ValueStyle::ManySpecial); ++style) {
      RecordedDraw draw(dtype, {},
                        Theme{.seed = 3,
                              .values = static_cast<ValueStyle>(style),
                              .layouts = {LayoutStyle::Expanded, LayoutStyle::Sliced}});
      const auto numbers = [&](const Domain& domain) {
        std::vector<double> values;
        std::ranges::transform(draw.tensor({40}, domain).values(), std::back_inserter(values),
                               &Scalar::to_double);
        return values;
      };
      EXPECT_TRUE(std::ranges::all_of(numbers({.lowest = -1, .highest = 3, .nonzero = true}),
                                      [](double x) { return x >= -1 && x <= 3 && x != 0; }));
      EXPECT_TRUE(std::ranges::all_of(numbers(kFinite), [](double x) { return std::isfinite(x); }));
      const std::vector<double> rising = numbers({.distinct = true, .sorted = true});
      EXPECT_EQ(std::ranges::adjacent_find(rising, std::not_fn(std::less{})), rising.end());
    }
  }
}

TEST(Draw, RefusesToGrowWithoutBound) {
  RecordedDraw draw(DType::Float32, {});
  EXPECT_THROW(draw.tensor({4096, 4096}), TooLarge);
}

}  // namespace
}  // namespace primref::validate
