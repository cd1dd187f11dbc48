// Numbers and strings: where they end, and what they mean.
#pragma once

#include <string_view>

#include "frontend/syntax/source_text.h"
#include "frontend/syntax/tree.h"

namespace pyker::syntax {

/// All bytes beyond ASCII pass. The grammar knows which of those characters are letters.
constexpr bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

/// A string's prefix and quote.
struct Opening {
  bool raw = false;
  bool bytes = false;
  bool formatted = false;
  bool is_template = false;  // A t-string, which is `formatted` too.
  std::size_t prefix_length = 0;
  std::string_view quote;  // Empty if the text does not open a string.
};

Opening read_opening(std::string_view text);

bool starts_number(std::string_view text);
bool starts_string(std::string_view text);

/// The offset just past the literal that starts at `begin`. They refuse a malformed one.
std::size_t scan_number(const SourceText& source, std::size_t begin);
std::size_t scan_string(const SourceText& source, std::size_t begin);

/// An Integer, a Float or an Imaginary.
Expr number_value(std::string_view literal, const SourceSpan& span);

/// What the text between a string's quotes or fields means. The escape \N{...} is kept as it is written.
std::string string_value(std::string_view body, const Opening& opening, const SourceSpan& span);

}  // namespace pyker::syntax
