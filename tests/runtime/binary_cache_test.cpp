#include "runtime/binary_cache.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "tests/runtime/support.h"

namespace pyker::runtime::testing {
namespace {

namespace fs = std::filesystem;

class BinaryCacheTest : public ::testing::Test {
 protected:
  fs::path entry() const { return folder.path() + "/" + key + ".bin"; }

  const TemporaryFolder folder;
  const BinaryCache cache{folder.path()};
  const std::string key = cache_key({"source"});
  const std::string binary{"some\0bytes", 10};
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
  fs::rename(entry(), folder.path() + "/" + other + ".bin");
  EXPECT_FALSE(cache.load(other));
}

TEST_F(BinaryCacheTest, AFolderThatCannotBeMadeIsAMiss) {
  std::ofstream(folder.path() + "/file").put('x');
  const BinaryCache blocked(folder.path() + "/file/cache");
  blocked.store(key, binary);
  EXPECT_FALSE(blocked.load(key));
  EXPECT_EQ(blocked.usage().entries, 0);
}

TEST_F(BinaryCacheTest, ClearingSparesOtherFiles) {
  std::ofstream(folder.path() + "/thesis.bin").put('x');
  cache.store(key, binary);
  EXPECT_EQ(cache.usage().entries, 1);
  EXPECT_EQ(cache.clear().entries, 1);
  EXPECT_FALSE(cache.load(key));
  EXPECT_TRUE(fs::exists(folder.path() + "/thesis.bin"));
}

}  // namespace
}  // namespace pyker::runtime::testing
