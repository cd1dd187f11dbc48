#include <gtest/gtest.h>

#include <algorithm>

#include "runtime/errors.h"
#include "runtime/opencl/backend.h"
#include "runtime/opencl/sharing.h"
#include "tests/runtime/support.h"

namespace pyker::runtime::testing {
namespace {

TEST(SizeClass, WastesAlmostNothing) {
  for (std::int64_t bytes = 1; bytes < std::int64_t{1} << 40; bytes += bytes / 7 + 1) {
    const std::int64_t waste = size_class(bytes) - bytes;
    EXPECT_GE(waste, 0);
    EXPECT_LE(waste, std::clamp<std::int64_t>(bytes / (bytes < 256 << 10 ? 4 : 64), 64, 2 << 20)) << bytes;
  }
}

TEST(MemoryPool, ReusesAFreedBuffer) {
  MemoryPool& pool = opencl::OpenCLBackend::of(test_device()).pool();
  pool.trim();
  const std::int64_t before = pool.usage().live_bytes;
  Buffer buffer = pool.allocate(1 << 20);
  BufferHandle handle = buffer.get();
  EXPECT_EQ(pool.usage().live_bytes, before + (1 << 20));
  buffer.reset();
  EXPECT_EQ(pool.usage().idle_bytes, 1 << 20);
  EXPECT_EQ(pool.allocate(1 << 20).get(), handle);
  pool.trim();
  EXPECT_EQ(pool.usage().idle_bytes, 0);
}

TEST(MemoryPool, DoesNotReuseABufferThatWasHandedOver) {
  MemoryPool& pool = opencl::OpenCLBackend::of(test_device()).pool();
  pool.trim();
  const std::int64_t before = pool.usage().live_bytes;
  opencl::hand_over(Array::allocate(test_device(), abi::DType::UInt8, {1 << 20}), nullptr);
  EXPECT_EQ(pool.usage().live_bytes, before);
  EXPECT_EQ(pool.usage().idle_bytes, 0);
}

TEST(MemoryPool, RefusesMoreThanTheDeviceHasAndRecovers) {
  const Device& device = test_device();
  MemoryPool& pool = opencl::OpenCLBackend::of(device).pool();
  EXPECT_THROW(pool.allocate(device.memory_bytes + 1), OutOfMemory);

  // The buffers are never touched, so on a CPU device they take no real memory.
  const std::int64_t chunk = device.memory_bytes / 8;
  std::vector<Buffer> held;
  EXPECT_THROW(while (held.size() < 9) held.push_back(pool.allocate(chunk)), OutOfMemory);
  held.clear();
  EXPECT_TRUE(pool.allocate(chunk + chunk / 2));
  pool.trim();
}

TEST(Array, RefusesImpossibleShapes) {
  const auto allocate = [](abi::Shape shape) {
    return Array::allocate(test_device(), abi::DType::Float64, std::move(shape));
  };
  EXPECT_THROW(allocate({3, -1}), std::invalid_argument);
  EXPECT_THROW(allocate({std::int64_t{1} << 32, std::int64_t{1} << 32}), OutOfMemory);
  EXPECT_EQ(allocate({0, 5}).storage->bytes(), 0);
}

TEST(Array, MovesToTheHostAndBack) {
  const Array array = upload({1, 2, 3});
  array.storage->move_to(host_device());
  EXPECT_EQ(&array.storage->device(), &host_device());
  increment(array, array);
  EXPECT_EQ(&array.storage->device(), &test_device());
  EXPECT_EQ(download(array), (std::vector{2, 3, 4}));
}

TEST(Array, StaysOnTheHostWhileItIsLent) {
  const Array array = upload({1, 2, 3});
  const HostArray lent = array.lend();
  increment(array, array);
  EXPECT_EQ(&array.storage->device(), &host_device());
  EXPECT_EQ(abi::Scalar::load(lent.data + 8, abi::DType::Int32).as_integer(), 4);
}

}  // namespace
}  // namespace pyker::runtime::testing
