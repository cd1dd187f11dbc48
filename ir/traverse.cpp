#include "ir/traverse.h"

#include <algorithm>

namespace pyker::ir {

bool contains(const Block& block, Stmt::Kind kind) {
  return any_stmt(block, [&](const Stmt& stmt) { return stmt.kind == kind; });
}

bool contains(const Expr& expr, Node::Kind kind) {
  return any_node(expr, [&](const Expr& node) { return node->kind == kind; });
}

bool reads(const Expr& expr, const Expr& variable) {
  return !expr->uniform && any_node(expr, [&](const Expr& node) {
    return node->kind == Node::Kind::Variable && node->id == variable->id;
  });
}

bool leaves(const Block& block, int label) {
  return any_stmt(block,
                  [&](const Stmt& stmt) { return stmt.kind == Stmt::Kind::Leave && stmt.id == label; });
}

bool jumps_in_loop(const Block& block, Stmt::Kind kind) {
  return std::any_of(block.begin(), block.end(), [&](const Stmt& stmt) {
    return stmt.kind == kind ||
           (!is_loop(stmt) && (jumps_in_loop(stmt.body, kind) || jumps_in_loop(stmt.orelse, kind)));
  });
}

bool always_jumps(const Block& block) {
  if (block.empty()) return false;
  const Stmt& last = block.back();
  return is_jump(last) ||
         (last.kind == Stmt::Kind::If && always_jumps(last.body) && always_jumps(last.orelse));
}

Expr substitute(const Expr& expr, const Substitution& substitution) {
  if (expr->uniform) return expr;
  if (expr->kind == Node::Kind::Variable) {
    const auto found = substitution.find(expr->id);
    return found == substitution.end() ? expr : found->second;
  }
  return map_operands(expr, [&](const Expr& operand) { return substitute(operand, substitution); });
}

void retype_variables(Module& module, const std::vector<bool>& chosen, DType type) {
  Substitution widened;
  for (std::size_t id = 0; id < chosen.size(); ++id) {
    if (!chosen[id]) continue;
    const Type wide = std::exchange(module.variables[id].type, type);
    widened[static_cast<int>(id)] = cast(wide.element, variable(static_cast<int>(id), type));
  }
  if (widened.empty()) return;
  for_each_stmt(module, [&](Stmt& stmt) {
    for (Expr& value : stmt.values) value = substitute(value, widened);
    for (Expr& target : stmt.targets) {
      if (!chosen[target->id]) continue;
      target = variable(target->id, type);
      if (stmt.kind == Stmt::Kind::Parallel) continue;
      for (Expr& value : stmt.values) value = cast(type, value);
    }
  });
}

Block copy_with_new_names(Module& module, Block block, Substitution substitution) {
  std::map<int, int> labels;
  for_each_stmt(block, [&](Stmt& stmt) {
    if (stmt.kind == Stmt::Kind::Scope) stmt.id = labels[stmt.id] = module.add_label();
    if (stmt.kind == Stmt::Kind::Leave && labels.contains(stmt.id)) stmt.id = labels[stmt.id];
    for (Expr& target : stmt.targets) {
      Expr& replacement = substitution[target->id];
      const Variable& old = module.variables[target->id];
      if (!replacement) replacement = module.add_variable(old.name, target->type, old.is_temporary);
      target = replacement;
    }
  });
  rewrite_values(block, [&](const Expr& value) { return substitute(value, substitution); });
  return block;
}

}  // namespace pyker::ir
