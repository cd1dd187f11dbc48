#include "frontend/lower/desugar.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/diagnostic.h"

namespace pyker::frontend {
namespace {

using syntax::Expr;
using syntax::Operator;
using syntax::Stmt;
using Kind = Expr::Kind;

Expr node(Kind kind, const SourceSpan& span, std::vector<Expr> operands = {},
          std::vector<Operator> ops = {}) {
  return {.kind = kind, .span = span, .ops = std::move(ops), .operands = std::move(operands)};
}

Expr name(std::string text, const SourceSpan& span) {
  return {.kind = Kind::Name, .span = span, .text = std::move(text)};
}

Expr number(std::int64_t value, const SourceSpan& span) {
  const Expr size{.kind = Kind::Integer, .span = span, .integer = std::abs(value)};
  return value < 0 ? node(Kind::Unary, span, {size}, {Operator::Negate}) : size;
}

Expr call(const char* function, std::vector<Expr> arguments) {
  const SourceSpan span = arguments[0].span;
  arguments.insert(arguments.begin(), name(function, span));
  return node(Kind::Call, span, std::move(arguments));
}

Expr joined(Operator op, std::vector<Expr> tests) {
  const SourceSpan span = tests[0].span;
  return tests.size() == 1 ? tests[0] : node(Kind::Boolean, span, std::move(tests), {op});
}

/// A test that is true, and assigns on the way.
Expr capture(const Expr& target, const Expr& value) {
  if (target.text == "_") return node(Kind::True, target.span);
  return node(Kind::Tuple, target.span, {node(Kind::Named, target.span, {target, value})});
}

/// The test for a pattern. The captures go to `captures`, since they happen only if all of it matches.
Expr test_for(const Expr& pattern, const Expr& subject, std::vector<Expr>& captures);

Expr test_for_sequence(const Expr& pattern, const Expr& subject, std::vector<Expr>& captures) {
  const SourceSpan& span = pattern.span;
  const auto count = std::ssize(pattern.operands);
  const auto star =
      std::ranges::find(pattern.operands, Kind::Starred, &Expr::kind) - pattern.operands.begin();
  std::vector<Expr> tests{
      call("builtins.isinstance",
           {subject, node(Kind::Tuple, span, {name("builtins.tuple", span), name("builtins.range", span)})}),
      node(Kind::Compare, span,
           {call("builtins.len", {subject}), number(count - (star < count ? 1 : 0), span)},
           {star < count ? Operator::GreaterEqual : Operator::Equal})};
  for (std::int64_t index = 0; index < count; ++index) {
    const Expr& part = pattern.operands[index];
    const Expr place = index != star
                           ? number(index < star ? index : index - count, span)
                           : node(Kind::Slice, span,
                                  {number(index, span),
                                   index + 1 < count ? number(index + 1 - count, span) : Expr(), Expr()});
    tests.push_back(test_for(index == star ? part.operands[0] : part,
                             node(Kind::Subscript, span, {subject, place}), captures));
  }
  return joined(Operator::And, std::move(tests));
}

Expr test_for_class(const Expr& pattern, const Expr& subject, std::vector<Expr>& captures) {
  std::vector<Expr> tests{call("builtins.isinstance", {subject, pattern.operands[0]})};
  for (std::int64_t index = 1; index < std::ssize(pattern.operands); ++index) {
    const Expr& part = pattern.operands[index];
    Expr field = part.kind == Kind::Keyword
                     ? node(Kind::Attribute, part.span, {subject})
                     : call("pyker.prelude.matched_field", {subject, number(index - 1, part.span)});
    if (part.kind == Kind::Keyword) field.text = part.text;
    tests.push_back(test_for(part.kind == Kind::Keyword ? part.operands[0] : part, field, captures));
  }
  return joined(Operator::And, std::move(tests));
}

Expr test_for(const Expr& pattern, const Expr& subject, std::vector<Expr>& captures) {
  switch (pattern.kind) {
    case Kind::Name: captures.push_back(capture(pattern, subject)); return node(Kind::True, pattern.span);
    case Kind::Named:
      captures.push_back(capture(pattern.operands[0], subject));
      return test_for(pattern.operands[1], subject, captures);
    case Kind::Boolean: {
      std::vector<Expr> tests;
      for (const Expr& option : pattern.operands) {
        std::vector<Expr> own;
        const Expr test = test_for(option, subject, own);
        own.insert(own.begin(), test);
        tests.push_back(joined(Operator::And, std::move(own)));
      }
      return joined(Operator::Or, std::move(tests));
    }
    case Kind::Tuple: return test_for_sequence(pattern, subject, captures);
    case Kind::Call: return test_for_class(pattern, subject, captures);
    case Kind::Dict: refuse(pattern.span, "a kernel cannot match a mapping", "match on numbers or tuples");
    default: break;
  }
  const bool is_singleton =
      pattern.kind == Kind::True || pattern.kind == Kind::False || pattern.kind == Kind::None;
  return node(Kind::Compare, pattern.span, {subject, pattern},
              {is_singleton ? Operator::Is : Operator::Equal});
}

Stmt statement(Stmt::Kind kind, const SourceSpan& span, Expr value = {}) {
  return {.kind = kind, .span = span, .value = std::move(value)};
}

Stmt assignment(const Expr& target, Expr value) {
  Stmt stmt = statement(Stmt::Kind::Assign, target.span, std::move(value));
  stmt.targets = {target};
  return stmt;
}

std::vector<Stmt> without_match(Stmt match) {
  const Expr subject = name(fmt::format(".subject{}", match.span.line), match.value.span);
  std::vector<Stmt> chain;
  for (auto clause = match.clauses.rbegin(); clause != match.clauses.rend(); ++clause) {
    std::vector<Expr> tests;
    const Expr test = test_for(clause->pattern, subject, tests);
    tests.insert(tests.begin(), test);
    if (clause->value.present()) tests.push_back(clause->value);
    Stmt branch = statement(Stmt::Kind::If, clause->span, joined(Operator::And, std::move(tests)));
    branch.body = std::move(clause->body);
    branch.orelse = std::exchange(chain, {});
    chain.push_back(std::move(branch));
  }
  chain.insert(chain.begin(), assignment(subject, std::move(match.value)));
  return chain;
}

bool jumps_in_loop(const std::vector<Stmt>& block) {
  return std::ranges::any_of(block, [](const Stmt& stmt) {
    return stmt.kind == Stmt::Kind::Break || stmt.kind == Stmt::Kind::Continue ||
           (stmt.kind == Stmt::Kind::If && jumps_in_loop(stmt.body)) || jumps_in_loop(stmt.orelse);
  });
}

void move_test_inside(Stmt& loop) {
  if (jumps_in_loop(loop.orelse)) {
    refuse(loop.value.span,
           "a kernel cannot use ':=' here, in a loop whose else clause has a break or a continue",
           "assign on a line of its own");
  }
  const SourceSpan span = loop.value.span;
  Stmt exit = statement(
      Stmt::Kind::If, span,
      node(Kind::Unary, span, {std::exchange(loop.value, node(Kind::True, span))}, {Operator::Not}));
  exit.body = std::exchange(loop.orelse, {});
  exit.body.push_back(statement(Stmt::Kind::Break, span));
  loop.body.insert(loop.body.begin(), std::move(exit));
}

void simplify(std::vector<Stmt>& block) {
  std::vector<Stmt> output;
  for (Stmt& stmt : block) {
    for (auto* inner : {&stmt.body, &stmt.orelse, &stmt.clauses}) simplify(*inner);
    if (stmt.kind == Stmt::Kind::While && has_assignment(stmt.value)) move_test_inside(stmt);
    if (stmt.kind != Stmt::Kind::Match) {
      output.push_back(std::move(stmt));
      continue;
    }
    for (Stmt& part : without_match(std::move(stmt))) output.push_back(std::move(part));
  }
  block = std::move(output);
}

}  // namespace

bool has_assignment(const Expr& expr) {
  return expr.kind == Kind::Named ||
         (expr.kind != Kind::Lambda && std::ranges::any_of(expr.operands, has_assignment));
}

bool needs_desugaring(const Stmt& definition) {
  return definition.kind == Stmt::Kind::Match ||
         (definition.kind == Stmt::Kind::While && has_assignment(definition.value)) ||
         std::ranges::any_of(definition.body, needs_desugaring) ||
         std::ranges::any_of(definition.orelse, needs_desugaring);
}

Stmt desugar(Stmt definition) {
  simplify(definition.body);
  return definition;
}

Stmt function_returning(std::string name, std::vector<syntax::Parameter> parameters, Expr result) {
  const SourceSpan span = result.span;
  Stmt function = statement(Stmt::Kind::FunctionDef, span);
  function.name = std::move(name);
  function.parameters = std::move(parameters);
  function.body.push_back(statement(Stmt::Kind::Return, span, std::move(result)));
  return function;
}

Stmt function_of_item(const Expr& target, Expr result) {
  const Expr item = target.kind == Kind::Name ? target : name(".item", target.span);
  Stmt function =
      function_returning("<genexpr>", {{.span = target.span, .name = item.text}}, std::move(result));
  if (target.kind != Kind::Name) function.body.insert(function.body.begin(), assignment(target, item));
  return function;
}

}  // namespace pyker::frontend
