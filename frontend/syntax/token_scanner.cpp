#include "frontend/syntax/token_scanner.h"

#include <fmt/core.h>

#include "frontend/syntax/literals.h"
#include "frontend/syntax/unicode.h"

namespace pyker::syntax {
namespace {

constexpr std::size_t kMaxBrackets = 200;  // CPython's limit.
constexpr std::size_t kMaxTokens = 1'000'000;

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

bool ends_field(std::string_view text) {
  if (text.starts_with('!') || text.starts_with('=')) return !text.substr(1).starts_with('=');
  return text.starts_with('}') || text.starts_with(':');
}

}  // namespace

TokenScanner::TokenScanner(const SourceText& source, Position start)
    : source_(source),
      text_(source.text),
      position_(start.offset),
      line_start_(start.offset - start.column),
      line_(start.line) {}

TokenList TokenScanner::read_enclosed(Enclosure enclosure) {
  const auto add_bracket = [&](std::string_view bracket) {
    const int column = static_cast<int>(position_ - line_start_);
    tokens_.push_back({Token::Kind::Symbol, bracket, line_, column, line_, column});
  };
  add_bracket("(");
  tokens_[0].depth = 0;
  const bool is_field = enclosure == Enclosure::Field;
  while (!at_end() && !(is_field && brackets_.empty() && ends_field(text_.substr(position_)))) step();
  if (tokens_.size() == 1) refuse_here("expected an expression");
  add_bracket(")");
  end_line();
  return {std::move(tokens_), position_};
}

void TokenScanner::step() {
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

void TokenScanner::end_line() {
  if (!brackets_.empty()) {
    const Token& bracket = tokens_[brackets_.back()];
    refuse(bracket, fmt::format("'{}' was never closed", bracket.text));
  }
  const Token last = tokens_.back();
  tokens_.push_back({Token::Kind::Newline, last.text.substr(last.text.size()), last.end_line, last.end_column,
                     last.end_line, last.end_column});
}

void TokenScanner::refuse(const Token& token, std::string message, std::string note) const {
  const std::size_t begin = token.text.data() - text_.data();
  source_.refuse(begin, begin + token.text.size(), std::move(message), std::move(note));
}

void TokenScanner::refuse_here(std::string message, std::string note) const {
  source_.refuse(position_, position_ + 1, std::move(message), std::move(note));
}

void TokenScanner::skip_line_end() {
  position_ += text_.substr(position_).starts_with("\r\n") ? 2 : 1;
  line_start_ = position_;
  ++line_;
}

void TokenScanner::skip_comment() {
  while (!at_end() && !is_line_end(peek())) ++position_;
}

void TokenScanner::skip_continuation() {
  const std::size_t backslash = position_++;
  if (is_line_end(peek())) {
    skip_line_end();
    if (!at_end()) return;
  }
  source_.refuse(backslash, backslash + 1,
                 at_end() ? "the text ends after a line continuation"
                          : "nothing may follow the '\\' that continues a line");
}

void TokenScanner::read_token() {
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
  if (tokens_.size() >= kMaxTokens) {
    refuse_here(fmt::format("this code has more than {} tokens", kMaxTokens));
  }
  token.end_line = line_;
  token.end_column = static_cast<int>(position_ - line_start_);
  tokens_.push_back(token);
}

std::size_t TokenScanner::name_length(std::string_view text) const {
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

void TokenScanner::refuse_symbol(char symbol) const {
  if (symbol == '<') source_.refuse(position_, position_ + 2, "'<>' is not an operator", "write !=");
  if (symbol == '`') refuse_here("backticks are not Python 3", "write repr(...)");
  if (symbol > ' ' && symbol <= '~') refuse_here(fmt::format("invalid character '{}'", symbol));
  refuse_here(fmt::format("invalid character U+{:04X}", static_cast<int>(symbol)));
}

void TokenScanner::track_bracket(char symbol) {
  constexpr std::string_view kOpening = "([{";
  constexpr std::string_view kClosing = ")]}";
  if (kOpening.find(symbol) != std::string_view::npos) {
    if (brackets_.size() == kMaxBrackets) refuse_here("brackets are nested too deeply");
    brackets_.push_back(tokens_.size());
  } else if (const auto kind = kClosing.find(symbol); kind != std::string_view::npos) {
    if (brackets_.empty()) refuse_here(fmt::format("'{}' closes nothing", symbol));
    const Token& opening = tokens_[brackets_.back()];
    if (opening.text[0] != kOpening[kind]) {
      refuse_here(fmt::format("'{}' does not match the '{}' on line {}", symbol, opening.text, opening.line));
    }
    brackets_.pop_back();
  }
}

}  // namespace pyker::syntax
