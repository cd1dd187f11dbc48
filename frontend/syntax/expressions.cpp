// The part of Builder that makes expressions.
#include <algorithm>

#include "frontend/diagnostic.h"
#include "frontend/limits.h"
#include "frontend/syntax/builder.h"
#include "frontend/syntax/literals.h"
#include "frontend/syntax/names.h"
#include "frontend/syntax/unicode.h"

namespace pyker::syntax {
namespace {

using Kind = Expr::Kind;

constexpr int kMaxLevels = 1000;

bool is_looser_than_bit_or(Rule rule) {
  return rule == Rule::Lambda || rule == Rule::Conditional || rule == Rule::Boolean || rule == Rule::Not ||
         rule == Rule::Comparison;
}

}  // namespace

Operator operator_spelled(std::string_view text, Operator first_candidate) {
  auto op = first_candidate;
  while (op != Operator::NotIn && text != spelling(op)) op = static_cast<Operator>(static_cast<int>(op) + 1);
  return op;
}

Builder::Level::Level(Builder& builder, const Node& node) : builder_(builder) {
  const SourceSpan span = builder.tree_.span(node.first, node.first);
  if (builder.levels_ >= kMaxLevels)
    frontend::refuse(span, "this code is nested too deeply", "split it into several statements");
  frontend::require_stack(span);
  ++builder.levels_;
}

int Builder::start_of(const Node& node) const {
  int first = node.first;
  while (tree_.is_hidden(first - 1)) --first;
  return first;
}

bool Builder::claim_star(int token) {
  if (!tree_.is_hidden(token - 1) || !tree_.token(token - 1).is("*") || claimed_[token - 1]) return false;
  claimed_[token - 1] = true;
  return true;
}

std::string Builder::name(int token) {
  // The grammar takes a keyword for a name wherever that keyword makes no sense.
  if (tree_.token(token).kind != Token::Kind::Name) tree_.refuse_token(token);
  const std::string_view written = tree_.token(token).text;
  if (source_.normaliser && !is_ascii(written)) return source_.normaliser(written);
  return normalise_name(written, tree_.span(token, token));
}

Expr Builder::expression(const Node& node) {
  const Level level(*this, node);
  switch (node.rule) {
    case Rule::Atom: return atom(node);
    case Rule::Strings: return strings(node.first, node.last);
    case Rule::Unary:
    case Rule::Not: return unary(node);
    case Rule::Boolean: return boolean(node);
    case Rule::Comparison: return comparison(node);
    case Rule::Subscript: return subscript(node);
    case Rule::Parentheses: return parentheses(node);
    case Rule::List: return display(Kind::List, tree_.children(node), node.first, node.last, true);
    case Rule::Set: return display(Kind::Set, tree_.children(node), node.first, node.last, true);
    case Rule::Dict: return dictionary(node);
    case Rule::ListComprehension: return comprehension(Kind::ListComprehension, node);
    case Rule::SetComprehension: return comprehension(Kind::SetComprehension, node);
    case Rule::DictComprehension: return comprehension(Kind::DictComprehension, node);
    case Rule::Generator: return comprehension(Kind::Generator, node);
    default: break;
  }
  const std::vector<Node> parts = tree_.children(node);
  Expr result = make(Kind::Absent, node);
  switch (node.rule) {
    case Rule::Attribute:
      result.kind = Kind::Attribute;
      result.operands.push_back(expression(parts[0]));
      result.text = name(node.last);
      return result;
    case Rule::Call:
      result.kind = Kind::Call;
      result.operands.push_back(expression(parts[0]));
      append_arguments(parts[1], result.operands);
      return result;
    case Rule::Binary:
      result.kind = Kind::Binary;
      result.ops = {operator_spelled(tree_.token(parts[0].last + 1).text, Operator::Add)};
      result.operands.reserve(2);
      for (const Node& part : parts) result.operands.push_back(expression(part));
      return result;
    case Rule::Conditional:
      result.kind = Kind::Conditional;
      result.operands.push_back(disjunction(parts[1]));
      result.operands.push_back(disjunction(parts[0]));
      result.operands.push_back(expression(parts[2]));
      return result;
    case Rule::Lambda:
      result.kind = Kind::Lambda;
      if (parts.size() > 1) result.parameters = parameters(parts[0]);
      result.operands.push_back(expression(parts.back()));
      return result;
    default: tree_.refuse_token(parts.size() > 1 ? parts[0].last + 1 : node.first);
  }
}

Expr Builder::prefixed(const Node& node, Prefixes allowed) {
  const int before = node.first - 1;
  if (allowed.star && claim_star(node.first)) {
    Expr starred{.kind = Kind::Starred, .span = tree_.span(before, node.last)};
    starred.operands.push_back(expression(node));
    return starred;
  }
  if (!allowed.walrus || !tree_.is_hidden(before) || !tree_.token(before).is(":=")) return expression(node);
  claimed_[before] = claimed_[before - 1] = true;
  Expr named{.kind = Kind::Named, .span = tree_.span(before - 1, node.last)};
  named.operands.push_back(
      {.kind = Kind::Name, .span = tree_.span(before - 1, before - 1), .text = name(before - 1)});
  named.operands.push_back(expression(node));
  return named;
}

Expr Builder::value(const Node& node) {
  if (node.rule == Rule::Yield) return yield(node);
  if (node.rule != Rule::BareTuple) return expression(node);
  return display(Kind::Tuple, tree_.children(node), start_of(node), node.last, false);
}

Expr Builder::disjunction(const Node& node) {
  if (node.rule == Rule::Lambda || node.rule == Rule::Conditional) {
    frontend::refuse(tree_.span(node.first, node.last), "invalid syntax: this needs brackets around it");
  }
  return expression(node);
}

Expr Builder::atom(const Node& node) {
  const Token& token = tree_.token(node.first);
  if (token.kind == Token::Kind::Number) return number_value(token.text, tree_.span(node.first, node.last));
  if (token.is("True")) return make(Kind::True, node);
  if (token.is("False")) return make(Kind::False, node);
  if (token.is("None")) return make(Kind::None, node);
  if (token.is("...")) return make(Kind::Ellipsis, node);
  return {.kind = Kind::Name, .span = tree_.span(node.first, node.last), .text = name(node.first)};
}

Expr Builder::unary(const Node& node) {
  const Node operand = tree_.children(node)[0];
  const Token& token = tree_.token(node.first);
  Expr result = make(Kind::Unary, node);
  if (!token.is("await")) {
    result.ops = {operator_spelled(token.text, Operator::Plus)};
    result.operands.push_back(disjunction(operand));
    return result;
  }
  if (tree_.token(operand.first).is_any({"+", "-", "~", "await"})) tree_.refuse_token(operand.first);
  result.kind = Kind::Await;
  result.operands.push_back(expression(operand));
  if (operand.rule != Rule::Binary) return result;

  // Unlike the unary operators, `await` binds tighter than `**`.
  Expr power = std::move(result.operands[0]);
  power.span = result.span;
  result.span = tree_.span(node.first, tree_.children(operand)[0].last);
  result.operands[0] = std::move(power.operands[0]);
  power.operands[0] = std::move(result);
  return power;
}

Expr Builder::boolean(const Node& node) {
  Expr result = make(Kind::Boolean, node);
  std::vector<Node> reversed;
  Node rest = node;
  while (rest.rule == Rule::Boolean) {
    const std::vector<Node> parts = tree_.children(rest);
    const Operator op = operator_spelled(tree_.token(parts[0].last + 1).text, Operator::And);
    if (result.ops.empty()) result.ops = {op};
    if (op != result.ops[0]) break;
    reversed.push_back(parts[1]);
    rest = parts[0];
  }
  reversed.push_back(rest);
  std::for_each(reversed.rbegin(), reversed.rend(),
                [&](const Node& part) { result.operands.push_back(disjunction(part)); });
  return result;
}

Expr Builder::comparison(const Node& node) {
  Expr result = make(Kind::Compare, node);
  for (const Node& part : tree_.children(node)) {
    result.operands.push_back(expression(part));
    if (part.last == node.last) break;
    const Token& token = tree_.token(part.last + 1);
    const bool is_not = token.is("is") && tree_.token(part.last + 2).is("not");
    result.ops.push_back(is_not            ? Operator::IsNot
                         : token.is("not") ? Operator::NotIn
                                           : operator_spelled(token.text, Operator::Equal));
  }
  return result;
}

Expr Builder::subscript(const Node& node) {
  const std::vector<Node> parts = tree_.children(node);
  Expr result = make(Kind::Subscript, node);
  result.operands.reserve(2);
  result.operands.push_back(expression(parts[0]));
  Expr index{.kind = Kind::Tuple, .span = tree_.span(parts[0].last + 2, node.last - 1)};
  for (const Node& part : Nodes(parts).subspan(1)) {
    index.operands.push_back(part.rule == Rule::Slice ? slice(part)
                                                      : prefixed(part, {.star = true, .walrus = true}));
  }
  const bool is_tuple =
      parts.size() > 2 || tree_.token(node.last - 1).is(",") || index.operands[0].kind == Kind::Starred;
  result.operands.push_back(std::move(is_tuple ? index : index.operands[0]));
  return result;
}

Expr Builder::slice(const Node& node) {
  Expr result = make(Kind::Slice, node);
  result.operands.resize(3);
  int colons = 0;
  int token = node.first;
  for (const Node& part : tree_.children(node)) {
    for (; token < part.first; ++token) colons += tree_.token(token).is(":") ? 1 : 0;
    result.operands[colons] = expression(part);
    token = part.last + 1;
  }
  return result;
}

Expr Builder::parentheses(const Node& node) {
  const std::vector<Node> items = tree_.children(node);
  if (items.size() == 1 && items[0].rule == Rule::Yield && items[0].last + 1 == node.last)
    return yield(items[0]);
  if (items.size() == 1 && !tree_.token(node.last - 1).is(",")) return prefixed(items[0], {.walrus = true});
  return display(Kind::Tuple, items, node.first, node.last, true);
}

Expr Builder::display(Kind kind, Nodes items, int first, int last, bool allows_walrus) {
  Expr result{.kind = kind, .span = tree_.span(first, last)};
  result.operands.reserve(items.size());
  for (const Node& item : items) {
    const Expr& element =
        result.operands.emplace_back(prefixed(item, {.star = true, .walrus = allows_walrus}));
    if (element.kind == Kind::Starred && is_looser_than_bit_or(item.rule)) {
      frontend::refuse(element.operands[0].span, "invalid syntax: this needs brackets around it");
    }
  }
  return result;
}

Expr Builder::dictionary(const Node& node) {
  if (tree_.token(node.first + 1).is(",")) tree_.refuse_token(node.first + 1);
  Expr result = make(Kind::Dict, node);
  for (const Node& item : tree_.children(node)) {
    const std::vector<Node> parts = tree_.children(item);
    if (item.rule == Rule::DoubleStarred && is_looser_than_bit_or(parts[0].rule)) {
      frontend::refuse(tree_.span(parts[0].first, parts[0].last),
                       "invalid syntax: this needs brackets around it");
    }
    result.operands.push_back(item.rule == Rule::Pair ? expression(parts[0]) : Expr{});
    result.operands.push_back(expression(parts.back()));
  }
  return result;
}

Expr Builder::comprehension(Kind kind, const Node& node) {
  Expr result = make(kind, node);
  for (const Node& part : tree_.children(node)) {
    if (part.rule == Rule::Pair) {
      for (const Node& side : tree_.children(part)) result.operands.push_back(expression(side));
    } else if (part.rule == Rule::ForClause) {
      const std::vector<Node> sides = tree_.children(part);
      if (sides[1].last != part.last) tree_.refuse_token(sides[1].last + 1);
      Expr& clause = result.operands.emplace_back(make(Kind::ComprehensionFor, part));
      clause.operands.push_back(value(sides[0]));
      clause.operands.push_back(disjunction(sides[1]));
    } else if (part.rule == Rule::IfClause) {
      result.operands.back().operands.push_back(disjunction(tree_.children(part)[0]));
    } else {
      result.operands.push_back(prefixed(part, {.walrus = true}));
    }
  }
  return result;
}

Expr Builder::yield(const Node& node) {
  const std::vector<Node> parts = tree_.children(node);
  Expr result = make(tree_.token(node.first + 1).is("from") ? Kind::YieldFrom : Kind::Yield, node);
  result.operands.push_back(parts.empty() ? Expr{} : value(parts[0]));
  return result;
}

}  // namespace pyker::syntax
