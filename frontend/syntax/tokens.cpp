#include "frontend/syntax/tokens.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "frontend/syntax/literals.h"
#include "frontend/syntax/unicode.h"

namespace pyker::syntax {
namespace {

// CPython's limits.
constexpr std::size_t kMaxBrackets = 200;
constexpr std::size_t kMaxBlocks = 100;

/// Tabs are measured in two ways. Indentation is consistent if both agree on which line is deeper.
struct Indentation {
  int wide = 0;    // With tab stops 8 apart.
  int narrow = 0;  // With a tab as one space.
  bool holds_cases = false;
};

std::size_t symbol_length(std::string_view text) {
  const char first = text[0];
  const char second = text.size() > 1 ? text[1] : '\0';
  const auto among = [&](std::string_view set) { return set.find(first) != std::string_view::npos; };
  if (among("()[]{},;~")) return 1;
  if (first == '.') return text.starts_with("...") ? 3 : 1;
  if (second == first && among("*/<>")) return text.substr(2).starts_with('=') ? 3 : 2;
  if (text.starts_with("->") || text.starts_with("!=")) return 2;
  if (among("+-*/%@&|^<>=:")) return second == '=' ? 2 : 1;
  return 0;
}

/// Spaces and marks that come with pasted text. The grammar would skip some of them.
bool is_invisible(char32_t c) {
  return (c >= 0x80 && c <= 0xA0) || c == 0x1680 || (c >= 0x2000 && c <= 0x200F) ||
         (c >= 0x2028 && c <= 0x202F) || c == 0x205F || c == 0x2060 || c == 0x3000 || c == 0xFEFF;
}

bool opens_block(const Token& token) {
  return token.is_any({"if", "elif", "else", "for", "while", "def", "class", "try", "except", "finally",
                       "with", "async", "match", "case"});
}

class Tokenizer {
 public:
  Tokenizer(const SourceText& source, Extent extent)
      : source_(source), text_(source.text), extent_(extent), line_(source.first_line) {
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
  char peek() const { return position_ < text_.size() ? text_[position_] : '\0'; }
  bool at_end() const { return position_ >= text_.size(); }
  std::span<Token> last_line() {
    return std::span(tokens_).subspan(line_begin_, tokens_.size() - line_begin_ - 1);
  }
  bool awaits_block() { return last_line().back().is(":"); }

  [[noreturn]] void refuse(const Token& token, std::string message, std::string note = {}) const {
    const std::size_t begin = token.text.data() - text_.data();
    source_.refuse(begin, begin + token.text.size(), std::move(message), std::move(note));
  }
  [[noreturn]] void refuse_here(std::string message, std::string note = {}) const {
    source_.refuse(position_, position_ + 1, std::move(message), std::move(note));
  }
  [[noreturn]] void refuse_missing_block(const Token& place) {
    const Token& opener = last_line().front();
    refuse(place, fmt::format("expected an indented block after '{}' on line {}", opener.text, opener.line));
  }

  void skip_line_end() {
    position_ += text_.substr(position_).starts_with("\r\n") ? 2 : 1;
    line_start_ = position_;
    ++line_;
  }
  void skip_comment() {
    while (!at_end() && !is_line_end(peek())) ++position_;
  }
  void skip_continuation() {
    const std::size_t backslash = position_++;
    if (is_line_end(peek())) {
      skip_line_end();
      if (!at_end()) return;
    }
    source_.refuse(backslash, backslash + 1,
                   at_end() ? "the text ends after a line continuation"
                            : "nothing may follow the '\\' that continues a line");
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
    while (!at_end() && !(is_line_end(peek()) && brackets_.empty())) {
      const char next = peek();
      if (next == ' ' || next == '\t' || next == '\f') {
        ++position_;
      } else if (next == '#') {
        skip_comment();
      } else if (is_line_end(next)) {
        skip_line_end();
      } else if (next == '\\') {
        skip_continuation();
      } else {
        read_token();
      }
    }
    if (!brackets_.empty()) {
      const Token& bracket = tokens_[brackets_.back()];
      refuse(bracket, fmt::format("'{}' was never closed", bracket.text));
    }
    const Token last = tokens_.back();
    tokens_.push_back({Token::Kind::Newline, last.text.substr(last.text.size()), last.end_line,
                       last.end_column, last.end_line, last.end_column});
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

  void read_token() {
    const std::string_view rest = text_.substr(position_);
    Token token{.line = line_, .column = static_cast<int>(position_ - line_start_)};
    std::size_t length = 0;
    if (starts_string(rest)) {
      token.kind = Token::Kind::String;
      length = scan_string(source_, position_) - position_;
    } else if (starts_number(rest)) {
      token.kind = Token::Kind::Number;
      length = scan_number(source_, position_) - position_;
    } else if (is_name_character(rest[0])) {
      length = name_length(rest);
      token.kind = is_keyword(rest.substr(0, length)) ? Token::Kind::Keyword : Token::Kind::Name;
    } else {
      token.kind = Token::Kind::Symbol;
      length = symbol_length(rest);
      if (length == 0 || rest.starts_with("<>")) refuse_symbol(rest[0]);
      track_bracket(rest[0]);
    }
    token.text = rest.substr(0, length);
    for (const std::size_t end = position_ + length; position_ < end;) {
      if (is_line_end(peek())) {
        skip_line_end();
      } else {
        ++position_;
      }
    }
    token.end_line = line_;
    token.end_column = static_cast<int>(position_ - line_start_);
    tokens_.push_back(token);
  }

  std::size_t name_length(std::string_view text) const {
    std::string_view rest = text;
    while (!rest.empty() && is_name_character(rest[0])) {
      const std::size_t offset = position_ + text.size() - rest.size();
      if (const char32_t character = take_character(rest); is_invisible(character)) {
        source_.refuse(offset, offset + 1,
                       fmt::format("invisible character U+{:04X}", static_cast<unsigned>(character)),
                       "remove it, or write a plain space");
      }
    }
    return text.size() - rest.size();
  }

  [[noreturn]] void refuse_symbol(char symbol) const {
    if (symbol == '<') source_.refuse(position_, position_ + 2, "'<>' is not an operator", "write !=");
    if (symbol == '`') refuse_here("backticks are not Python 3", "write repr(...)");
    if (symbol > ' ' && symbol <= '~') refuse_here(fmt::format("invalid character '{}'", symbol));
    refuse_here(fmt::format("invalid character U+{:04X}", static_cast<int>(symbol)));
  }

  void track_bracket(char symbol) {
    constexpr std::string_view kOpening = "([{";
    constexpr std::string_view kClosing = ")]}";
    if (kOpening.find(symbol) != std::string_view::npos) {
      if (brackets_.size() == kMaxBrackets) refuse_here("brackets are nested too deeply");
      brackets_.push_back(tokens_.size());
    } else if (const auto kind = kClosing.find(symbol); kind != std::string_view::npos) {
      if (brackets_.empty()) refuse_here(fmt::format("'{}' closes nothing", symbol));
      const Token& opening = tokens_[brackets_.back()];
      if (opening.text[0] != kOpening[kind]) {
        refuse_here(
            fmt::format("'{}' does not match the '{}' on line {}", symbol, opening.text, opening.line));
      }
      brackets_.pop_back();
    }
  }

  const SourceText& source_;
  std::string_view text_;
  Extent extent_;
  std::size_t position_ = 0;
  std::size_t line_start_ = 0;
  int line_;
  std::vector<Token> tokens_;
  std::size_t line_begin_ = 0;         // The first token of the latest logical line.
  std::vector<std::size_t> brackets_;  // The tokens that are still open.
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
