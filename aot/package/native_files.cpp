#include "aot/package/native_files.h"

#include <fmt/core.h>

#include "aot/checksums.h"
#include "aot/package/folder.h"

namespace pyker::aot {

std::string native_file_name(const std::string& source_file) {
  return fmt::format("{}/{}.txt", kNativeFolder, source_file.substr(0, source_file.rfind('.')));
}

NativeFiles::NativeFiles(std::string_view manifest)
    : manifest_checksum_(checksum_line(kManifestFile, manifest)) {}

std::string NativeFiles::write(const std::string& source_file, std::string_view source,
                               std::string_view json) const {
  return with_own_checksum(fmt::format("{} Do not edit it.\n{}{}{}", kNativeFileMark, manifest_checksum_,
                                       checksum_line(source_file, source), json));
}

runtime::NativeFile NativeFiles::open(const std::string& source_file, std::string_view source,
                                      std::optional<std::string_view> text) const {
  const std::string name = native_file_name(source_file);
  if (!text) {
    return {.obstacle = fmt::format(
                "its package has no {}: run `pyker compile` again, unless the kernel calls externs", name)};
  }
  const std::size_t start = text->find("\n{");
  if (start == std::string_view::npos || edits_to(*text) != Edits::None) {
    return {.obstacle = fmt::format("{} is damaged: run `pyker compile --force` again", name),
            .is_damaged = true};
  }
  std::string heading(text->substr(0, start + 1));
  std::erase(heading, '\r');
  const bool has_same_source = has_checksum(heading, source_file, source);
  if (!has_same_source || heading.find(manifest_checksum_) == std::string::npos) {
    return {.obstacle =
                fmt::format("{} has been edited, and {} lacks the edits: make them in the Python, and "
                            "run `pyker compile --force` again",
                            has_same_source ? kManifestFile : source_file, name)};
  }
  return {.json = std::string(text->substr(start, text->rfind("\n#") - start))};
}

}  // namespace pyker::aot
