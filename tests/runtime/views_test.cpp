#include "runtime/views.h"

#include <gtest/gtest.h>

#include <array>
#include <limits>
#include <stdexcept>

#include "runtime/errors.h"

namespace pyker::runtime {
namespace {

using Kind = Subscript::Kind;

constexpr std::int64_t kHighest = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kLowest = std::numeric_limits<std::int64_t>::min();
constexpr Subscript kEllipsis{Kind::Ellipsis};
constexpr Subscript kNewAxis{Kind::NewAxis};

Subscript at(std::int64_t place) { return {Kind::Integer, place}; }
Subscript slice(std::int64_t start, std::int64_t stop, std::int64_t step) {
  return {Kind::Slice, start, stop, step};
}

/// Its elements are bytes, so strides count elements.
Layout bytes(Shape shape, Shape strides, std::int64_t offset = 0) {
  return {DType::UInt8, offset, std::move(shape), std::move(strides)};
}

std::string text(const std::optional<Layout>& layout) {
  if (!layout) return "copy";
  return to_string(layout->shape) + " by " + to_string(layout->strides) + " from " +
         std::to_string(layout->offset);
}

std::string indexed(const Layout& layout, const std::vector<Subscript>& key) {
  return text(index(layout, key));
}

TEST(Index, TakesIntegersEllipsesAndNewAxes) {
  const Layout block = bytes({2, 3, 4}, {12, 4, 1});
  EXPECT_EQ(indexed(block, {at(-1)}), "(3, 4) by (4, 1) from 12");
  EXPECT_EQ(indexed(block, {kNewAxis, kEllipsis, at(2)}), "(1, 2, 3) by (0, 12, 4) from 2");
  EXPECT_EQ(indexed(block, {at(1), at(2), kEllipsis, at(3)}), "() by () from 23");
}

TEST(Index, ClampsSlicesAsPythonDoes) {
  const Layout line = bytes({10}, {2}, 1);
  EXPECT_EQ(indexed(line, {slice(-3, 99, 2)}), "(2,) by (4,) from 15");
  EXPECT_EQ(indexed(line, {slice(kHighest, kLowest, -3)}), "(4,) by (-6,) from 19");
  EXPECT_EQ(indexed(line, {slice(-99, kLowest, -1)}), "(0,) by (2,) from 1");
  EXPECT_EQ(indexed(line, {slice(7, 3, 1)}), "(0,) by (2,) from 1");
  EXPECT_EQ(indexed(line, {slice(4, kHighest, kHighest)}), "(1,) by (2,) from 9");
}

TEST(Index, ReachesBeyond32Bits) {
  EXPECT_EQ(indexed(bytes({5, 1LL << 31}, {1LL << 31, 1}), {at(4), at(-1)}), "() by () from 10737418239");
}

TEST(Index, RefusesWhatNumPyRefuses) {
  const Layout line = bytes({3}, {1});
  EXPECT_THROW(indexed(line, {at(3)}), std::out_of_range);
  EXPECT_THROW(indexed(line, {at(-4)}), std::out_of_range);
  EXPECT_THROW(indexed(line, {at(0), at(0)}), std::out_of_range);
  EXPECT_THROW(indexed(line, {kEllipsis, kEllipsis}), std::out_of_range);
  EXPECT_NO_THROW(indexed(line, std::vector(kMaxRank - 1, kNewAxis)));
  EXPECT_THROW(indexed(line, std::vector(kMaxRank, kNewAxis)), std::out_of_range);
}

TEST(Reshape, IsAViewIfEachRunIsCutIntoWholeAxes) {
  const Layout gapped = bytes({4, 6}, {10, 1}, 3);
  EXPECT_EQ(text(reshape(gapped, {2, 2, 3, 2})), "(2, 2, 3, 2) by (20, 10, 2, 1) from 3");
  EXPECT_EQ(text(reshape(gapped, {24})), "copy");
  EXPECT_EQ(text(reshape(gapped, {6, 4})), "copy");
  EXPECT_EQ(text(reshape(bytes({2, 1, 3}, {-3, 77, -1}, 5), {3, 2})), "(3, 2) by (-2, -1) from 5");
  EXPECT_EQ(text(reshape(bytes({2, 3}, {0, 0}), {6})), "(6,) by (0,) from 0");
  EXPECT_EQ(text(reshape(bytes({2, 3}, {1, 2}), {6})), "copy");
  EXPECT_NE(text(reshape(bytes({0, 3}, {1, 2}), {5, 0})), "copy");
}

TEST(Broadcast, WidensAxesOfLengthOne) {
  Shape shape{3, 1};
  EXPECT_TRUE(broadcast_shape(shape, {2, 1, 0}));
  EXPECT_EQ(shape, (Shape{2, 3, 0}));
  EXPECT_FALSE(broadcast_shape(shape, {2}));
  EXPECT_EQ(text(broadcast(bytes({3, 1}, {1, 1}), {2, 3, 4})), "(2, 3, 4) by (0, 1, 0) from 0");
}

TEST(MemoryOrder, FollowsLayoutsThatAgree) {
  const Layout by_rows = bytes({2, 3}, {3, 1});
  const Layout by_columns = bytes({2, 3}, {1, -2}, 4);
  const Layout one_row = bytes({2, 3}, {0, 1});
  EXPECT_EQ(memory_order(std::array{&by_columns, &one_row}, 2), (Axes{1, 0}));
  EXPECT_EQ(memory_order(std::array{&by_columns, &by_rows}, 2), (Axes{0, 1}));
  EXPECT_EQ(memory_order({}, 3), (Axes{0, 1, 2}));
}

TEST(DenseLayout, HasItsAxesInTheOrderGiven) {
  EXPECT_EQ(text(dense_layout(DType::Float32, {2, 3, 4}, {2, 0, 1})), "(2, 3, 4) by (12, 4, 24) from 0");
  EXPECT_THROW(dense_layout(DType::Float32, {1LL << 40, 1LL << 40}, {0, 1}), OutOfMemory);
}

TEST(MergeAxes, JoinsOnlyWhatContinuesInEveryLayout) {
  Layout whole = bytes({2, 3, 1, 4}, {12, 4, 99, 1});
  Layout repeated = bytes({2, 3, 1, 4}, {0, 4, 0, 1});
  merge_axes(std::array{&whole, &repeated}, std::array{Axes{0, 1, 2, 3}});
  EXPECT_EQ(text(whole), "(2, 12) by (12, 1) from 0");
  EXPECT_EQ(text(repeated), "(2, 12) by (0, 1) from 0");
}

TEST(MergeAxes, KeepsAnAxisForEachGroup) {
  Layout layout = bytes({2, 3}, {3, 1});
  merge_axes(std::array{&layout}, std::array{Axes{1}, Axes{}, Axes{0}});
  EXPECT_EQ(text(layout), "(3, 1, 2) by (1, 0, 3) from 0");
  move_axis(layout, 0, 2);
  EXPECT_EQ(text(layout), "(1, 2, 3) by (0, 3, 1) from 0");
}

TEST(SameElements, IgnoresStridesThatAreNeverTaken) {
  EXPECT_TRUE(same_elements(bytes({1, 3}, {9, 1}), bytes({1, 3}, {0, 1})));
  EXPECT_FALSE(same_elements(bytes({3}, {1}), bytes({3}, {2})));
  EXPECT_FALSE(same_elements(bytes({3}, {1}), bytes({3}, {1}, 1)));
  EXPECT_FALSE(same_elements(bytes({3}, {1}), {DType::Int8, 0, {3}, {1}}));
}

}  // namespace
}  // namespace pyker::runtime
