#include "frontend/syntax/pattern_checks.h"

#include <fmt/core.h>

#include <set>
#include <tuple>

#include "frontend/diagnostic.h"

namespace pyker::syntax {
namespace {

using frontend::refuse;
using Kind = Expr::Kind;
using Names = std::set<std::string>;

bool matches_everything(const Expr& pattern) {
  if (pattern.kind == Kind::Named || pattern.kind == Kind::Boolean)
    return matches_everything(pattern.operands.back());
  return pattern.kind == Kind::Name;
}

void require_refutable(const Expr& pattern) {
  if (!matches_everything(pattern)) return;
  refuse(pattern.span, "this pattern matches everything, so those after it cannot be reached",
         "a bare name is bound, not compared; to compare, write: case value if value == name");
}

/// Equal for literals that Python finds equal, such as 1, 1.0 and True.
struct Key {
  Kind kind = Kind::Float;
  std::string text;
  long double real = 0;
  long double imaginary = 0;

  bool operator<(const Key& other) const {
    return std::tie(kind, text, real, imaginary) <
           std::tie(other.kind, other.text, other.real, other.imaginary);
  }
};

Key key_of(const Expr& literal) {
  switch (literal.kind) {
    case Kind::False: return {};
    case Kind::True: return {.real = 1};
    case Kind::Float: return {.real = literal.real};
    case Kind::Imaginary: return {.imaginary = literal.real};
    case Kind::Integer:
      return literal.integer ? Key{.real = static_cast<long double>(*literal.integer)}
                             : Key{.text = literal.text, .real = 1};
    case Kind::Unary: {
      const Key key = key_of(literal.operands[0]);
      return {key.kind, key.text, -key.real, -key.imaginary};
    }
    case Kind::Binary: {
      Key key = key_of(literal.operands[0]);
      key.imaginary = literal.ops[0] == Operator::Add ? literal.operands[1].real : -literal.operands[1].real;
      return key;
    }
    default: return {literal.kind, literal.text};
  }
}

class Checker {
 public:
  std::vector<Expr> run(const Expr& pattern) {
    Names bound;
    check(pattern, bound);
    return std::move(captures_);
  }

 private:
  void check(const Expr& pattern, Names& bound) {
    switch (pattern.kind) {
      case Kind::Name:
        if (pattern.text == "_") return;
        bind(pattern.text, pattern.span, bound);
        captures_.push_back(pattern);
        return;
      case Kind::Named: check(pattern.operands[1], bound); [[fallthrough]];
      case Kind::Starred: check(pattern.operands[0], bound); return;
      case Kind::Boolean: check_alternatives(pattern, bound); return;
      case Kind::Tuple: check_sequence(pattern, bound); return;
      case Kind::Dict: check_mapping(pattern, bound); return;
      case Kind::Call: check_instance(pattern, bound); return;
      default: return;
    }
  }

  static void bind(const std::string& name, const SourceSpan& span, Names& bound) {
    if (!bound.insert(name).second) refuse(span, fmt::format("this pattern binds '{}' twice", name));
  }

  void check_alternatives(const Expr& pattern, Names& bound) {
    Names first;
    for (const Expr& alternative : pattern.operands) {
      if (&alternative != &pattern.operands.back()) require_refutable(alternative);
      Names own;
      check(alternative, own);
      if (&alternative == &pattern.operands.front()) first = own;
      if (own != first) refuse(alternative.span, "every alternative must bind the same names");
    }
    for (const std::string& name : first) bind(name, pattern.span, bound);
  }

  void check_sequence(const Expr& pattern, Names& bound) {
    int stars = 0;
    for (const Expr& element : pattern.operands) {
      if (element.kind == Kind::Starred && ++stars > 1)
        refuse(element.span, "a sequence pattern can have only one star");
      check(element, bound);
    }
  }

  void check_mapping(const Expr& pattern, Names& bound) {
    std::set<Key> keys;
    for (std::size_t index = 0; index < pattern.operands.size(); index += 2) {
      const Expr& key = pattern.operands[index];
      if (key.kind != Kind::Attribute && !keys.insert(key_of(key)).second)
        refuse(key.span, "this key is repeated");
      check(pattern.operands[index + 1], bound);
    }
  }

  void check_instance(const Expr& pattern, Names& bound) {
    Names attributes;
    for (std::size_t index = 1; index < pattern.operands.size(); ++index) {
      const Expr& argument = pattern.operands[index];
      const bool is_keyword = argument.kind == Kind::Keyword;
      if (is_keyword && !attributes.insert(argument.text).second) {
        refuse(argument.span, fmt::format("the attribute '{}' is repeated", argument.text));
      }
      check(is_keyword ? argument.operands[0] : argument, bound);
    }
  }

  std::vector<Expr> captures_;
};

}  // namespace

std::vector<Expr> check_pattern(const Expr& pattern) { return Checker().run(pattern); }

void check_reachable(const std::vector<Stmt>& cases) {
  for (const Stmt& clause : cases) {
    if (&clause != &cases.back() && !clause.value.present()) require_refutable(clause.pattern);
  }
}

}  // namespace pyker::syntax
