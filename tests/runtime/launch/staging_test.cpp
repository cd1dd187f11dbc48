#include <gtest/gtest.h>

#include <numeric>

#include "runtime/stats.h"
#include "tests/runtime/support.h"

namespace pyker::runtime::testing {
namespace {

/// The parameter says whether the device's memory is taken to be its own.
class StagingTest : public ::testing::TestWithParam<bool> {
 protected:
  StagingTest() {
    if (GetParam()) device.shares_host_memory = false;
    std::iota(memory.begin(), memory.end(), 0);
    expected = memory;
  }

  /// Increments one view of `memory` into another, and checks all of it.
  void check(std::int64_t count, std::int64_t from, std::int64_t from_step, std::int64_t to,
             std::int64_t to_step) {
    for (std::int64_t i = 0; i < count; ++i) expected[to + i * to_step] = expected[from + i * from_step] + 1;
    const HostArray in = view_of(memory, from, count, from_step);
    const HostArray out = view_of(memory, to, count, to_step);
    sent = -stats.bytes_to_device;
    received = -stats.bytes_to_host;
    increment(device, {.host_array = &in}, {.host_array = &out}, count);
    sent += stats.bytes_to_device;
    received += stats.bytes_to_host;
    EXPECT_TRUE(memory == expected);
  }

  std::int64_t if_copying(std::int64_t bytes) const { return device.shares_host_memory ? 0 : bytes; }

  Device device = test_device();
  std::vector<std::int32_t> memory = std::vector<std::int32_t>(100'000);
  std::vector<std::int32_t> expected;
  std::int64_t sent = 0;
  std::int64_t received = 0;
};

TEST_P(StagingTest, OnlyWhatIsWrittenComesBack) {
  check(100, 0, 1, 1000, 1);
  EXPECT_EQ(sent, if_copying(800));
  EXPECT_EQ(received, if_copying(400));
}

TEST_P(StagingTest, OneArrayPassedTwiceIsSentOnce) {
  check(100, 5, 1, 5, 1);
  EXPECT_EQ(sent, if_copying(400));
}

TEST_P(StagingTest, SparseViewsArePacked) {
  check(100, 0, 1000, 99'500, -1000);
  EXPECT_EQ(sent, if_copying(800));
  EXPECT_EQ(received, if_copying(400));
}

TEST_P(StagingTest, InterleavedReversedAndBroadcastViews) {
  check(50, 0, 2, 1, 2);
  check(50, 300, -1, 700, -3);
  check(50, 9, 0, 2000, 1);
}

TEST_P(StagingTest, UnalignedArraysArePacked) {
  std::vector<std::int32_t> bytes{0x0500, 0x0600, 0};  // 5 and 6, one byte along.
  HostArray unaligned = view_of(bytes, 0, 2);
  unaligned.data += 1;
  increment(device, {.host_array = &unaligned}, {.host_array = &unaligned}, 2);
  EXPECT_EQ(bytes, (std::vector{0x0600, 0x0700, 0}));

  const HostArray aligned = view_of(bytes, 0, 2);
  EXPECT_THROW(increment(device, {.host_array = &unaligned}, {.host_array = &aligned}, 2),
               std::invalid_argument);
}

TEST_P(StagingTest, AReadOnlyOutputIsRefused) {
  HostArray fixed = view_of(memory, 0, 4);
  fixed.writable = false;
  EXPECT_THROW(increment(device, {.host_array = &fixed}, {.host_array = &fixed}, 4), std::invalid_argument);
  EXPECT_TRUE(memory == expected);
}

INSTANTIATE_TEST_SUITE_P(SharedAndCopied, StagingTest, ::testing::Bool());

}  // namespace
}  // namespace pyker::runtime::testing
