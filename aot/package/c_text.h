// Python's names and texts, made safe to write in C and C++.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace pyker::aot {

/// ASCII letters and digits, with single underscores between them. It may be empty, or start with a digit.
std::string c_word(std::string_view name);

/// Gives each name of one scope a different identifier.
class CNames {
 public:
  /// `wanted`, with a number after it if it is taken.
  std::string claim(const std::string& wanted);
  /// As near to the Python name as keywords and the standard headers' macros allow.
  std::string claim_parameter(std::string_view name);

 private:
  std::set<std::string> taken_;
};

/// A comment that ends with a new line, whatever the text holds.
std::string c_comment(std::string_view text);

/// An expression for the text's bytes and a terminator.
std::string c_string(std::string_view text);

}  // namespace pyker::aot
