#include "aot/package/c_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "frontend/syntax/unicode.h"
#include "support/words.h"

namespace pyker::aot {
namespace {

// The keywords of C and C++, and the macros in lower case that compilers and common headers define.
constexpr std::string_view kReserved =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return"
    " co_yield compl complex concept const const_cast consteval constexpr constinit continue decltype default"
    " delete do double dynamic_cast else enum errno explicit export extern false far float for friend goto"
    " i386 if imaginary inline int linux long math_errhandling mutable namespace near new noexcept noreturn"
    " not not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " restrict return short signed sizeof static static_assert static_cast stderr stdin stdout struct switch"
    " template this thread_local throw true try typedef typeid typename typeof typeof_unqual union unix"
    " unsigned using virtual void volatile while xor xor_eq I ";

bool is_digit(char32_t character) { return character >= '0' && character <= '9'; }
bool is_capital(char32_t character) { return character >= 'A' && character <= 'Z'; }

bool is_letter_or_digit(char32_t character) {
  return is_digit(character) || is_capital(character) || (character >= 'a' && character <= 'z');
}

bool may_be_taken_by_c(const std::string& word) {
  const bool may_be_macro = word.size() > 1 && is_capital(word.front());
  return may_be_macro || word.ends_with("_t") || word.starts_with("pyker_") || is_among(kReserved, word);
}

/// Controls could end a line, and compilers warn of the marks that turn the direction of text.
bool is_unsafe(char32_t character) {
  return character < ' ' || character == 0x7F || character == syntax::kInvalidCharacter ||
         character == 0x200E || character == 0x200F || (character >= 0x202A && character <= 0x202E) ||
         (character >= 0x2066 && character <= 0x2069);
}

std::vector<std::string> safe_lines(std::string_view text) {
  std::vector<std::string> lines(1);
  while (!text.empty()) {
    const char32_t character = syntax::take_character(text);
    if (character == '\n') {
      lines.emplace_back();
      continue;
    }
    std::string& line = lines.back();
    const bool is_delimiter =
        (character == '/' && line.ends_with('*')) || (character == '*' && line.ends_with('/'));
    const bool is_trigraph = character == '/' && line.ends_with("??");
    if (is_delimiter || is_trigraph) line += ' ';
    syntax::append_character(line, is_unsafe(character) ? U' ' : character);
  }
  for (std::string& line : lines) line.erase(line.find_last_not_of(' ') + 1);
  while (lines.size() > 1 && lines.back().empty()) lines.pop_back();
  return lines;
}

}  // namespace

std::string c_word(std::string_view name) {
  std::string word;
  while (!name.empty()) {
    const char32_t character = syntax::take_character(name);
    if (is_letter_or_digit(character)) {
      word += static_cast<char>(character);
    } else if (character > 0x7F && character != syntax::kInvalidCharacter) {
      word += fmt::format("u{:04x}", static_cast<unsigned>(character));
    } else if (!word.empty() && word.back() != '_') {
      word += '_';
    }
  }
  if (word.ends_with('_')) word.pop_back();
  return word;
}

std::string CNames::claim(const std::string& wanted) {
  std::string name = wanted;
  for (int count = 2; !taken_.insert(name).second; ++count)
    name = fmt::format("{}{}{}", wanted, wanted.ends_with('_') ? "" : "_", count);
  return name;
}

std::string CNames::claim_parameter(std::string_view name) {
  std::string word = c_word(name);
  if (word.empty() || is_digit(word.front())) word.insert(0, "argument");
  return claim(may_be_taken_by_c(word) ? word + "_" : word);
}

std::string c_comment(std::string_view text) {
  const std::vector<std::string> lines = safe_lines(text);
  std::string comment = "/* " + lines.front();
  for (auto line = lines.begin() + 1; line != lines.end(); ++line)
    comment += line->empty() ? "\n *" : "\n * " + *line;
  return comment + " */\n";
}

std::string c_string(std::string_view text) {
  // C99 promises no longer literal.
  constexpr std::size_t kLongestLiteral = 4095;
  const bool is_literal = text.size() <= kLongestLiteral;
  std::string body;
  for (const char byte : text) {
    const auto code = static_cast<unsigned char>(byte);
    const std::string one =
        is_letter_or_digit(code) || byte == '_' ? std::string(1, byte) : fmt::format("\\{:03o}", code);
    body += is_literal ? one : "'" + one + "', ";
  }
  return is_literal ? '"' + body + '"' : "(const char[]){" + body + "0}";
}

}  // namespace pyker::aot
