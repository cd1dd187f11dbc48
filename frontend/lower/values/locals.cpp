#include "frontend/lower/values/locals.h"

namespace pyker::frontend {

using syntax::Stmt;

Locals::Locals(const std::vector<std::string>& names) {
  for (const std::string& name : names) add(name);
}

Locals::Locals(const Stmt& function, const std::vector<std::string>& captured) {
  for (const syntax::Parameter& parameter : function.parameters) add(parameter.name);
  captured_ = {size(), size() + captured.size()};
  for (const std::string& name : captured) add(name);
  const std::vector<std::string> bound = names_bound_in(function.body);
  for (const std::string& name : bound) add(name);
  do {
    grew_ = false;
    LocalSet live(size());
    flow_back(function.body, nullptr, live);
  } while (grew_);
  // A closure may read its names at any time, and a caller takes back the instance that its callee changed.
  LocalSet always(size());
  for (std::size_t local = 0; local < function.parameters.size(); ++local) always.insert(local);
  for (const std::string& name : bound) always.erase(numbers_.at(name));
  for (const std::string& name : mentioned_by_closures(function.body)) {
    if (const auto local = find(name)) always.insert(*local);
  }
  for (auto* sets : {&after_, &in_loop_}) {
    for (auto& [stmt, live] : *sets) live.unite(always);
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

void Locals::note_reads(const syntax::Expr& expr, LocalSet& live) const {
  if (expr.kind == syntax::Expr::Kind::Name) {
    if (const auto local = find(expr.text)) live.insert(*local);
  }
  for (const syntax::Expr& operand : expr.operands) note_reads(operand, live);
}

void Locals::note_target(const syntax::Expr& target, LocalSet& live) const {
  if (target.kind == syntax::Expr::Kind::Name) {
    live.erase(numbers_.at(target.text));
  } else if (has_inner_targets(target)) {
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
        live.unite(otherwise);
        break;
      }
      case Stmt::Kind::While:
      case Stmt::Kind::For: flow_back_loop(*stmt, loop, live); break;
      case Stmt::Kind::Break: live = after_.at(loop); break;
      case Stmt::Kind::Continue: live = in_loop_.at(loop); break;
      case Stmt::Kind::Return: live.clear(); break;
      default:
        for (const syntax::Expr& target : stmt->targets) note_reads(target, live);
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
  live.unite(body);
  const LocalSet before = head;
  head.unite(live);
  grew_ = grew_ || head != before;
}

}  // namespace pyker::frontend
