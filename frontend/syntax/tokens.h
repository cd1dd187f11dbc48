// Python's tokens, logical lines and indentation. The grammar is too forgiving about all three.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "frontend/syntax/source_text.h"

namespace pyker::syntax {

struct Token {
  enum class Kind : std::uint8_t {
    Name,
    Keyword,  // Also `match`, `case` and `type`, where they act as keywords.
    Number,
    String,
    Symbol,
    Newline,  // Ends every logical line. It is empty, and lies right after the line's last token.
  };
  static constexpr int kInsideLine = -1;

  Kind kind = Kind::Newline;
  std::string_view text;
  int line = 0;
  int column = 0;
  int end_line = 0;
  int end_column = 0;
  /// The number of blocks around the first token of a logical line.
  int depth = kInsideLine;

  /// Whether it is this keyword or symbol.
  bool is(std::string_view spelling) const { return text == spelling && kind != Kind::Name; }
  bool is_any(std::initializer_list<std::string_view> spellings) const;
};

enum class Extent : std::uint8_t {
  File,
  Definition,  // The decorators and the statement that the text begins with, at any indentation.
  Expression,  // As `eval` reads it: it may be indented.
};

struct TokenList {
  std::vector<Token> tokens;
  std::size_t length = 0;  // Of the text that was read.
};

/// Refuses bad literals, unbalanced brackets and bad indentation. The tokens point into `source.text`.
TokenList tokenize(const SourceText& source, Extent extent);

bool is_keyword(std::string_view name);

}  // namespace pyker::syntax
