#include "support/system.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "support/system_files.h"
#include "support/system_process.h"
#include "tests/temporary_folder.h"

#ifdef _WIN32
#include <windows.h>
// This needs windows.h first.
#include <sddl.h>
#endif

namespace pyker::system {
namespace {

namespace fs = std::filesystem;

TEST(System, AProgramGetsItsArgumentsAndInputUnchanged) {
  const std::string input = std::string(100'000, '\n') + std::string("\0\x1a\r\n", 4);
  const ProgramResult result =
      run_program(program_beside_this_code("echo_all"), {"a b", "", R"(\"q\\" %x% $x)", R"(c:\d e\)"}, input);
  EXPECT_EQ(result.signal, 0U);
  EXPECT_EQ(result.status, 4);
  EXPECT_TRUE(result.out == input);
  EXPECT_EQ(result.err, R"([a b][][\"q\\" %x% $x][c:\d e\])");
}

TEST(System, AMissingProgramIsAnError) {
  EXPECT_EQ(program_beside_this_code("absent"), "");
  EXPECT_THROW(run_program(fs::absolute("absent"), {}, ""), std::system_error);
}

TEST(System, AFunctionComesFromTheFirstLibraryThatOpens) {
  const auto libraries = {"absent.so", "absent.dll", "libc.so.6", "libSystem.dylib", "msvcrt.dll"};
  const auto absolute = reinterpret_cast<int (*)(int)>(library_function(libraries, "abs"));
  ASSERT_NE(absolute, nullptr);
  EXPECT_EQ(absolute(-3), 3);
  EXPECT_EQ(library_function(libraries, "absent"), nullptr);
}

TEST(System, AnUnsetVariableIsEmpty) { EXPECT_EQ(environment("PYKER_NO_SUCH_VARIABLE"), ""); }

TEST(System, APrivateFileIsAlwaysANewOne) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "file";
  EXPECT_TRUE(write_and_close(create_private_file(path, 5), "first"));
  EXPECT_FALSE(create_private_file(path, 0));
  EXPECT_EQ(fs::file_size(path), 5U);
}

#ifdef _WIN32
TEST(System, AFileThatEveryoneCanWriteIsNotPrivate) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "file";
  ASSERT_TRUE(create_private_file(path, 0));
  EXPECT_TRUE(open_if_private(path));
  void* rights = nullptr;
  ASSERT_TRUE(ConvertStringSecurityDescriptorToSecurityDescriptorW(L"D:(A;;FA;;;WD)", 1, &rights, nullptr));
  EXPECT_TRUE(SetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, rights));
  LocalFree(rights);
  EXPECT_FALSE(open_if_private(path));
}
#endif

TEST(System, AFolderHasOneLockAtATime) {
  const TemporaryFolder folder;
  std::atomic<int> holders{0};
  const auto hold = [&] {
    for (int iteration = 0; iteration < 10; ++iteration) {
      const FolderLock lock(folder.path());
      EXPECT_EQ(++holders, 1);
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
      --holders;
    }
  };
  std::thread other(hold);
  hold();
  other.join();
}

TEST(System, EachThreadHasItsOwnSlotUntilItEnds) {
  static const ThreadSlot slot([](void* count) { ++*static_cast<int*>(count); });
  int destructions = 0;
  std::thread([&] {
    EXPECT_TRUE(slot.set(&destructions));
    EXPECT_EQ(slot.get(), &destructions);
    EXPECT_FALSE(thread_sees_exit());
  }).join();
  EXPECT_EQ(slot.get(), nullptr);
  EXPECT_EQ(destructions, 1);
}

}  // namespace
}  // namespace pyker::system
