#include "frontend/syntax/source_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "frontend/diagnostic.h"
#include "frontend/syntax/unicode.h"

namespace pyker::syntax {

SourceText SourceText::from_line(int number) const {
  std::string_view rest = number < first_line ? std::string_view() : text;
  // Both searches are kept from line to line, so that neither kind of line end makes this quadratic.
  std::size_t position = 0;
  std::size_t next_return = rest.find('\r');
  std::size_t next_feed = rest.find('\n');
  for (int line = first_line; line < number; ++line) {
    const std::size_t end = std::min(next_return, next_feed);
    if (end == std::string_view::npos) return {path, {}, number, normaliser};
    position = end + (next_feed == end + 1 ? 2 : 1);
    if (next_return < position) next_return = rest.find('\r', position);
    if (next_feed < position) next_feed = rest.find('\n', position);
  }
  return {path, rest.substr(position), number, normaliser};
}

Position SourceText::advance(Position from, std::size_t count) const {
  for (const std::size_t end = std::min(from.offset + count, text.size()); from.offset < end; ++from.offset) {
    ++from.column;
    if (is_line_end(text[from.offset]) && !text.substr(from.offset).starts_with("\r\n")) {
      ++from.line;
      from.column = 0;
    }
  }
  return from;
}

SourceFilePtr SourceText::to_file(std::size_t length) const {
  SourceFile file{path, {}, first_line};
  std::string_view rest = text.substr(0, length);
  for (std::size_t end = rest.find('\r'); end != std::string_view::npos; end = rest.find('\r')) {
    file.text += rest.substr(0, end);
    rest.remove_prefix(end + 1);
    if (!rest.starts_with('\n')) file.text += '\n';
  }
  file.text += rest;
  return std::make_shared<const SourceFile>(std::move(file));
}

void SourceText::check_characters(std::size_t length) const {
  for (std::size_t offset = 0; offset < length;) {
    const auto byte = static_cast<unsigned char>(text[offset]);
    if (byte == 0)
      refuse(offset, offset + 1, "Python source cannot hold a NUL byte", "save the file as UTF-8 text");
    if (byte < 0x80) {
      ++offset;
      continue;
    }
    std::string_view rest = text.substr(offset);
    if (take_character(rest) == kInvalidCharacter) {
      refuse(offset, offset + 1, fmt::format("the byte 0x{:02X} is not valid UTF-8", byte),
             "save the file as UTF-8, or name its encoding on the first line: # coding: latin-1");
    }
    offset = text.size() - rest.size();
  }
}

void SourceText::refuse(std::size_t begin, std::size_t end, std::string message, std::string note) const {
  const SourceFilePtr before = to_file(begin);
  const int line = first_line + static_cast<int>(std::count(before->text.begin(), before->text.end(), '\n'));
  const int column = static_cast<int>(before->text.size() - (before->text.rfind('\n') + 1));
  const SourceFilePtr file = to_file(text.find_first_of("\r\n", begin));
  frontend::refuse({file.get(), line, column, line, column + static_cast<int>(end - begin)},
                   std::move(message), std::move(note));
}

}  // namespace pyker::syntax
