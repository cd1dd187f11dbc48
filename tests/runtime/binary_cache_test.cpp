#include "runtime/binary_cache.h"

#include <gtest/gtest.h>

#ifndef _WIN32
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include <filesystem>
#include <fstream>
#include <thread>
#include <utility>
#include <vector>

#include "tests/temporary_folder.h"

namespace pyker::runtime::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

void make_older(const fs::path& file, std::chrono::minutes age) {
  fs::last_write_time(file, fs::file_time_type::clock::now() - age);
}

std::string key_of(int number) { return cache_key({std::to_string(number)}); }

TEST(CacheFolder, AVariableMayNameAnyFolder) {
  EXPECT_NE(cache_folder().find("pyker-é-中-🙂-"), std::string::npos) << cache_folder();
  EXPECT_TRUE(fs::is_directory(system::path_of(cache_folder())));
}

class BinaryCacheTest : public ::testing::Test {
 protected:
  fs::path file(const std::string& name) const { return folder.path() / system::path_of(name); }
  fs::path entry() const { return file(key + ".bin"); }

  const TemporaryFolder folder;
  const BinaryCache cache{folder.text()};
  const std::string key = cache_key({"source"});
  const std::string binary{"some\0bytes\n\r\n\x1a!", 15};
};

TEST(CacheKey, DependsOnWhereThePartsDivide) {
  EXPECT_NE(cache_key({"ab", "c"}), cache_key({"a", "bc"}));
  EXPECT_EQ(cache_key({"ab", "c"}), cache_key({"ab", "c"}));
}

TEST_F(BinaryCacheTest, GivesBackWhatWasStored) {
  EXPECT_FALSE(cache.load(key));
  cache.store(key, binary);
  EXPECT_EQ(cache.load(key), binary);
}

TEST_F(BinaryCacheTest, AnyChangedByteOrTruncationIsAMiss) {
  cache.store(key, binary);
  const auto size = static_cast<int>(fs::file_size(entry()));
  for (int position = 0; position < size; ++position) {
    cache.store(key, binary);
    std::fstream(entry(), std::ios::in | std::ios::out | std::ios::binary).seekp(position).put('\xff');
    EXPECT_FALSE(cache.load(key)) << position;
    cache.store(key, binary);
    fs::resize_file(entry(), position);
    EXPECT_FALSE(cache.load(key)) << position;
  }
}

TEST_F(BinaryCacheTest, AnEntryUnderAnotherKeyIsAMiss) {
  cache.store(key, binary);
  const std::string other = cache_key({"other"});
  fs::rename(entry(), file(other + ".bin"));
  EXPECT_FALSE(cache.load(other));
}

TEST_F(BinaryCacheTest, AFolderThatCannotBeMadeIsAMiss) {
  std::ofstream(file("file")).put('x');
  const BinaryCache blocked(folder.text() + "/file/cache");
  blocked.store(key, binary);
  EXPECT_FALSE(blocked.load(key));
  EXPECT_EQ(blocked.usage().entries, 0);
}

TEST_F(BinaryCacheTest, ClearingSparesOtherFiles) {
  std::ofstream(file("thesis.bin")).put('x');
  cache.store(key, binary);
  EXPECT_EQ(cache.usage().entries, 1);
  EXPECT_EQ(cache.clear().entries, 1);
  EXPECT_FALSE(cache.load(key));
  EXPECT_TRUE(fs::exists(file("thesis.bin")));
}

TEST_F(BinaryCacheTest, AFolderInAnEntrysPlaceIsAMissAndLeavesNoDraft) {
  fs::create_directory(entry());
  cache.store(key, binary);
  EXPECT_FALSE(cache.load(key));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

// Against this limit even the smallest store tidies, and six small entries remain.
constexpr std::int64_t kSmallLimit = std::int64_t{8} * 4096;

TEST_F(BinaryCacheTest, TheLeastRecentlyUsedGoFirst) {
  const BinaryCache small(folder.text(), kSmallLimit);
  for (int number = 0; number < 6; ++number) {
    small.store(key_of(number), binary);
    make_older(file(key_of(number) + ".bin"), (10 - number) * 1h);
  }
  ASSERT_TRUE(small.load(key_of(0)));
  small.store(key_of(6), binary);
  small.store(key_of(7), binary);
  std::string kept;
  for (int number = 0; number < 8; ++number) kept += small.load(key_of(number)) ? std::to_string(number) : "";
  EXPECT_EQ(kept, "034567");
}

TEST_F(BinaryCacheTest, MostStoresRemoveNothingAndYetTheLimitHolds) {
  constexpr std::int64_t kRoom = 1024;  // For so many small entries.
  const BinaryCache limited(folder.text(), kRoom * 4096);
  std::int64_t entries = 0;
  int removals = 0;
  for (int number = 0; number < 3 * kRoom; ++number) {
    limited.store(key_of(number), binary);
    if (number < 3 * kRoom - 40) continue;
    const std::int64_t before = std::exchange(entries, limited.usage().entries);
    removals += entries <= before ? 1 : 0;
  }
  // The margins make a failure by chance rarer than one in a billion.
  EXPECT_LT(removals, 16);
  EXPECT_GE(entries, kRoom * 3 / 4);
  EXPECT_LT(entries, kRoom * 3 / 2);
}

TEST_F(BinaryCacheTest, WhatCannotFitPushesNothingOut) {
  const BinaryCache small(folder.text(), kSmallLimit);
  small.store(key, binary);
  small.store(key_of(0), std::string(kSmallLimit, 'x'));
  BinaryCache(folder.text(), 0).store(key_of(1), binary);
  EXPECT_EQ(small.usage().entries, 1);
  EXPECT_EQ(small.load(key), binary);
}

TEST_F(BinaryCacheTest, EvictionRemovesStaleTemporariesAndNothingOfTheUsers) {
  const fs::path stale = file(key + ".bin.0123456789abcdef.tmp");
  const fs::path live = file(key + ".bin.fedcba9876543210.tmp");
  const std::vector others{file("notes.tmp"), file(key + ".tmp"), file(key + ".bin.old"), file("é.bin")};
  std::ofstream(live).put('x');
  std::ofstream(stale).put('x');
  make_older(stale, 2h);
  for (const fs::path& other : others) {
    std::ofstream(other) << std::string(kSmallLimit, 'x');
    make_older(other, 100h);
  }
  BinaryCache(folder.text(), kSmallLimit).store(key, binary);
  EXPECT_FALSE(fs::exists(stale));
  EXPECT_TRUE(fs::exists(live));
  for (const fs::path& other : others) EXPECT_TRUE(fs::exists(other)) << other;
}

TEST_F(BinaryCacheTest, WritersThatEvictEachOtherSeeOnlyWholeEntries) {
  const auto churn = [&](char letter) {
    const BinaryCache small(folder.text(), kSmallLimit);
    for (int iteration = 0; iteration < 100; ++iteration) {
      small.store(key_of(iteration % 7), std::string(5000, letter));
      const std::string seen = small.load(key_of(iteration % 5)).value_or(std::string(5000, letter));
      EXPECT_EQ(seen, std::string(5000, seen[0]));
    }
  };
  std::vector<std::thread> threads;
  for (const char letter : {'a', 'b', 'c', 'd'}) threads.emplace_back(churn, letter);
  for (std::thread& thread : threads) thread.join();
  EXPECT_GT(cache.usage().entries, 0);
}

#ifndef _WIN32

constexpr uid_t kNobody = 65534;

TEST_F(BinaryCacheTest, IsPrivateWhateverTheUmask) {
  const mode_t users_mask = umask(0);
  const BinaryCache deep(file("new/cache"));
  deep.store(key, binary);
  const std::string source = deep.keep_source("text");
  umask(users_mask);
  for (const fs::path& made : {file("new"), file("new/cache")})
    EXPECT_EQ(fs::status(made).permissions(), fs::perms{0700}) << made;
  for (const fs::path& made : {file("new/cache/" + key + ".bin"), fs::path(source)})
    EXPECT_EQ(fs::status(made).permissions(), fs::perms{0600}) << made;
}

TEST_F(BinaryCacheTest, WhatOthersCanWriteIsAMissUntilItIsReplaced) {
  for (const fs::perms right : {fs::perms::group_write, fs::perms::others_write}) {
    cache.store(key, binary);
    ASSERT_EQ(cache.load(key), binary);
    fs::permissions(entry(), right, fs::perm_options::add);
    EXPECT_FALSE(cache.load(key));
  }
}

TEST_F(BinaryCacheTest, AnotherUsersFileIsAMiss) {
  // Only root can give a file away, but anyone else can be shown one of root's.
  if (geteuid() != 0) {
    EXPECT_FALSE(system::open_if_private("/etc/passwd"));
    return;
  }
  cache.store(key, binary);
  ASSERT_EQ(chown(entry().c_str(), kNobody, kNobody), 0);
  EXPECT_FALSE(cache.load(key));
}

TEST_F(BinaryCacheTest, LinksAndPipesAreNeitherReadNorWritten) {
  cache.store(key, binary);
  fs::rename(entry(), file("elsewhere"));
  const auto size = fs::file_size(file("elsewhere"));
  fs::create_symlink("elsewhere", entry());
  EXPECT_FALSE(cache.load(key));
  cache.store(key, "another");
  EXPECT_EQ(fs::file_size(file("elsewhere")), size);

  fs::remove(entry());
  ASSERT_EQ(mkfifo(entry().c_str(), 0600), 0);
  EXPECT_FALSE(cache.load(key));
}

TEST_F(BinaryCacheTest, AReadOnlyFolderStillServes) {
  cache.store(key, binary);
  make_older(entry(), 5h);
  // No permission binds root.
  const uid_t user = geteuid();
  if (user == 0) {
    for (const fs::path& path : {entry(), file(".")}) ASSERT_EQ(chown(path.c_str(), kNobody, kNobody), 0);
    ASSERT_EQ(seteuid(kNobody), 0);
  }
  fs::permissions(folder.path(), fs::perms{0500});
  BinaryCache(folder.text(), kSmallLimit).store(key_of(0), binary);
  EXPECT_FALSE(cache.load(key_of(0)));
  EXPECT_EQ(cache.clear().entries, 0);
  EXPECT_EQ(cache.load(key), binary);
  fs::permissions(folder.path(), fs::perms{0700});
  ASSERT_EQ(seteuid(user), 0);
}

TEST_F(BinaryCacheTest, ALimitOnFileSizeDoesNotEndTheProcess) {
  rlimit users{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &users), 0);
  const rlimit tight{1000, users.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &tight), 0);
  cache.store(key, std::string(2000, 'x'));
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &users), 0);
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

#endif

}  // namespace
}  // namespace pyker::runtime::testing
