#include "frontend/syntax/literals.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "frontend/diagnostic.h"
#include "frontend/syntax/unicode.h"

namespace pyker::syntax {
namespace {

constexpr int kMaxFieldDepth = 150;

char at(std::string_view text, std::size_t index) { return index < text.size() ? text[index] : '\0'; }
char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

bool is_digit(char c, int base = 10) {
  if (c >= '0' && c <= '9') return c - '0' < base;
  return base == 16 && lower(c) >= 'a' && lower(c) <= 'f';
}

int base_of(std::string_view number) {
  const char letter = number[0] == '0' ? lower(at(number, 1)) : '\0';
  return letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
}

/// Skips digits with single underscores between them.
std::size_t skip_digits(std::string_view text, std::size_t index, int base = 10) {
  while (is_digit(at(text, index), base)) {
    index += at(text, index + 1) == '_' && is_digit(at(text, index + 2), base) ? 2 : 1;
  }
  return index;
}

/// Python still allows `1if x else y`.
bool starts_with_infix_keyword(std::string_view text) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"and", "else", "for", "if", "in", "is", "not", "or"},
      [&](std::string_view keyword) { return text.starts_with(keyword); });
}

/// Finds the end of a string. The fields of an f-string may hold further strings, with any quotes.
class StringScanner {
 public:
  StringScanner(const SourceText& source, std::size_t begin, int depth)
      : source_(source), opening_(read_opening(source.text.substr(begin))), begin_(begin), depth_(depth) {}

  std::size_t run() {
    position_ = begin_ + opening_.prefix_length + opening_.quote.size();
    while (!at_quote()) {
      if (opening_.formatted && (rest().starts_with("{{") || rest().starts_with("}}"))) {
        position_ += 2;
      } else if (opening_.formatted && peek() == '}') {
        source_.refuse(position_, position_ + 1, "a single '}' is not allowed in an f-string", "write }}");
      } else {
        skip_text();
      }
    }
    return position_ + opening_.quote.size();
  }

 private:
  std::string_view rest() const { return source_.text.substr(std::min(position_, source_.text.size())); }
  bool at_quote() const { return rest().starts_with(opening_.quote); }
  [[noreturn]] void refuse(std::string message) const {
    source_.refuse(begin_, begin_ + opening_.prefix_length + opening_.quote.size(), std::move(message));
  }
  char peek() const {
    if (rest().empty()) refuse("this string is never closed");
    return rest().front();
  }

  void skip_text() {
    const char next = peek();
    if (is_line_end(next) && opening_.quote.size() == 1) refuse("this string is not closed on its line");
    ++position_;
    if (next == '{' && opening_.formatted) skip_field();
    if (next != '\\' || (opening_.formatted && (peek() == '{' || peek() == '}'))) return;
    if (opening_.formatted && !opening_.raw && rest().starts_with("N{")) {
      while (peek() != '}' && !at_quote()) ++position_;
      if (at_quote()) refuse("this string has a \\N{ that is never closed");
    }
    position_ += rest().starts_with("\r\n") ? 2 : 1;
  }

  void skip_field() {
    if (++depth_ > kMaxFieldDepth) refuse("f-strings are nested too deeply");
    if (peek() == '}') refuse("this f-string has an empty field");
    for (int open = 0; open > 0 || (peek() != '}' && peek() != ':');) {
      const char next = peek();
      if (starts_string(rest())) {
        position_ = StringScanner(source_, position_, depth_).run();
      } else if (is_name_character(next)) {
        while (is_name_character(peek())) ++position_;
      } else if (next == '#') {
        while (!is_line_end(peek())) ++position_;
      } else {
        open += next == '(' || next == '[' || next == '{'   ? 1
                : next == ')' || next == ']' || next == '}' ? -1
                                                            : 0;
        ++position_;
      }
    }
    while (peek() != '}') {
      if (at_quote()) refuse("this f-string has a '{' that is never closed");
      skip_text();
    }
    ++position_;
    --depth_;
  }

  const SourceText& source_;
  Opening opening_;
  std::size_t begin_;
  std::size_t position_ = 0;
  int depth_;
};

/// Decodes the escape that `body` starts with, just after its backslash.
void take_escape(std::string_view& body, bool bytes, std::string& value, const SourceSpan& span) {
  constexpr std::string_view kLetters = "\\'\"abfnrtv";
  constexpr std::string_view kMeanings = "\\'\"\a\b\f\n\r\t\v";
  const char letter = body.front();
  if (const auto simple = kLetters.find(letter); simple != std::string_view::npos) {
    value += kMeanings[simple];
    body.remove_prefix(1);
    return;
  }
  if (is_line_end(letter)) {
    body.remove_prefix(body.starts_with("\r\n") ? 2 : 1);
    return;
  }
  const std::size_t hex_digits = letter == 'x' ? 2 : bytes ? 0 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
  if (hex_digits == 0 && !is_digit(letter, 8)) {
    if (letter == 'N' && !bytes && (at(body, 1) != '{' || body.find('}') == std::string_view::npos)) {
      frontend::refuse(span, "the escape \\N needs a name in braces", "for a backslash, write \\\\");
    }
    value += '\\';
    return;
  }
  const std::string_view digits = hex_digits != 0 ? body.substr(1, hex_digits) : body.substr(0, 3);
  std::uint32_t code = 0;
  const char* end =
      std::from_chars(digits.data(), digits.data() + digits.size(), code, hex_digits != 0 ? 16 : 8).ptr;
  if (static_cast<std::size_t>(end - digits.data()) < hex_digits || code > 0x10FFFF) {
    frontend::refuse(
        span, fmt::format("the escape \\{} needs {} hex digits that name a character", letter, hex_digits),
        "for a backslash, write \\\\");
  }
  body.remove_prefix(end - body.data());
  if (bytes) {
    value += static_cast<char>(code);
  } else {
    append_character(value, code);
  }
}

/// Unlike from_chars, strtod gives infinity or zero out of range, as Python does. It is shown no point, which
/// it would read by the user's locale.
double float_value(std::string_view literal) {
  constexpr long long kBeyondAnyText = 1LL << 40;
  const std::size_t end = std::min(literal.find_first_not_of("0123456789."), literal.size());
  long long exponent = 0;
  if (lower(at(literal, end)) == 'e') {
    exponent = std::strtoll(std::string(literal.substr(end + 1)).c_str(), nullptr, 10);
    exponent = std::clamp(exponent, -kBeyondAnyText, kBeyondAnyText);
  }
  std::string digits(literal.substr(0, end));
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    exponent -= static_cast<long long>(digits.size() - point);
  }
  return std::strtod(fmt::format("{}e{}", digits, exponent).c_str(), nullptr);
}

}  // namespace

Opening read_opening(std::string_view text) {
  Opening opening;
  std::size_t& length = opening.prefix_length;
  if (lower(at(text, 0)) == 'u') {
    length = 1;
  } else {
    for (; length < 2; ++length) {
      const char letter = lower(at(text, length));
      if (letter == 'r' && !opening.raw) {
        opening.raw = true;
      } else if ((letter == 'b' || letter == 'f' || letter == 't') && !opening.bytes && !opening.formatted) {
        (letter == 'b' ? opening.bytes : opening.formatted) = true;
        opening.is_template = letter == 't';
      } else {
        break;
      }
    }
  }
  const char quote = at(text, length);
  if (quote != '"' && quote != '\'') return opening;
  opening.quote = text.substr(length, at(text, length + 1) == quote && at(text, length + 2) == quote ? 3 : 1);
  return opening;
}

bool starts_number(std::string_view text) { return is_digit(at(text, text.starts_with('.') ? 1 : 0)); }

bool starts_string(std::string_view text) { return !read_opening(text).quote.empty(); }

std::size_t scan_number(const SourceText& source, std::size_t begin) {
  const std::string_view text = source.text.substr(begin);
  std::size_t end = 0;
  if (const int base = base_of(text); base != 10) {
    const std::size_t digits = at(text, 2) == '_' ? 3 : 2;
    end = skip_digits(text, digits, base);
    if (end == digits) source.refuse(begin, begin + end, "this number has no digits");
  } else {
    const std::size_t whole = end = skip_digits(text, 0);
    if (at(text, end) == '.') end = skip_digits(text, end + 1);
    const std::size_t exponent = end + (at(text, end + 1) == '+' || at(text, end + 1) == '-' ? 2 : 1);
    if (lower(at(text, end)) == 'e' && is_digit(at(text, exponent))) end = skip_digits(text, exponent);
    if (lower(at(text, end)) == 'j') ++end;
    if (end == whole && text[0] == '0' && text.find_first_not_of("0_") < end) {
      source.refuse(begin, begin + end, "a decimal integer cannot start with 0", "for octal, start with 0o");
    }
  }
  if (is_name_character(at(text, end)) && !starts_with_infix_keyword(text.substr(end))) {
    const bool is_suffix = std::string_view("luf").find(lower(text[end])) != std::string_view::npos;
    source.refuse(begin, begin + end + 1, "invalid number",
                  is_suffix ? "Python's numbers have no suffix" : "");
  }
  return begin + end;
}

std::size_t scan_string(const SourceText& source, std::size_t begin) {
  return StringScanner(source, begin, 0).run();
}

Expr number_value(std::string_view literal, const SourceSpan& span) {
  Expr number{.kind = Expr::Kind::Integer, .span = span, .text = std::string(literal)};
  std::string digits = number.text;
  std::erase(digits, '_');
  const int base = base_of(literal);
  if (base == 10 && digits.find_first_not_of("0123456789") != std::string::npos) {
    number.kind = lower(digits.back()) == 'j' ? Expr::Kind::Imaginary : Expr::Kind::Float;
    number.real = float_value(digits);
    return number;
  }
  std::uint64_t value = 0;
  const char* first = digits.data() + (base == 10 ? 0 : 2);
  if (std::from_chars(first, digits.data() + digits.size(), value, base).ec == std::errc())
    number.integer = value;
  return number;
}

std::string string_value(std::string_view body, const Opening& opening, const SourceSpan& span) {
  std::string value;
  while (!body.empty()) {
    const char next = body.front();
    body.remove_prefix(1);
    if (opening.bytes && static_cast<unsigned char>(next) >= 0x80) {
      frontend::refuse(span, "a bytes literal can hold only ASCII characters");
    }
    if (next == '\\' && !opening.raw && !body.empty()) {
      take_escape(body, opening.bytes, value, span);
    } else if (next != '\r' || !body.starts_with('\n')) {
      value += next == '\r' ? '\n' : next;
    }
  }
  return value;
}

}  // namespace pyker::syntax
