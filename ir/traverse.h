// Ways to walk and rewrite the IR.
#pragma once

#include <map>
#include <utility>

#include "ir/module.h"

namespace pyker::ir {

/// Visits each statement of a Block or a const Block, before those inside it.
template <typename AnyBlock, typename Visit>
void for_each_stmt(AnyBlock& block, Visit&& visit) {
  for (auto& stmt : block) {
    visit(stmt);
    for_each_stmt(stmt.body, visit);
    for_each_stmt(stmt.orelse, visit);
  }
}

/// Visits the body of each function, then the kernel's.
template <typename AnyModule, typename Visit>
void for_each_body(AnyModule& module, Visit&& visit) {
  for (auto& function : module.functions) visit(function.body);
  visit(module.body);
}

/// Visits each node, before its operands. What the host works out counts as a leaf.
template <typename Visit>
void for_each_node(const Expr& expr, Visit&& visit) {
  visit(expr);
  if (expr->kind == Node::Kind::Host) return;
  for (const Expr& operand : expr->operands) for_each_node(operand, visit);
}

/// Visits each node of each value in the block.
template <typename Visit>
void for_each_node(const Block& block, Visit&& visit) {
  for_each_stmt(block, [&](const Stmt& stmt) {
    for (const Expr& value : stmt.values) for_each_node(value, visit);
  });
}

template <typename Test>
bool any_stmt(const Block& block, Test&& test) {
  for (const Stmt& stmt : block) {
    if (test(stmt) || any_stmt(stmt.body, test) || any_stmt(stmt.orelse, test)) return true;
  }
  return false;
}

template <typename Tree, typename Test>
bool any_node(const Tree& tree, Test&& test) {
  bool found = false;
  for_each_node(tree, [&](const Expr& node) { found = found || test(node); });
  return found;
}

/// The node with `rewrite` applied to each of its operands.
template <typename Rewrite>
Expr map_operands(const Expr& expr, Rewrite&& rewrite) {
  if (expr->operands.empty() || expr->kind == Node::Kind::Host) return expr;
  std::vector<Expr> operands;
  operands.reserve(expr->operands.size());
  for (const Expr& operand : expr->operands) operands.push_back(rewrite(operand));
  return with_operands(expr, std::move(operands));
}

/// Applies `rewrite` to each node, after its operands.
template <typename Rewrite>
Expr rewrite_nodes(const Expr& expr, Rewrite&& rewrite) {
  return rewrite(map_operands(expr, [&](const Expr& operand) { return rewrite_nodes(operand, rewrite); }));
}

template <typename Rewrite>
void rewrite_nodes(Block& block, Rewrite&& rewrite) {
  for_each_stmt(block, [&](Stmt& stmt) {
    for (Expr& value : stmt.values) value = rewrite_nodes(value, rewrite);
  });
}

bool contains(const Block& block, Stmt::Kind kind);
bool contains(const Expr& expr, Node::Kind kind);
bool reads(const Expr& expr, const Expr& variable);

/// Whether the block has a Break or Continue, as `kind` says, for the loop around it.
bool jumps_in_loop(const Block& block, Stmt::Kind kind);

/// Whether control never reaches the end of the block, going by its last statement.
bool always_jumps(const Block& block);

/// Variables by id, and what stands for each.
using Substitution = std::map<int, Expr>;

Expr substitute(const Expr& expr, const Substitution& substitution);

/// Gives the `chosen` variables, which are no parameters or results of calls, a narrower type. Each value is
/// converted on its way in and out.
void retype_variables(Module& module, const std::vector<bool>& chosen, DType type);

/// A copy with its own labels, and with new variables for those that it assigns. `substitution` may name
/// the replacements for some variables beforehand.
Block copy_with_new_names(Module& module, Block block, Substitution substitution = {});

}  // namespace pyker::ir
