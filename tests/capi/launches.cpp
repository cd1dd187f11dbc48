// Packages, launches, tasks and their errors.
#include <thread>

#include "aot/files.h"
#include "tests/capi/handles.h"

namespace pyker::capi {
namespace {

namespace fs = std::filesystem;

pyker_value byte(std::uint64_t number) {
  return pyker_unsigned_value(PYKER_VALUE_NUMPY, PYKER_UINT8, number);
}

pyker_status run_task(const char* task, const std::vector<pyker_value>& arguments, pyker_value* results,
                      std::size_t count) {
  return pyker_run_task(package(), task, arguments.data(), arguments.size(), nullptr, results, count);
}

TEST(Launches, MixHostAndDeviceViews) {
  Ints values = count_to(6);
  const Handle out = zeros({3});
  ok(launch("add", {value(slice(wrap(values, {6}), 5, 0, -2)), value(10), value(out)}));
  ok(launch("add", {value(out), value(10), value(slice(wrap(values, {6}), 0, 6, 2))}));
  EXPECT_EQ(values, (Ints{25, 1, 23, 3, 21, 5}));

  const Handle on_host = zeros({3}, host());
  const auto* memory = static_cast<const std::int32_t*>(describe(on_host).data);
  ok(launch("add", {value(out), value(0), value(on_host)}));
  EXPECT_EQ(Ints(memory, memory + 3), (Ints{15, 13, 11}));
}

TEST(Launches, TakeWorkSizesAndADevice) {
  const Handle out = zeros({8}, host());
  pyker_launch_options options = PYKER_LAUNCH_OPTIONS_INIT;
  EXPECT_TRUE(failed(launch("groups", {value(out)}, &options), PYKER_WRONG_TYPE, "no global work size"));
  options.device = test_device();
  options.global_work_size = {1, {6}};
  options.local_work_size = {1, {3}};
  options.global_work_offset = {1, {1}};
  ok(launch("groups", {value(out)}, &options));
  EXPECT_EQ(download(out), (Ints{0, 100, 101, 102, 100, 101, 102, 0}));

  EXPECT_TRUE(refused(pyker_run_task(package(), "spin", nullptr, 0, &options, nullptr, 0), "no work sizes"));
  options.local_work_size = {1, {4}};
  EXPECT_TRUE(refused(launch("groups", {value(out)}, &options), "does not divide"));
  options.local_work_size = {4};
  EXPECT_TRUE(refused(launch("groups", {value(out)}, &options), "rank of local_work_size"));
  options.local_work_size = {};
  options.device = host();
  EXPECT_TRUE(failed(launch("groups", {value(out)}, &options), PYKER_DEVICE_ERROR, "cannot run on the host"));
}

TEST(Launches, CheckTheirArguments) {
  const Handle array = zeros({2});
  const pyker_value a = value(array);
  const pyker_value real = pyker_real_value(PYKER_VALUE_PYTHON, PYKER_FLOAT64, 1);
  EXPECT_TRUE(
      failed(launch("add", {a, real, a}), PYKER_WRONG_TYPE, "add(a: int32[:], n: int, out: int32[:])"));
  EXPECT_TRUE(failed(launch("add", {a}), PYKER_WRONG_TYPE, "not compiled for (int32[:])"));
  EXPECT_TRUE(refused(launch("add", {a, value(1), pyker_array_value(nullptr)}), "argument 3 of add()"));
  EXPECT_TRUE(refused(launch("add", {a, pyker_value{}, a}), "not a kind of value"));
  EXPECT_TRUE(
      refused(launch("add", {pyker_integer_value(PYKER_VALUE_PYTHON, PYKER_INT8, 1)}), "no Python number"));
  EXPECT_TRUE(
      refused(launch("add", {pyker_integer_value(PYKER_VALUE_NUMPY, PYKER_COMPLEX64, 1)}), "complex"));
  EXPECT_TRUE(refused(launch("add", {pyker_real_value(PYKER_VALUE_NUMPY, PYKER_INT64, 1)}), "float dtype"));
  EXPECT_TRUE(refused(launch("find", {a, byte(256)}), "256 does not fit in uint8"));
  EXPECT_TRUE(refused(launch("subtract", {}), "the package has add, "));
  EXPECT_TRUE(refused(launch(nullptr, {}), "NULL"));
  EXPECT_TRUE(refused(pyker_launch(nullptr, "add", nullptr, 0, nullptr), "package is NULL"));
  EXPECT_TRUE(refused(pyker_launch(package(), "add", nullptr, 3, nullptr), "arguments is NULL"));
}

TEST(KernelErrors, ComeOnceFromWhateverWaitsFirst) {
  const Handle small = zeros({2}), large = zeros({3}), on_host = zeros({3}, host()), next = zeros({3});
  ok(launch("add", {value(small), value(1), value(large)}));
  EXPECT_TRUE(failed(pyker_synchronize(), PYKER_KERNEL_ERROR, "k.py:8: out[i] = a[i] + n"));
  EXPECT_STREQ(pyker_error_exception(), "IndexError");
  EXPECT_EQ(pyker_synchronize(), PYKER_OK);

  ok(launch("add", {value(small), value(1), value(large)}));
  ok(pyker_array_copy(next.get(), large.get()));
  EXPECT_TRUE(failed(pyker_array_copy(on_host.get(), next.get()), PYKER_KERNEL_ERROR, "index 2"));
  EXPECT_TRUE(failed(launch("add", {value(small), value(1), value(on_host)}), PYKER_KERNEL_ERROR, "index 2"));
  EXPECT_EQ(pyker_synchronize(), PYKER_OK);
  EXPECT_TRUE(refused(launch(nullptr, {}), "NULL"));
  EXPECT_STREQ(pyker_error_exception(), "");
}

TEST(Threads, HaveTheirOwnErrorsAndShareAPackage) {
  EXPECT_TRUE(refused(pyker_device_count(nullptr), "count"));
  package();
  std::vector<std::jthread> threads;
  for (int number = 1; number <= 4; ++number) {
    threads.emplace_back([number] {
      EXPECT_STREQ(pyker_error_message(), "");
      const Handle total = zeros({64});
      for (int iteration = 1; iteration <= 100; ++iteration) {
        ok(launch("add", {value(total), value(number), value(total)}));
        if (iteration % 10 == 0) {
          EXPECT_EQ(download(total), Ints(64, number * iteration));
        }
      }
      if (number == 1) ok(launch("add", {value(zeros({1})), value(0), value(total)}));
      EXPECT_EQ(pyker_synchronize(), number == 1 ? PYKER_KERNEL_ERROR : PYKER_OK);
    });
  }
  threads.clear();
  EXPECT_STREQ(pyker_error_message(), "pyker_device_count: count is NULL");
}

TEST(Tasks, GiveTheirNumbersOrSayThatThereAreNone) {
  const Handle array = upload({5, 6, 7});
  pyker_value results[3] = {};
  ok(run_task("find", {value(array), byte(7)}, results, 3));
  EXPECT_EQ(results[0].kind, PYKER_VALUE_PYTHON);
  EXPECT_EQ(results[0].dtype, PYKER_INT64);
  EXPECT_EQ(results[0].as.integer, 2);
  EXPECT_EQ(results[1].as.real, 7);
  EXPECT_EQ(results[2].as.real, 0.5);
  EXPECT_TRUE(failed(run_task("find", {value(array), byte(8)}, results, 3), PYKER_RETURNED_NONE, "find()"));
  EXPECT_EQ(run_task("find", {value(array), byte(8)}, nullptr, 0), PYKER_OK);
  EXPECT_TRUE(failed(run_task("find", {value(array), byte(7)}, results, 2), PYKER_WRONG_TYPE, "must be 3"));
  EXPECT_TRUE(refused(run_task("find", {value(array), byte(7)}, nullptr, 3), "results is NULL"));
}

TEST(Tasks, AreNotRunIfCCouldNotTakeTheirMessages) {
  const Handle array = zeros({2});
  pyker_value result;
  EXPECT_TRUE(failed(run_task("show", {value(array)}, nullptr, 0), PYKER_UNSUPPORTED, "prints an array"));
  EXPECT_TRUE(failed(run_task("clone", {value(array)}, &result, 1), PYKER_UNSUPPORTED, "returns an array"));
  EXPECT_EQ(download(array), (Ints{0, 0}));
  ok(run_task("clone", {value(array)}, nullptr, 0));
  EXPECT_EQ(download(array), (Ints{1, 0}));
}

TEST(Tasks, PrintWhatCameBeforeAnError) {
  testing::internal::CaptureStdout();
  const pyker_status status = run_task("last_words", {value(zeros({2}))}, nullptr, 0);
  EXPECT_TRUE(testing::internal::GetCapturedStdout().starts_with("before\n"));
  EXPECT_TRUE(failed(status, PYKER_KERNEL_ERROR, "index 2"));
}

TEST(Tasks, PrintMoreThanTheLogHoldsAtFirst) {
  constexpr int kLetters = 100'000;
  pyker_value result;
  testing::internal::CaptureStdout();
  const pyker_status status = run_task("chatter", {value(kLetters)}, &result, 1);
  EXPECT_TRUE(testing::internal::GetCapturedStdout() == std::string(kLetters, '.'));
  ASSERT_EQ(status, PYKER_OK) << pyker_error_message();
  EXPECT_EQ(result.as.integer, kLetters);
}

TEST(Packages, OutliveTheirFilesAndNeedNotOutliveTheirKernels) {
  const fs::path copy = package_folder().parent_path() / "copy";
  fs::copy(package_folder(), copy);
  pyker_package* loaded = nullptr;
  ok(pyker_package_load(copy.c_str(), &loaded));
  fs::remove_all(copy);
  const Handle out = zeros({1});
  const pyker_value arguments[] = {value(4), value(out)};
  ok(pyker_run_task(loaded, "spin", arguments, 2, nullptr, nullptr, 0));
  pyker_package_release(loaded);
  EXPECT_EQ(download(out), Ints{26});
}

TEST(Packages, DamagedOnesAreRefused) {
  const fs::path copy = package_folder().parent_path() / "damaged";
  pyker_package* loaded = nullptr;
  const auto says = [&](std::string_view words) {
    return failed(pyker_package_load(copy.c_str(), &loaded), PYKER_PACKAGE_ERROR, words);
  };
  EXPECT_TRUE(says("manifest.json: No such file"));
  fs::copy(package_folder(), copy);
  const std::string manifest = aot::read_file(copy / "manifest.json");
  const auto change = [&](std::string_view from, std::string_view to) {
    aot::write_file(copy / "manifest.json",
                    std::string(manifest).replace(manifest.find(from), from.size(), to));
  };
  change(R"("version": 1)", R"("version": 99)");
  EXPECT_TRUE(says("newer pyker"));
  change(R"(\"tuple\")", R"(\"heap\")");
  EXPECT_TRUE(says("a site of a log"));
  change("add.cl", "gone.cl");
  EXPECT_TRUE(says("gone.cl"));
  fs::create_directory(copy / "gone.cl");
  EXPECT_TRUE(says("Is a directory"));
  EXPECT_TRUE(refused(pyker_package_load(nullptr, &loaded), "folder is NULL"));
  EXPECT_TRUE(refused(pyker_package_load("", &loaded), "folder is empty"));
}

}  // namespace
}  // namespace pyker::capi
