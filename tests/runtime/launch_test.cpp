#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "runtime/binary_cache.h"
#include "runtime/errors.h"
#include "runtime/stats.h"
#include "tests/runtime/support.h"

namespace pyker::runtime::testing {
namespace {

template <typename Action>
std::string message_of(Action action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

TEST(KernelErrors, ComeOnceFromTheArrayOrFromSynchronize) {
  const Array bad = upload({1, -7});
  const Array out = upload({0, 0});
  increment(bad, out);
  EXPECT_EQ(download(bad), (std::vector{1, -7}));
  EXPECT_EQ(message_of([&] { download(out); }), "-7 is negative");
  EXPECT_NO_THROW(synchronize());

  increment(bad, out);
  EXPECT_THROW(synchronize(), KernelError);
  EXPECT_NO_THROW(download(out));
}

TEST(KernelErrors, LeaveNoTraceInASlotThatIsUsedAgain) {
  for (int value = 1; value <= 3; ++value) {
    const Array array = upload({-value});
    increment(array, array);
    EXPECT_EQ(message_of([&] { download(array); }), std::to_string(-value) + " is negative");
    const Array good = upload({value});
    increment(good, good);
    EXPECT_EQ(download(good), std::vector{value + 1});
  }
}

TEST(KernelErrors, FollowTheDataThroughManyLaunches) {
  Array current = upload({0});
  increment(upload({-1}), current);
  for (int step = 0; step < 3000; ++step) {
    const Array next = Array::allocate(test_device(), abi::DType::Int32, {1});
    increment(current, next);
    current = next;
  }
  EXPECT_THROW(download(current), KernelError);
  EXPECT_NO_THROW(synchronize());
}

TEST(KernelErrors, BelongToTheLaunchingThread) {
  const Array bad = upload({-1});
  std::thread([&] { increment(bad, bad); }).join();
  EXPECT_NO_THROW(synchronize());
  EXPECT_EQ(take_unseen_errors(), std::vector<std::string>{"ValueError: -1 is negative"});
  EXPECT_TRUE(take_unseen_errors().empty());
}

TEST(KernelErrors, ALoopOverTheSameArraysUsesOneSlotForEach) {
  synchronize();
  const Array even = upload({0});
  const Array odd = upload({0});
  for (int step = 0; step < 2000; ++step) {
    increment(even, odd);
    increment(odd, even);
  }
  EXPECT_EQ(count_error_watches(), 2);
  EXPECT_EQ(download(even), std::vector{4000});
}

TEST(KernelErrors, ALoopOfFailuresIntoNewArraysIsBounded) {
  const Array bad = upload({-1});
  for (int step = 0; step < 5000; ++step)
    increment(bad, Array::allocate(test_device(), abi::DType::Int32, {1}));
  EXPECT_LT(count_error_watches(), 1500);
  EXPECT_THROW(synchronize(), KernelError);
  EXPECT_EQ(count_error_watches(), 0);
}

TEST(Launch, ThreadsShareAKernel) {
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int start = 0; start < 4; ++start) {
    threads.emplace_back([start] {
      const Array array = upload(std::vector(64, start));
      for (int step = 1; step <= 200; ++step) {
        increment(array, array);
        ASSERT_EQ(download(array), std::vector(64, start + step));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST(Program, EqualSourceIsBuiltOnceAndSaved) {
  synchronize();
  const std::int64_t compiles = stats.compiles;
  const std::int64_t entries = BinaryCache().usage().entries;
  const auto load = [] { return load_kernel(test_device(), "kernel void idle() {}", {.name = "idle"}, ""); };
  EXPECT_EQ(load(), load());
  synchronize();
  EXPECT_EQ(stats.compiles, compiles + 1);
  EXPECT_EQ(BinaryCache().usage().entries, entries + 1);
}

TEST(Program, AFailedBuildBlamesTheFileOrElsePyker) {
  const auto build = [](const std::string& file) {
    return message_of([&] { load_kernel(test_device(), "#error not today\n", {.name = "k"}, file); });
  };
  const std::string packaged = build("mine.cl");
  EXPECT_TRUE(packaged.starts_with("mine.cl does not build")) << packaged;
  EXPECT_NE(packaged.find("not today"), std::string::npos);

  const std::string generated = build("");
  EXPECT_NE(generated.find("bug in pyker"), std::string::npos) << generated;
  const std::size_t begin = generated.find(cache_folder());
  EXPECT_TRUE(std::filesystem::exists(generated.substr(begin, generated.find(" and this log") - begin)));
}

TEST(WorkSizes, AreChecked) {
  const auto problem = [](const WorkSizes& sizes, bool keeps_groups) {
    return message_of([&] { check_work_sizes(sizes, keeps_groups, "k"); });
  };
  constexpr std::int64_t kLarge = std::int64_t{1} << 30;
  EXPECT_NE(problem({{1, {10}}, {1, {4}}}, true).find("pk.round_up(10, 4)"), std::string::npos);
  EXPECT_EQ(problem({{1, {10}}, {1, {4}}}, false), "nothing was thrown");
  EXPECT_NE(problem({{2, {8, 8}}, {1, {4}}}, false).find("dimensions"), std::string::npos);
  EXPECT_NE(problem({{1, {-1}}}, false).find("at least 0"), std::string::npos);
  EXPECT_NE(problem({{3, {kLarge, kLarge, kLarge}}}, false).find("2**48"), std::string::npos);
  EXPECT_THROW(check_group_fits({2, {kLarge, 1}}, test_device(), "k"), std::invalid_argument);
}

TEST(Devices, AreRankedAndNamed) {
  EXPECT_TRUE(std::ranges::is_sorted(devices(), {}, &Device::kind));
  EXPECT_EQ(devices().back(), &host_device());
  const Device& device = test_device();
  EXPECT_EQ(find_devices({"absent, " + device.label, "HOST"}), (DeviceList{&device, &host_device()}));
  EXPECT_EQ(find_devices({device.name}).front()->name, device.name);
  EXPECT_THROW(find_devices({"cpu:99"}), std::invalid_argument);
}

}  // namespace
}  // namespace pyker::runtime::testing
