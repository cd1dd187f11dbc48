// Positions in the user's Python files.
#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace pyker {

/// Python source as UTF-8 with "\n" line ends. It may be an excerpt that starts at `first_line`.
struct SourceFile {
  std::string path;
  std::string text;
  int first_line = 1;

  /// The text of a line without its end; empty if there is no such line.
  std::string_view line(int number) const;
};

/// Lines count from 1, and columns count bytes from 0, as in CPython's `ast`. Whoever holds the syntax tree
/// or the IR keeps `file` alive. It is null in IR that was built with no source.
struct SourceSpan {
  const SourceFile* file = nullptr;
  int line = 0;
  int column = 0;
  int end_line = 0;
  int end_column = 0;

  bool operator==(const SourceSpan&) const = default;
};

using SourceFilePtr = std::shared_ptr<const SourceFile>;

}  // namespace pyker
