// What the shared library does with no device, so that an emulator can run it too.
#include <gtest/gtest.h>

#include <filesystem>
#include <string_view>
#include <thread>

#include "capi/include/pyker.h"
#include "tests/temporary_folder.h"

namespace {

TEST(Library, LoadsAPackageFromAFolderOfAnyName) {
  const pyker::TemporaryFolder folder;
  std::filesystem::copy(PYKER_STORED_PACKAGE, folder.path());
  pyker_package* package = nullptr;
  EXPECT_EQ(pyker_package_load(folder.text().c_str(), &package), PYKER_OK) << pyker_error_message();
  pyker_package_release(package);
}

TEST(Library, KeepsAnErrorForEachThread) {
  pyker_package* package = nullptr;
  EXPECT_EQ(pyker_package_load("mine", &package), PYKER_PACKAGE_ERROR);
  std::thread([&] {
    EXPECT_STREQ(pyker_error_message(), "");
    EXPECT_EQ(pyker_package_load("theirs", &package), PYKER_PACKAGE_ERROR);
  }).join();
  EXPECT_TRUE(std::string_view(pyker_error_message()).starts_with("cannot read mine"))
      << pyker_error_message();
}

TEST(Library, AlwaysHasTheHost) {
  const pyker_device* host = nullptr;
  EXPECT_EQ(pyker_device_find("host", &host), PYKER_OK) << pyker_error_message();
  EXPECT_NE(host, nullptr);
}

}  // namespace
