// Reads tokens one by one, and matches brackets. It knows nothing of statements or indentation.
#pragma once

#include <string>

#include "frontend/syntax/tokens.h"

namespace pyker::syntax {

enum class Enclosure : std::uint8_t {
  Text,   // The expression runs to the end of the text.
  Field,  // It runs to the `=`, `!`, `:` or `}` of an f-string's field.
};

class TokenScanner {
 public:
  TokenScanner(const SourceText& source, Position start);

  /// One logical line: an expression, between round brackets that have no width.
  TokenList read_enclosed(Enclosure enclosure);

 protected:
  char peek() const { return position_ < text_.size() ? text_[position_] : '\0'; }
  bool at_end() const { return position_ >= text_.size(); }

  /// Reads one token, or skips one thing that lies between tokens.
  void step();
  void end_line();
  void skip_line_end();
  void skip_comment();
  void skip_continuation();

  [[noreturn]] void refuse(const Token& token, std::string message, std::string note = {}) const;
  [[noreturn]] void refuse_here(std::string message, std::string note = {}) const;

  const SourceText& source_;
  std::string_view text_;
  std::size_t position_;
  std::vector<Token> tokens_;
  std::vector<std::size_t> brackets_;  // The tokens that are still open.

 private:
  void read_token();
  std::size_t name_length(std::string_view text) const;
  [[noreturn]] void refuse_symbol(char symbol) const;
  void track_bracket(char symbol);

  std::size_t line_start_;
  int line_;
};

}  // namespace pyker::syntax
