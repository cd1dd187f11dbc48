#include "aot/python_text.h"

#include <fmt/core.h>

#include "frontend/syntax/unicode.h"

namespace pyker::aot {
namespace {

void append_escaped(std::string& literal, char32_t character) {
  if (character < ' ' || character == 0x7F) {
    literal += fmt::format("\\x{:02x}", static_cast<unsigned>(character));
  } else {
    syntax::append_character(literal, character);
  }
}

}  // namespace

std::string docstring(std::string_view text) {
  std::string literal = R"(""")";
  while (!text.empty()) {
    const char32_t character = syntax::take_character(text);
    if (character == '\\' || (character == '"' && (text.empty() || text.front() == '"'))) literal += '\\';
    if (character == '\n') {
      literal += '\n';
    } else {
      append_escaped(literal, character == syntax::kInvalidCharacter ? U'\uFFFD' : character);
    }
  }
  return literal + R"(""")";
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  while (!text.empty()) {
    const auto first_byte = static_cast<unsigned char>(text.front());
    const char32_t character = syntax::take_character(text);
    if (character == '\\' || character == '"') literal += '\\';
    if (character == syntax::kInvalidCharacter) {
      literal += fmt::format("\\udc{:02x}", first_byte);
    } else {
      append_escaped(literal, character);
    }
  }
  return literal + '"';
}

}  // namespace pyker::aot
