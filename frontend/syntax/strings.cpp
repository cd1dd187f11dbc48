// The part of Builder that makes strings, and the fields of f-strings.
#include "frontend/diagnostic.h"
#include "frontend/syntax/builder.h"
#include "frontend/syntax/literals.h"
#include "frontend/syntax/token_scanner.h"

namespace pyker::syntax {
namespace {

using Kind = Expr::Kind;

constexpr int kMaxFormatDepth = 2;  // CPython's limit.

/// Joins neighbouring text and drops empty text, as CPython does.
void append_text(std::vector<Expr>& parts, const std::string& text, const SourceSpan& span) {
  if (text.empty()) return;
  if (parts.empty() || parts.back().kind != Kind::String)
    parts.push_back({.kind = Kind::String, .span = span});
  parts.back().text += text;
  parts.back().span.end_line = span.end_line;
  parts.back().span.end_column = span.end_column;
}

std::string without_comments(std::string_view code) {
  std::string kept;
  for (std::size_t index = 0; index < code.size();) {
    const std::size_t begin = index;
    if (code[index] == '#') {
      index = code.find_first_of("\r\n", index);
      continue;
    }
    if (starts_string(code.substr(index))) {
      index = scan_string({"", code}, index);
    } else if (is_name_character(code[index++])) {
      while (index < code.size() && is_name_character(code[index])) ++index;
    }
    kept += code.substr(begin, index - begin);
  }
  return kept;
}

}  // namespace

/// Takes one string token apart. The scanner has found its end already.
class Builder::StringReader {
 public:
  StringReader(const Builder& builder, const Token& token)
      : builder_(builder), source_(builder.source_), opening_(read_opening(token.text)) {
    const auto begin = static_cast<std::size_t>(token.text.data() - source_.text.data());
    source_.text = source_.text.substr(0, begin + token.text.size() - opening_.quote.size());
    here_ =
        source_.advance({begin, token.line, token.column}, opening_.prefix_length + opening_.quote.size());
  }

  const Opening& opening() const { return opening_; }
  std::string_view rest() const { return source_.text.substr(here_.offset); }

  /// Reads to the end of the f-string or, if `depth` is not 0, to the end of a field's format.
  void read_parts(std::vector<Expr>& parts, int depth) {
    while (!rest().empty()) {
      const Position start = here_;
      if (depth == 0 && (take("{{") || take("}}"))) {
        append_text(parts, std::string(since(start).substr(1)), span_from(start));
      } else if (rest().starts_with('{')) {
        read_field(parts, depth);
      } else if (rest().starts_with('}')) {
        if (depth > 0) return;
        refuse_here("a single '}' is not allowed in an f-string", "write }}");
      } else {
        skip_text();
        append_text(parts, string_value(since(start), opening_, span_from(start)), span_from(start));
      }
    }
  }

 private:
  void skip(std::size_t count) { here_ = source_.advance(here_, count); }
  void skip_until(std::size_t found) { skip(std::min(found, rest().size())); }
  bool take(std::string_view text) {
    const bool found = rest().starts_with(text);
    if (found) skip(text.size());
    return found;
  }
  std::string_view since(Position start) const {
    return source_.text.substr(start.offset, here_.offset - start.offset);
  }
  SourceSpan span_from(Position start) const {
    return {&builder_.tree_.file(), start.line, start.column, here_.line, here_.column};
  }
  [[noreturn]] void refuse_here(std::string message, std::string note = {}) const {
    frontend::refuse(span_from(here_), std::move(message), std::move(note));
  }

  void skip_text() {
    while (!rest().empty() && rest()[0] != '{' && rest()[0] != '}') {
      if (!opening_.raw && take("\\N{")) {
        skip_until(rest().find('}'));
        skip(1);
      } else if (!take("\\\\")) {
        skip(1);
      }
    }
  }

  void skip_space() {
    do {
      skip_until(rest().find_first_not_of(" \t\f\r\n"));
      if (rest().starts_with('#')) skip_until(rest().find_first_of("\r\n"));
    } while (take("\r") || take("\n") || take("\\\n") || take("\\\r"));
  }

  void read_field(std::vector<Expr>& parts, int depth) {
    if (depth > kMaxFormatDepth) refuse_here("this f-string's formats are nested too deeply");
    const Position start = here_;
    skip(1);
    const Position inside = here_;
    Expr field{.kind = Kind::FormattedValue};
    field.operands.push_back(read_expression());
    const bool shows_itself = take("=");
    if (shows_itself) {
      skip_space();
      const SourceSpan span = span_from(inside);
      append_text(parts, string_value(without_comments(since(inside)), {.raw = true}, span), span);
    }
    if (take("!")) {
      if (rest().find_first_of("rsa") != 0) refuse_here("a conversion must be !r, !s or !a");
      field.text = rest().substr(0, 1);
      skip(1);
      skip_space();
    }
    Expr& format = field.operands.emplace_back();
    if (const Position colon = here_; take(":")) {
      format.kind = Kind::FormattedString;
      read_parts(format.operands, depth + 1);
      format.span = span_from(colon);
    } else if (shows_itself && field.text.empty()) {
      field.text = "r";
    }
    if (!take("}")) refuse_here("expected '}' to close this field of the f-string");
    field.span = span_from(start);
    parts.push_back(std::move(field));
  }

  Expr read_expression() {
    const TokenList list = TokenScanner(source_, here_).read_enclosed(Enclosure::Field);
    skip(list.length - here_.offset);
    ConcreteTree tree(list.tokens, builder_.tree_.file());
    Builder inner(tree, source_);
    inner.levels_ = builder_.levels_;
    Expr value = std::move(inner.module()[0].value);
    // A tuple that has no brackets of its own took in those that the scanner added.
    if (value.kind == Kind::Tuple && value.span.end_line == here_.line &&
        value.span.end_column == here_.column) {
      value.span = tree.span(1, tree.token_count() - 3);
    }
    return value;
  }

  const Builder& builder_;
  SourceText source_;  // It ends before the closing quote.
  Opening opening_;
  Position here_;
};

Expr Builder::strings(int first, int last) {
  Expr joined{.kind = Kind::String, .span = tree_.span(first, last)};
  const Opening leading = read_opening(tree_.token(first).text);
  std::vector<Expr> parts;
  for (int index = first; index <= last; ++index) {
    if (tree_.token(index).kind != Token::Kind::String) tree_.refuse_token(index);
    StringReader reader(*this, tree_.token(index));
    const Opening& opening = reader.opening();
    if (opening.bytes != leading.bytes)
      frontend::refuse(joined.span, "bytes and text literals cannot be joined");
    if (opening.is_template != leading.is_template) {
      frontend::refuse(joined.span, "a t-string can be joined only to other t-strings");
    }
    if (opening.formatted) {
      joined.kind = Kind::FormattedString;
      reader.read_parts(parts, 0);
    } else {
      const SourceSpan span = tree_.span(index, index);
      append_text(parts, string_value(reader.rest(), opening, span), span);
    }
  }
  if (joined.kind == Kind::FormattedString) {
    if (leading.is_template) joined.text = "t";
    joined.operands = std::move(parts);
    return joined;
  }
  if (leading.bytes) joined.kind = Kind::Bytes;
  if (!parts.empty()) joined.text = std::move(parts[0].text);
  return joined;
}

}  // namespace pyker::syntax
