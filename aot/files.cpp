#include "aot/files.h"

#include <fmt/core.h>

#include <cerrno>

#include "aot/errors.h"
#include "support/system_files.h"

namespace pyker::aot {
namespace {

constexpr std::size_t kMaxMebibytes = 64;

[[noreturn]] void fail(std::string_view verb, const std::filesystem::path& path) {
  const std::string reason = std::generic_category().message(errno);
  throw FileError(fmt::format("cannot {} {}: {}", verb, path.string(), reason));
}

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  const system::File file = system::open_to_read(path);
  std::string contents;
  if (file && system::read_rest(file.get(), contents, kMaxMebibytes << 20)) return contents;
  if (contents.size() > kMaxMebibytes << 20) {
    throw FileError(fmt::format("cannot read {}: it is larger than {} MiB", path.string(), kMaxMebibytes));
  }
  fail("read", path);
}

void write_file(const std::filesystem::path& path, std::string_view contents) {
  if (!system::write_and_close(system::open_to_write(path), contents)) fail("write", path);
}

}  // namespace pyker::aot
