#include <set>

#include "tests/support/layouts.hpp"

namespace primref::test {
namespace {

using enum MemoryFormat;

Ints strides_of(const Shape& sizes, MemoryFormat format) {
  return to_ints(strides_for(sizes, format));
}

TEST(Layout, NewTensorsPackTheirDimensionsInTheFormatsOrder) {
  EXPECT_EQ(strides_of({2, 3, 4, 5}, Contiguous), (Ints{60, 20, 5, 1}));
  EXPECT_EQ(strides_of({2, 3, 4, 5}, ChannelsLast), (Ints{60, 1, 15, 3}));
  EXPECT_EQ(strides_of({2, 3, 4, 5, 6}, ChannelsLast3d), (Ints{360, 1, 90, 18, 3}));
  EXPECT_EQ(to_ints(strides_in_order({2, 3, 4}, {2, 0, 1})), (Ints{3, 1, 6}));
}

TEST(Layout, ASizeOfZeroCountsAsOneOnlyWhenContiguous) {
  EXPECT_EQ(strides_of({2, 2, 2, 0}, Contiguous), (Ints{4, 2, 1, 1}));
  EXPECT_EQ(strides_of({2, 2, 2, 0}, ChannelsLast), (Ints{0, 1, 0, 2}));
}

TEST(Layout, AFormatNeedsItsRank) {
  EXPECT_TRUE(
      refuses([] { strides_for({2, 3, 4}, ChannelsLast); }, "channels_last does not apply"));
  EXPECT_TRUE(refuses([] { strides_for({2, 3, 4, 5}, ChannelsLast3d); }, "[2, 3, 4, 5]"));
  EXPECT_TRUE(refuses([] { strides_for({2}, Preserve); }, "preserve_format"));
}

TEST(Layout, AnEmptyTensorIsAlwaysContiguousButChannelsLastOnlyWithTheExactStrides) {
  const Shape sizes = {2, 2, 2, 0};
  EXPECT_TRUE(is_contiguous({sizes, {7, 7, 7, 7}}));
  EXPECT_TRUE(is_contiguous({sizes, {0, 1, 0, 2}}));
  EXPECT_TRUE(is_contiguous({sizes, {0, 1, 0, 2}}, ChannelsLast));
  EXPECT_FALSE(is_contiguous({sizes, {4, 2, 1, 1}}, ChannelsLast));
}

TEST(Layout, TheStrideOfASizeOfOneDoesNotCount) {
  EXPECT_TRUE(is_contiguous({{2, 1, 3}, {3, 99, 1}}));
  const Layout one_channel = {{2, 1, 4, 5}, {20, 20, 5, 1}};
  EXPECT_TRUE(is_contiguous(one_channel));
  EXPECT_TRUE(is_contiguous(one_channel, ChannelsLast));
}

TEST(Layout, TheSuggestedFormatAllowsGapsAndPrefersContiguous) {
  EXPECT_EQ(suggested_format({{2, 3, 4, 5}, {120, 1, 30, 6}}), ChannelsLast);
  EXPECT_EQ(suggested_format({{2, 3, 4, 5, 6}, {360, 1, 90, 18, 3}}), ChannelsLast3d);
  EXPECT_EQ(suggested_format({{2, 1, 4, 5}, {20, 1, 5, 1}}), ChannelsLast);
  EXPECT_EQ(suggested_format({{2, 1, 4, 5}, {20, 20, 5, 1}}), Contiguous);
  EXPECT_EQ(suggested_format({{2, 1, 1, 1}, {1, 1, 1, 1}}), Contiguous);
  EXPECT_EQ(suggested_format({{2, 3, 4, 5}, {20, 0, 5, 1}}), Contiguous);
}

TEST(Layout, ACopyKeepsDenseStridesAndClosesGaps) {
  EXPECT_EQ(to_ints(preserved_strides({{2, 1, 3}, {1, 77, 2}})), (Ints{1, 77, 2}));
  EXPECT_EQ(to_ints(preserved_strides({{2, 3}, {2, 10}})), (Ints{1, 2}));
  EXPECT_EQ(to_ints(preserved_strides({{2, 3}, {0, 1}})), (Ints{3, 1}));
}

TEST(Layout, TheFirstOperandWithAnOpinionOrdersAnElementwiseResult) {
  const Layout rows = {{2, 3}, {3, 1}};
  const Layout columns = {{2, 3}, {1, 2}};
  const Layout vector = {{3}, {1}};
  EXPECT_EQ(to_ints(elementwise_strides({2, 3}, {rows, columns})), (Ints{3, 1}));
  EXPECT_EQ(to_ints(elementwise_strides({2, 3}, {columns, rows})), (Ints{1, 2}));
  EXPECT_EQ(to_ints(elementwise_strides({2, 3}, {vector, columns})), (Ints{1, 2}));
}

TEST(Layout, OnlyAStrideOfZeroOverSeveralElementsIsExpanded) {
  EXPECT_TRUE(is_expanded({{2, 3}, {0, 1}}));
  EXPECT_FALSE(is_expanded({{1, 3}, {0, 1}}));
  EXPECT_FALSE(is_expanded({{2, 0}, {0, 1}}));
}

TEST(Layout, SymbolicSizesGiveUnknownStrides) {
  const Shape sizes = {Dim::symbol("n"), 3};
  const Strides strides = contiguous_strides(sizes);
  EXPECT_TRUE(strides[0].is_unknown());
  EXPECT_FALSE(is_contiguous({sizes, strides}));
}

TEST(Layout, BadLayoutsAreNamed) {
  EXPECT_TRUE(refuses([] { check_layout({{2, -1}, {1, 1}}); }, "sizes must not be negative"));
  EXPECT_TRUE(refuses([] { check_layout({{2}, {-1}}); }, "strides must not be negative"));
  EXPECT_TRUE(refuses([] { check_layout({{2}, {1}, -1}); }, "offset must not be negative"));
  EXPECT_TRUE(refuses([] { check_layout({{2}, {1, 1}}); }, "differ in length"));
  EXPECT_TRUE(refuses([] { check_layout({Shape(65, 1), Strides(65, 1)}); }, "limit of 64"));
}

TEST(Layout, DensityAndExtentAgreeWithTheElementsPlaces) {
  std::mt19937 random = seeded(1);
  for (int round = 0; round < 500; ++round) {
    const Layout layout = random_layout(random);
    Ints places;
    for (const Scalar& place : places_of(layout).values()) {
      places.push_back(place.to_int());
    }
    const auto [first, last] = std::ranges::minmax(places);
    const bool dense = last - first + 1 == std::ssize(places);
    EXPECT_EQ(layout.extent().value(), last + 1);
    EXPECT_EQ(is_non_overlapping_and_dense(layout), dense);
    EXPECT_EQ(is_contiguous(layout), dense && std::ranges::is_sorted(places));
    EXPECT_TRUE(is_non_overlapping_and_dense({layout.sizes, preserved_strides(layout)}));
  }
}

TEST(Layout, ReshapedStridesExistExactlyWhereSomeStridesShowTheSameElements) {
  std::mt19937 random = seeded(2);
  std::set<bool> outcomes;
  for (int round = 0; round < 500; ++round) {
    const Layout layout = random_layout(random);
    const std::vector<Scalar> places = places_of(layout).values();
    Shape sizes = layout.sizes;
    std::ranges::shuffle(sizes, random);

    // The only strides that can work are the distances from the first element to its neighbours.
    bool viewable = true;
    const Ints steps = to_ints(contiguous_strides(sizes));
    for (std::int64_t i = 0; i < std::ssize(places); ++i) {
      Dim place = layout.offset;
      for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
        place += i / steps[dim] % sizes[dim] *
                 (places[steps[dim] % places.size()].to_dim() - layout.offset);
      }
      viewable = viewable && place == places[i].to_dim();
    }
    const std::optional<Strides> strides = reshaped_strides(layout, sizes);
    ASSERT_EQ(strides.has_value(), viewable)
        << format_message("{} {} as {}", {layout.sizes, layout.strides, sizes});
    EXPECT_TRUE(!strides || holds(places_of({sizes, *strides, layout.offset}), places));
    outcomes.insert(viewable);
  }
  EXPECT_EQ(outcomes.size(), 2);
}

}  // namespace
}  // namespace primref::test
