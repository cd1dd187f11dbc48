#include "aot/checksums.h"

#include <fmt/core.h>
#include <xxhash.h>

#include "aot/errors.h"

namespace pyker::aot {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kItself = "the lines above";

std::string without_returns(std::string_view text) {
  std::string plain(text);
  std::erase(plain, '\r');
  return plain;
}

std::string heading_for(std::string_view name) { return fmt::format("# Checksum of {}: ", name); }

}  // namespace

std::string checksum_line(std::string_view name, std::string_view contents) {
  const std::string plain = without_returns(contents);
  return fmt::format("{}{:016x}\n", heading_for(name), XXH64(plain.data(), plain.size(), 0));
}

bool has_checksum(std::string_view python, std::string_view name, std::string_view contents) {
  return without_returns(python).find(checksum_line(name, contents)) != std::string::npos;
}

bool lists_checksum(std::string_view python, std::string_view name) {
  return python.find(heading_for(name)) != std::string_view::npos;
}

std::string with_own_checksum(std::string python) {
  python += checksum_line(kItself, python);
  return python;
}

Edits edits_to(std::string_view python) {
  const std::string plain = without_returns(python);
  const std::size_t start = plain.rfind("\n" + heading_for(kItself));
  if (start == std::string::npos) return Edits::Unknown;
  return with_own_checksum(plain.substr(0, start + 1)) == plain ? Edits::None : Edits::Some;
}

fs::path backup_path(const fs::path& path) {
  for (int count = 1;; ++count) {
    fs::path backup = fs::path(path).concat(count == 1 ? ".old" : fmt::format(".old-{}", count));
    if (!fs::exists(fs::symlink_status(backup))) return backup;
  }
}

std::string describe_backup(const fs::path& backup) {
  return fmt::format("what was there had no checksums and may hold edits, so it is kept as {}",
                     backup.string());
}

void refuse_edited(const fs::path& output, std::string_view file) {
  throw FileError(fmt::format(
      "will not replace {}: {} has been edited\nnote: name another place with -o, or give --force "
      "to lose the edits",
      output.string(), file));
}

}  // namespace pyker::aot
