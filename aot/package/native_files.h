// The files in a package's native/ folder: a kernel's abi::NativeCode, between lines of checksums. Those tie
// it to its .cl file and the manifest, so that an edit to either is never passed over.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "runtime/launch/packaged_kernel.h"

namespace pyker::aot {

inline constexpr const char* kNativeFolder = "native";
inline constexpr std::string_view kNativeFileMark = "# Native code, written by pyker compile.";

/// As a path from the package's folder: "sum.cl" gives "native/sum.txt".
std::string native_file_name(const std::string& source_file);

/// Writes and opens the native files that go with one manifest.
class NativeFiles {
 public:
  explicit NativeFiles(std::string_view manifest);

  /// `source` is the text of `source_file`.
  std::string write(const std::string& source_file, std::string_view source, std::string_view json) const;

  /// `text` is that of the native file, if there is one.
  runtime::NativeFile open(const std::string& source_file, std::string_view source,
                           std::optional<std::string_view> text) const;

 private:
  std::string manifest_checksum_;
};

}  // namespace pyker::aot
