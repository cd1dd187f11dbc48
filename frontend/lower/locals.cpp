#include "frontend/lower/locals.h"

#include <algorithm>
#include <set>

namespace pyker::frontend {
namespace {

using syntax::Expr;
using syntax::Stmt;

bool is_pattern(const Expr& target) {
  return target.kind == Expr::Kind::Tuple || target.kind == Expr::Kind::List ||
         target.kind == Expr::Kind::Starred;
}

void collect_target(const Expr& target, std::vector<std::string>& names) {
  if (target.kind == Expr::Kind::Name) names.push_back(target.text);
  if (!is_pattern(target)) return;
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
  for (const syntax::ImportedName& imported : stmt.imports) {
    names.push_back(imported.alias.empty() ? imported.name.substr(0, imported.name.find('.'))
                                           : imported.alias);
  }
  for (const auto* block : {&stmt.body, &stmt.orelse, &stmt.clauses, &stmt.finally}) {
    for (const Stmt& inner : *block) collect_bound(inner, names);
  }
}

using Names = std::set<std::string>;

void collect_mentions(const Expr& expr, Names& names) {
  if (expr.kind == Expr::Kind::Name) names.insert(expr.text);
  for (const Expr& operand : expr.operands) collect_mentions(operand, names);
  for (const syntax::Parameter& parameter : expr.parameters) collect_mentions(parameter.default_value, names);
}

/// Visits each statement, but none inside a definition.
template <typename Visit>
void for_each_own_stmt(const std::vector<Stmt>& block, Visit&& visit) {
  for (const Stmt& stmt : block) {
    visit(stmt);
    if (stmt.kind == Stmt::Kind::FunctionDef) continue;
    for (const auto* inner : {&stmt.body, &stmt.orelse, &stmt.clauses}) for_each_own_stmt(*inner, visit);
  }
}

void collect_lambda_mentions(const Expr& expr, Names& names) {
  if (expr.kind == Expr::Kind::Lambda) return collect_mentions(expr, names);
  for (const Expr& operand : expr.operands) collect_lambda_mentions(operand, names);
}

/// With `only_inner`, just those that the functions inside the block mention.
Names mentioned_in(const std::vector<Stmt>& block, bool only_inner) {
  Names names;
  const auto collect = only_inner ? collect_lambda_mentions : collect_mentions;
  for_each_own_stmt(block, [&](const Stmt& stmt) {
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

bool unite(LocalSet& into, const LocalSet& more) {
  bool grew = false;
  for (std::size_t local = 0; local < into.size(); ++local) {
    if (more[local] && !into[local]) into[local] = grew = true;
  }
  return grew;
}

}  // namespace

bool mentions(const syntax::Expr& expr, const std::string& name) {
  return (expr.kind == Expr::Kind::Name && expr.text == name) ||
         std::ranges::any_of(expr.operands,
                             [&](const syntax::Expr& operand) { return mentions(operand, name); });
}

std::vector<std::string> free_names(const Stmt& function) {
  Names names = mentioned_in(function.body, false);
  std::vector<std::string> bound;
  for (const Stmt& stmt : function.body) collect_bound(stmt, bound);
  for (const std::string& name : bound) names.erase(name);
  for (const syntax::Parameter& parameter : function.parameters) names.erase(parameter.name);
  return {names.begin(), names.end()};
}

std::vector<std::string> names_bound(const Stmt& stmt) {
  std::vector<std::string> names;
  collect_bound(stmt, names);
  return names;
}

bool binds(const Stmt& function, const std::string& name) {
  std::vector<std::string> bound;
  for (const Stmt& stmt : function.body) collect_bound(stmt, bound);
  return std::ranges::count(bound, name) > 0;
}

Locals::Locals(const std::vector<std::string>& names) {
  for (const std::string& name : names) add(name);
}

Locals::Locals(const Stmt& function, const std::vector<std::string>& captured) {
  for (const syntax::Parameter& parameter : function.parameters) add(parameter.name);
  captured_ = {size(), size() + captured.size()};
  for (const std::string& name : captured) add(name);
  std::vector<std::string> bound;
  for (const Stmt& stmt : function.body) collect_bound(stmt, bound);
  for (const std::string& name : bound) add(name);
  do {
    grew_ = false;
    LocalSet live(size());
    flow_back(function.body, nullptr, live);
  } while (grew_);
  // A closure may read its names at any time, and a caller takes back the instance that its callee changed.
  LocalSet always(size());
  for (const std::string& name : mentioned_in(function.body, true)) {
    if (const auto local = find(name)) always[*local] = true;
  }
  for (std::size_t local = 0; local < function.parameters.size(); ++local) {
    if (std::ranges::count(bound, names_[local]) == 0) always[local] = true;
  }
  for (auto* sets : {&after_, &in_loop_}) {
    for (auto& [stmt, live] : *sets) unite(live, always);
  }
}

void Locals::add(const std::string& name) {
  if (numbers_.try_emplace(name, names_.size()).second) names_.push_back(name);
}

std::optional<std::size_t> Locals::find(const std::string& name) const {
  const auto found = numbers_.find(name);
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::size_t> Locals::bound_by(const Stmt& stmt) const {
  const std::vector<std::string> names = names_bound(stmt);
  std::vector<std::size_t> locals;
  locals.reserve(names.size());
  for (const std::string& name : names) locals.push_back(numbers_.at(name));
  return locals;
}

void Locals::note_reads(const Expr& expr, LocalSet& live) const {
  if (expr.kind == Expr::Kind::Name) {
    if (const auto local = find(expr.text)) live[*local] = true;
  }
  for (const Expr& operand : expr.operands) note_reads(operand, live);
}

void Locals::note_target(const Expr& target, LocalSet& live) const {
  if (target.kind == Expr::Kind::Name) {
    live[numbers_.at(target.text)] = false;
  } else if (is_pattern(target)) {
    for (auto element = target.operands.rbegin(); element != target.operands.rend(); ++element)
      note_target(*element, live);
  } else {
    note_reads(target, live);
  }
}

void Locals::flow_back(const std::vector<Stmt>& block, const Stmt* loop, LocalSet& live) {
  for (auto stmt = block.rbegin(); stmt != block.rend(); ++stmt) {
    switch (stmt->kind) {
      case Stmt::Kind::Assign:
      case Stmt::Kind::AnnotatedAssign:
        if (!stmt->value.present()) break;
        for (auto target = stmt->targets.rbegin(); target != stmt->targets.rend(); ++target)
          note_target(*target, live);
        break;
      case Stmt::Kind::If: {
        LocalSet otherwise = after_[&*stmt] = live;
        flow_back(stmt->body, loop, live);
        flow_back(stmt->orelse, loop, otherwise);
        unite(live, otherwise);
        break;
      }
      case Stmt::Kind::While:
      case Stmt::Kind::For: flow_back_loop(*stmt, loop, live); break;
      case Stmt::Kind::Break: live = after_.at(loop); break;
      case Stmt::Kind::Continue: live = in_loop_.at(loop); break;
      case Stmt::Kind::Return: live.assign(size(), false); break;
      default:
        for (const Expr& target : stmt->targets) note_reads(target, live);
    }
    note_reads(stmt->value, live);
  }
}

void Locals::flow_back_loop(const Stmt& stmt, const Stmt* outer_loop, LocalSet& live) {
  after_[&stmt] = live;
  LocalSet& head = in_loop_.try_emplace(&stmt, size()).first->second;
  flow_back(stmt.orelse, outer_loop, live);
  if (stmt.kind == Stmt::Kind::While) note_reads(stmt.value, live);
  LocalSet body = head;
  flow_back(stmt.body, &stmt, body);
  if (stmt.kind == Stmt::Kind::For) note_target(stmt.targets[0], body);
  unite(live, body);
  grew_ = unite(head, live) || grew_;
}

}  // namespace pyker::frontend
