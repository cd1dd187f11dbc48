#include "cli/files.h"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "cli/errors.h"

namespace pyker::cli {
namespace {

constexpr std::size_t kMaxMebibytes = 64;

struct Closer {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Closer>;

[[noreturn]] void fail(std::string_view verb, const std::filesystem::path& path) {
  const std::string reason = std::generic_category().message(errno);
  throw FileError(fmt::format("cannot {} {}: {}", verb, path.string(), reason));
}

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file) fail("read", path);
  std::string contents;
  std::array<char, 16384> chunk{};
  while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    contents.append(chunk.data(), count);
    if (contents.size() > kMaxMebibytes << 20) {
      throw FileError(fmt::format("cannot read {}: it is larger than {} MiB", path.string(), kMaxMebibytes));
    }
  }
  if (std::ferror(file.get()) != 0) fail("read", path);
  return contents;
}

void write_file(const std::filesystem::path& path, std::string_view contents) {
  File file(std::fopen(path.c_str(), "wb"));
  if (!file || std::fwrite(contents.data(), 1, contents.size(), file.get()) != contents.size() ||
      std::fclose(file.release()) != 0) {
    fail("write", path);
  }
}

}  // namespace pyker::cli
