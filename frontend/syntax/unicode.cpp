#include "frontend/syntax/unicode.h"

#include <algorithm>
#include <array>

namespace pyker::syntax {
namespace {

// The lowest character that needs this many continuation bytes.
constexpr std::array<char32_t, 4> kLowest{0, 0x80, 0x800, 0x10000};

bool is_surrogate(char32_t character) { return character >= 0xD800 && character <= 0xDFFF; }

}  // namespace

char32_t take_character(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  const std::size_t following = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
  if (lead < 0xC0 || lead > 0xF4 || text.size() < following) return kInvalidCharacter;
  char32_t character = lead & (0x3FU >> following);
  for (std::size_t index = 0; index < following; ++index) {
    const auto byte = static_cast<unsigned char>(text[index]);
    if ((byte & 0xC0) != 0x80) return kInvalidCharacter;
    character = character << 6 | (byte & 0x3FU);
  }
  if (character < kLowest[following] || character > 0x10FFFF || is_surrogate(character)) {
    return kInvalidCharacter;
  }
  text.remove_prefix(following);
  return character;
}

void append_character(std::string& text, char32_t character) {
  if (is_surrogate(character)) character = 0xFFFD;
  int following = 3;
  while (character < kLowest[following]) --following;
  static constexpr std::array<unsigned, 4> kLeads{0, 0xC0, 0xE0, 0xF0};
  text += static_cast<char>(kLeads[following] | character >> (6 * following));
  while (following-- > 0) text += static_cast<char>(0x80 | (character >> (6 * following) & 0x3F));
}

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

}  // namespace pyker::syntax
