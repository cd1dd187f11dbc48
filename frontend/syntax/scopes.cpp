#include "frontend/syntax/scopes.h"

#include <algorithm>

namespace pyker::frontend {
namespace {

using syntax::Expr;
using syntax::Stmt;

void collect_target(const Expr& target, std::vector<std::string>& names) {
  if (target.kind == Expr::Kind::Name) names.push_back(target.text);
  if (!has_inner_targets(target)) return;
  for (const Expr& element : target.operands) collect_target(element, names);
}

void collect_named_expressions(const Expr& expr, std::vector<std::string>& names) {
  if (expr.kind == Expr::Kind::Named) collect_target(expr.operands[0], names);
  if (expr.kind == Expr::Kind::Lambda) return;
  for (const Expr& operand : expr.operands) collect_named_expressions(operand, names);
}

void collect_bound(const Stmt& stmt, std::vector<std::string>& names) {
  collect_named_expressions(stmt.value, names);
  for (const Expr& target : stmt.targets) collect_named_expressions(target, names);
  switch (stmt.kind) {
    case Stmt::Kind::FunctionDef:
    case Stmt::Kind::ClassDef: names.push_back(stmt.name); return;
    case Stmt::Kind::Except:
      if (!stmt.name.empty()) names.push_back(stmt.name);
      break;
    case Stmt::Kind::With:
      for (std::size_t item = 1; item < stmt.targets.size(); item += 2)
        collect_target(stmt.targets[item], names);
      break;
    case Stmt::Kind::Assert:
    case Stmt::Kind::Raise:
    case Stmt::Kind::Global:
    case Stmt::Kind::Nonlocal: break;
    default:
      for (const Expr& target : stmt.targets) collect_target(target, names);
  }
  for (const syntax::ImportedName& imported : stmt.imports) names.push_back(name_bound_by(imported));
  for (const auto* block : {&stmt.body, &stmt.orelse, &stmt.clauses, &stmt.finally}) {
    for (const Stmt& inner : *block) collect_bound(inner, names);
  }
}

void collect_mentions(const Expr& expr, NameSet& names) {
  if (expr.kind == Expr::Kind::Name) names.insert(expr.text);
  for (const Expr& operand : expr.operands) collect_mentions(operand, names);
  for (const syntax::Parameter& parameter : expr.parameters) collect_mentions(parameter.default_value, names);
}

void collect_lambda_mentions(const Expr& expr, NameSet& names) {
  if (expr.kind == Expr::Kind::Lambda) return collect_mentions(expr, names);
  for (const Expr& operand : expr.operands) collect_lambda_mentions(operand, names);
}

/// With `only_inner`, just those that the functions inside the block mention.
NameSet mentioned_in(const std::vector<Stmt>& block, bool only_inner) {
  NameSet names;
  const auto collect = only_inner ? collect_lambda_mentions : collect_mentions;
  for_each_in_scope(block, [&](const Stmt& stmt) {
    collect(stmt.value, names);
    for (const Expr& target : stmt.targets) collect(target, names);
    if (stmt.kind != Stmt::Kind::FunctionDef) return;
    for (const Expr& decorator : stmt.decorators) collect_mentions(decorator, names);
    for (const syntax::Parameter& parameter : stmt.parameters)
      collect_mentions(parameter.default_value, names);
    for (std::string& name : free_names(stmt)) names.insert(std::move(name));
  });
  return names;
}

}  // namespace

int count_mentions(const Expr& expr, const std::string& name) {
  int count = expr.kind == Expr::Kind::Name && expr.text == name ? 1 : 0;
  for (const Expr& operand : expr.operands) count += count_mentions(operand, name);
  for (const syntax::Parameter& parameter : expr.parameters)
    count += count_mentions(parameter.default_value, name);
  return count;
}

int count_mentions(const Stmt& stmt, const std::string& name) {
  int count =
      count_mentions(stmt.value, name) + count_mentions(stmt.body, name) + count_mentions(stmt.orelse, name);
  for (const Expr& target : stmt.targets) count += count_mentions(target, name);
  for (const Expr& decorator : stmt.decorators) count += count_mentions(decorator, name);
  for (const syntax::Parameter& parameter : stmt.parameters)
    count += count_mentions(parameter.default_value, name);
  return count;
}

int count_mentions(const std::vector<Stmt>& block, const std::string& name) {
  int count = 0;
  for (const Stmt& stmt : block) count += count_mentions(stmt, name);
  return count;
}

std::vector<std::string> free_names(const Stmt& function) {
  NameSet names = mentioned_in(function.body, false);
  for (const std::string& name : names_bound_in(function.body)) names.erase(name);
  for (const syntax::Parameter& parameter : function.parameters) names.erase(parameter.name);
  return {names.begin(), names.end()};
}

NameSet mentioned_by_closures(const std::vector<Stmt>& block) { return mentioned_in(block, true); }

std::vector<std::string> names_bound(const Stmt& stmt) {
  std::vector<std::string> names;
  collect_bound(stmt, names);
  return names;
}

std::vector<std::string> names_bound_in(const std::vector<Stmt>& block) {
  std::vector<std::string> names;
  for (const Stmt& stmt : block) collect_bound(stmt, names);
  return names;
}

bool binds(const Stmt& function, const std::string& name) {
  return std::ranges::count(names_bound_in(function.body), name) > 0;
}

void for_each_statement(const Stmt& statement, bool enters_scopes,
                        const std::function<void(const Stmt&)>& visit) {
  visit(statement);
  if (!enters_scopes && (statement.kind == Stmt::Kind::FunctionDef || statement.kind == Stmt::Kind::ClassDef))
    return;
  for (const auto* block : {&statement.body, &statement.clauses, &statement.orelse, &statement.finally}) {
    for (const Stmt& inner : *block) for_each_statement(inner, enters_scopes, visit);
  }
}

void for_each_expression(const Expr& expression, const std::function<void(const Expr&)>& visit) {
  visit(expression);
  for (const Expr& operand : expression.operands) for_each_expression(operand, visit);
}

std::string name_bound_by(const syntax::ImportedName& imported) {
  return imported.alias.empty() ? imported.name.substr(0, imported.name.find('.')) : imported.alias;
}

bool same_syntax(const Expr& left, const Expr& right) {
  return left.kind == right.kind && left.text == right.text && left.integer == right.integer &&
         left.real == right.real && left.ops == right.ops && left.parameters.empty() &&
         right.parameters.empty() && std::ranges::equal(left.operands, right.operands, same_syntax);
}

bool has_inner_targets(const Expr& target) {
  return target.kind == Expr::Kind::Tuple || target.kind == Expr::Kind::List ||
         target.kind == Expr::Kind::Starred;
}

}  // namespace pyker::frontend
