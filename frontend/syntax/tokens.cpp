#include "frontend/syntax/tokens.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "frontend/syntax/token_scanner.h"

namespace pyker::syntax {
namespace {

constexpr std::size_t kMaxBlocks = 100;  // CPython's limit.

/// Tabs are measured in two ways. Indentation is consistent if both agree on which line is deeper.
struct Indentation {
  int wide = 0;    // With tab stops 8 apart.
  int narrow = 0;  // With a tab as one space.
  bool holds_cases = false;
};

bool opens_block(const Token& token) {
  return token.is_any({"if", "elif", "else", "for", "while", "def", "class", "try", "except", "finally",
                       "with", "async", "match", "case"});
}

/// Adds logical lines and indentation.
class Tokenizer : TokenScanner {
 public:
  Tokenizer(const SourceText& source, Extent extent)
      : TokenScanner(source, {.line = source.first_line}), extent_(extent) {
    if (extent == Extent::File) blocks_.emplace_back();
  }

  TokenList run() {
    std::size_t length = 0;
    for (Indentation indentation; find_line(indentation) && !ends_definition(indentation);) {
      enter_line(indentation);
      read_line();
      length = position_;
    }
    if (!tokens_.empty() && awaits_block()) refuse_missing_block(last_line().front());
    return {std::move(tokens_), extent_ == Extent::Definition ? length : text_.size()};
  }

 private:
  std::span<Token> last_line() {
    return std::span(tokens_).subspan(line_begin_, tokens_.size() - line_begin_ - 1);
  }
  bool awaits_block() { return last_line().back().is(":"); }

  [[noreturn]] void refuse_missing_block(const Token& place) {
    const Token& opener = last_line().front();
    refuse(place, fmt::format("expected an indented block after '{}' on line {}", opener.text, opener.line));
  }

  /// Moves to the first token of the next logical line, if there is one.
  bool find_line(Indentation& indentation) {
    indentation = {};
    int before_continuation = 0;
    while (!at_end()) {
      const char next = peek();
      if (next == ' ' || next == '\t') {
        indentation.wide = next == ' ' ? indentation.wide + 1 : (indentation.wide / 8 + 1) * 8;
        ++indentation.narrow;
        ++position_;
      } else if (next == '\f') {
        indentation = {};
        ++position_;
      } else if (next == '#') {
        skip_comment();
      } else if (is_line_end(next)) {
        skip_line_end();
        indentation = {};
        before_continuation = 0;
      } else if (next == '\\') {
        if (before_continuation == 0) before_continuation = indentation.wide;
        skip_continuation();
      } else {
        if (before_continuation != 0) indentation = {before_continuation, before_continuation};
        return true;
      }
    }
    return false;
  }

  bool ends_definition(const Indentation& indentation) {
    return extent_ == Extent::Definition && !tokens_.empty() && indentation.wide <= blocks_.front().wide &&
           !(blocks_.size() == 1 && last_line().front().is("@"));
  }

  void enter_line(Indentation indentation) {
    if (blocks_.empty()) blocks_.push_back(indentation);
    const bool expected = !tokens_.empty() && awaits_block();
    const bool deeper = indentation.wide > blocks_.back().wide;
    if (!deeper) {
      while (blocks_.size() > 1 && indentation.wide < blocks_.back().wide) blocks_.pop_back();
      if (indentation.wide != blocks_.back().wide) {
        refuse_here("this line's indentation matches no enclosing block");
      }
    }
    if (deeper ? indentation.narrow <= blocks_.back().narrow : indentation.narrow != blocks_.back().narrow) {
      refuse_here("inconsistent use of tabs and spaces in indentation", "indent with spaces only");
    }
    if (expected && !deeper) refuse_missing_block({.text = text_.substr(position_, 1)});
    if (!deeper) return;
    if (!expected) refuse_here("unexpected indent");
    if (blocks_.size() >= kMaxBlocks) refuse_here("blocks are nested too deeply");
    indentation.holds_cases = last_line().front().is("match");
    blocks_.push_back(indentation);
  }

  void read_line() {
    line_begin_ = tokens_.size();
    while (!at_end() && !(is_line_end(peek()) && brackets_.empty())) step();
    end_line();
    tokens_[line_begin_].depth = static_cast<int>(blocks_.size()) - 1;
    mark_soft_keywords();
    check_colon();
  }

  void mark_soft_keywords() {
    const std::span<Token> line = last_line();
    if ((line[0].text == "match" && line.size() > 2 && awaits_block()) ||
        (line[0].text == "case" && blocks_.back().holds_cases)) {
      line[0].kind = Token::Kind::Keyword;
    }
    for (std::size_t index = 0; index + 2 < line.size(); ++index) {
      if (line[index].text == "type" && line[index + 1].kind == Token::Kind::Name &&
          (index == 0 || line[index - 1].is_any({";", ":"}))) {
        line[index].kind = Token::Kind::Keyword;
      }
    }
  }

  /// Done here, since a wrong colon would otherwise show as bad indentation on the next line.
  void check_colon() {
    const std::span<Token> line = last_line();
    if (!opens_block(line.front())) {
      if (awaits_block())
        refuse(line.back(), "invalid syntax: only a statement that opens a block ends in ':'");
      return;
    }
    int open = 0;
    for (const Token& token : line) {
      if (token.kind != Token::Kind::Symbol) continue;
      if (open == 0 && token.is(":")) return;
      open += token.is_any({"(", "[", "{"}) ? 1 : token.is_any({")", "]", "}"}) ? -1 : 0;
    }
    refuse(tokens_.back(), "expected ':'");
  }

  Extent extent_;
  std::size_t line_begin_ = 0;  // The first token of the latest logical line.
  std::vector<Indentation> blocks_;
};

}  // namespace

bool Token::is_any(std::initializer_list<std::string_view> spellings) const {
  return kind != Kind::Name && std::find(spellings.begin(), spellings.end(), text) != spellings.end();
}

TokenList tokenize(const SourceText& source, Extent extent) { return Tokenizer(source, extent).run(); }

bool is_keyword(std::string_view name) {
  static constexpr std::array<std::string_view, 35> kSorted{
      "False", "None",     "True",  "and",    "as",   "assert", "async",  "await",    "break",
      "class", "continue", "def",   "del",    "elif", "else",   "except", "finally",  "for",
      "from",  "global",   "if",    "import", "in",   "is",     "lambda", "nonlocal", "not",
      "or",    "pass",     "raise", "return", "try",  "while",  "with",   "yield"};
  return name.size() > 1 && std::binary_search(kSorted.begin(), kSorted.end(), name);
}

}  // namespace pyker::syntax
