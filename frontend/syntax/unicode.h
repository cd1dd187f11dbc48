// UTF-8, a character at a time.
#pragma once

#include <string>
#include <string_view>

namespace pyker::syntax {

inline constexpr char32_t kInvalidCharacter = 0xFFFFFFFF;

/// Removes the first character of `text`, which is not empty. If that is not UTF-8, removes one byte and
/// gives kInvalidCharacter.
char32_t take_character(std::string_view& text);

/// A surrogate, which UTF-8 cannot hold, becomes U+FFFD.
void append_character(std::string& text, char32_t character);

bool is_ascii(std::string_view text);

}  // namespace pyker::syntax
