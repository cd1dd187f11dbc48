// The part of Builder that makes the pattern of a `case`, straight from its tokens.
#include "frontend/diagnostic.h"
#include "frontend/limits.h"
#include "frontend/syntax/builder.h"
#include "frontend/syntax/literals.h"

namespace pyker::syntax {

using frontend::refuse;

class Builder::PatternReader {
 public:
  PatternReader(Builder& builder, int first) : builder_(builder), tree_(builder.tree_), next_(first) {}

  /// A pattern, or a sequence without brackets, that stops before token `end`.
  Expr read(int end) {
    const int first = next_;
    Expr result = element();
    if (result.kind == Kind::Starred || peek().is(",")) {
      result = wrap(Kind::Tuple, first, std::move(result));
      expect(",");
      while (next_ < end) {
        result.operands.push_back(element());
        if (next_ < end) expect(",");
      }
      result.span = span_from(first);
    }
    if (next_ != end) tree_.refuse_token(next_);
    return result;
  }

 private:
  using Kind = Expr::Kind;

  static constexpr int kMaxAttributes = 100;

  const Token& peek(int ahead = 0) const { return tree_.token(next_ + ahead); }
  SourceSpan span_from(int first) const { return tree_.span(first, next_ - 1); }
  bool take(std::string_view symbol) {
    const bool found = peek().is(symbol);
    if (found) ++next_;
    return found;
  }
  void expect(std::string_view symbol) {
    if (!take(symbol)) tree_.refuse_token(next_);
  }
  /// Takes the comma after an item, or else the closing bracket must follow.
  void end_item(std::string_view closing) {
    if (!peek().is(closing)) expect(",");
  }
  Expr wrap(Kind kind, int first, Expr operand) const {
    Expr result{.kind = kind, .span = span_from(first)};
    result.operands.push_back(std::move(operand));
    return result;
  }

  Expr element() {
    const int first = next_;
    return take("*") ? wrap(Kind::Starred, first, name()) : pattern();
  }

  Expr pattern() {
    const int first = next_;
    Expr result = closed();
    if (peek().is("|")) {
      result = wrap(Kind::Boolean, first, std::move(result));
      result.ops = {Operator::Or};
      while (take("|")) result.operands.push_back(closed());
      result.span = span_from(first);
    }
    if (!take("as")) return result;
    Expr named = wrap(Kind::Named, first, capture());
    named.operands.push_back(std::move(result));
    return named;
  }

  Expr closed() {
    frontend::require_stack(tree_.span(next_, next_));
    if (peek().is_any({"(", "["})) return sequence();
    if (peek().is("{")) return mapping();
    if (peek().kind != Token::Kind::Name) return literal();
    if (peek().text == "_") return name();
    const int first = next_;
    Expr result = dotted_name();
    return take("(") ? instance(first, std::move(result)) : result;
  }

  Expr name() {
    const int token = next_++;
    return {.kind = Kind::Name, .span = span_from(token), .text = builder_.name(token)};
  }

  Expr capture() {
    Expr result = name();
    if (result.text == "_")
      refuse(result.span, "'_' cannot be bound here", "give it a name, or leave it out");
    return result;
  }

  Expr dotted_name() {
    const int first = next_;
    Expr result = name();
    for (int count = 0; take("."); ++count) {
      if (count == kMaxAttributes) refuse(span_from(next_ - 1), "this name is nested too deeply");
      std::string attribute = name().text;
      result = wrap(Kind::Attribute, first, std::move(result));
      result.text = std::move(attribute);
    }
    return result;
  }

  Expr literal() {
    const int first = next_;
    if (take("None")) return {.kind = Kind::None, .span = span_from(first)};
    if (take("True")) return {.kind = Kind::True, .span = span_from(first)};
    if (take("False")) return {.kind = Kind::False, .span = span_from(first)};
    if (peek().kind != Token::Kind::String) return complex_number();
    while (peek().kind == Token::Kind::String) ++next_;
    Expr string = builder_.strings(first, next_ - 1);
    if (string.kind == Kind::FormattedString) refuse(string.span, "a pattern cannot hold an f-string");
    return string;
  }

  Expr number() {
    if (peek().kind != Token::Kind::Number) tree_.refuse_token(next_);
    const int token = next_++;
    return number_value(tree_.token(token).text, span_from(token));
  }

  Expr complex_number() {
    const int first = next_;
    const bool is_negative = take("-");
    Expr left = number();
    const bool is_real = left.kind != Kind::Imaginary;
    if (is_negative) {
      left = wrap(Kind::Unary, first, std::move(left));
      left.ops = {Operator::Negate};
    }
    const Operator op = peek().is("+") ? Operator::Add : Operator::Subtract;
    if (!take("+") && !take("-")) return left;
    Expr right = number();
    if (!is_real || right.kind != Kind::Imaginary) {
      refuse(span_from(first), "the only sum that a pattern can hold is a complex number, such as 1 + 2j");
    }
    Expr sum = wrap(Kind::Binary, first, std::move(left));
    sum.ops = {op};
    sum.operands.push_back(std::move(right));
    return sum;
  }

  Expr sequence() {
    const int first = next_++;
    const std::string_view closing = tree_.token(first).is("(") ? ")" : "]";
    Expr result{.kind = Kind::Tuple};
    for (; !take(closing); end_item(closing)) result.operands.push_back(element());
    result.span = span_from(first);
    if (closing == "]" || result.operands.size() != 1 || peek(-2).is(",")) return result;
    if (result.operands[0].kind == Kind::Starred) tree_.refuse_token(next_ - 1);
    return std::move(result.operands[0]);
  }

  Expr mapping() {
    const int first = next_++;
    Expr result{.kind = Kind::Dict};
    for (; !take("}"); end_item("}")) {
      if (!result.operands.empty() && !result.operands[result.operands.size() - 2].present())
        tree_.refuse_token(next_);
      if (take("**")) {
        result.operands.emplace_back();
        result.operands.push_back(capture());
        continue;
      }
      result.operands.push_back(peek(1).is(".") ? dotted_name() : literal());
      expect(":");
      result.operands.push_back(pattern());
    }
    result.span = span_from(first);
    return result;
  }

  Expr instance(int first, Expr type) {
    Expr result = wrap(Kind::Call, first, std::move(type));
    for (; !take(")"); end_item(")")) {
      const int start = next_;
      if (peek(1).is("=")) {
        std::string attribute = name().text;
        expect("=");
        result.operands.emplace_back(wrap(Kind::Keyword, start, pattern())).text = std::move(attribute);
      } else if (result.operands.back().kind == Kind::Keyword) {
        refuse(pattern().span, "a positional pattern cannot follow a keyword pattern");
      } else {
        result.operands.push_back(pattern());
      }
    }
    result.span = span_from(first);
    return result;
  }

  Builder& builder_;
  const ConcreteTree& tree_;
  int next_;
};

Expr Builder::pattern(int keyword) {
  return PatternReader(*this, keyword + 1).read(tree_.end_of_pattern(keyword));
}

}  // namespace pyker::syntax
