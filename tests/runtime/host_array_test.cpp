#include "runtime/host_array.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

namespace pyker::runtime {
namespace {

std::byte memory[1024];

HostArray random_view(std::mt19937& random) {
  const auto between = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
  const abi::DType dtype = abi::integer_type(1 << between(0, 3), true);
  return {
      .data = memory + 512 + between(-20, 20),
      .layout = {
          dtype, 0, {between(1, 4), between(1, 4)}, {std::int64_t{4} * between(-9, 9), between(-24, 24)}}};
}

/// Each byte as often as an element covers it, broadcast axes aside.
std::multiset<const std::byte*> bytes_of(const HostArray& array) {
  const abi::Layout& layout = array.layout;
  std::multiset<const std::byte*> bytes;
  for (int row = 0; row < (layout.strides[0] == 0 ? 1 : layout.shape[0]); ++row) {
    for (int column = 0; column < (layout.strides[1] == 0 ? 1 : layout.shape[1]); ++column) {
      for (int byte = 0; byte < abi::size_of(layout.dtype); ++byte) {
        bytes.insert(array.data + row * layout.strides[0] + column * layout.strides[1] + byte);
      }
    }
  }
  return bytes;
}

TEST(HostArray, SharingAgreesWithListingEveryByte) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 20000; ++trial) {
    const HostArray first = random_view(random);
    const HostArray second = random_view(random);
    const auto taken = bytes_of(first);
    const bool shared =
        std::ranges::any_of(bytes_of(second), [&](auto* byte) { return taken.contains(byte); });
    ASSERT_EQ(shares_bytes(first, second), shared) << trial;

    const std::set distinct(taken.begin(), taken.end());
    const bool repeats = distinct.size() < taken.size();
    const abi::ByteRange extent = first.layout.extent();
    ASSERT_TRUE(!repeats || may_overlap_itself(first.layout)) << trial;
    ASSERT_EQ(is_dense(first.layout), !repeats && std::ssize(distinct) == extent.end - extent.begin) << trial;
  }
}

TEST(HostArray, PackingKeepsTheOrderOfAxesAndBroadcasts) {
  const abi::Layout packed = packed_layout({abi::DType::Float32, 40, {3, 5, 2}, {-80, 0, 8000}});
  EXPECT_EQ(packed.strides, (abi::Shape{4, 0, 12}));
  EXPECT_EQ(packed.offset, 0);
}

TEST(HostArray, CopyingSwapsBytesAndSparesGaps) {
  std::uint16_t source[] = {0x0102, 0x0304};
  std::uint16_t destination[] = {7, 7, 7};
  copy_elements({reinterpret_cast<std::byte*>(source), {abi::DType::UInt16, 2, {2}, {-2}}, true},
                {reinterpret_cast<std::byte*>(destination), {abi::DType::UInt16, 0, {2}, {4}}});
  EXPECT_EQ(std::vector(destination, destination + 3), (std::vector<std::uint16_t>{0x0403, 7, 0x0201}));
}

}  // namespace
}  // namespace pyker::runtime
