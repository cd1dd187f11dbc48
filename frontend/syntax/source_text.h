// Python text before it has tokens: its lines and its characters.
#pragma once

#include <string>
#include <string_view>

#include "frontend/syntax/names.h"
#include "support/source_span.h"

namespace pyker::syntax {

/// A place in a SourceText.
struct Position {
  std::size_t offset = 0;
  int line = 0;
  int column = 0;
};

/// Text as the user gave it, with any line ends, from the start of line `first_line`.
struct SourceText {
  std::string path;
  std::string_view text;
  int first_line = 1;
  Normaliser normaliser;  // May be empty.

  /// The same file from line `number` on; its text is empty if there is no such line.
  SourceText from_line(int number) const;

  /// The place `count` bytes after `from`.
  Position advance(Position from, std::size_t count) const;

  /// The first `length` bytes, with "\n" line ends.
  SourceFilePtr to_file(std::size_t length) const;

  /// Refuses NUL bytes and whatever is not UTF-8 in the first `length` bytes.
  void check_characters(std::size_t length) const;

  /// Throws a CompileError about the bytes from `begin` to `end`.
  [[noreturn]] void refuse(std::size_t begin, std::size_t end, std::string message,
                           std::string note = {}) const;
};

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

constexpr bool is_line_end(char character) { return character == '\n' || character == '\r'; }

}  // namespace pyker::syntax
