// Ways to walk and rewrite the IR.
#pragma once

#include <concepts>
#include <map>
#include <utility>

#include "ir/module.h"

namespace pyker::ir {

/// A Block, or a Module, which stands for the body of each of its functions and then the kernel's.
template <typename T>
concept Statements =
    std::same_as<std::remove_const_t<T>, Block> || std::same_as<std::remove_const_t<T>, Module>;

template <Statements Tree, typename Visit>
void for_each_body(Tree& tree, Visit&& visit) {
  if constexpr (std::same_as<const Tree, const Block>) {
    visit(tree);
  } else {
    for (auto& function : tree.functions) visit(function.body);
    visit(tree.body);
  }
}

/// Visits each statement, before those inside it.
template <Statements Tree, typename Visit>
void for_each_stmt(Tree& tree, Visit&& visit) {
  for_each_body(tree, [&](auto& block) {
    for (auto& stmt : block) {
      visit(stmt);
      if (!stmt.body.empty()) for_each_stmt(stmt.body, visit);
      if (!stmt.orelse.empty()) for_each_stmt(stmt.orelse, visit);
    }
  });
}

/// Visits each node, before its operands. What the host evaluates counts as a leaf.
template <typename Visit>
void for_each_node(const Expr& expr, Visit&& visit) {
  visit(expr);
  if (expr->kind == Node::Kind::Host) return;
  for (const Expr& operand : expr->operands) for_each_node(operand, visit);
}

/// Visits each node of each value of each statement.
template <Statements Tree, typename Visit>
void for_each_node(const Tree& tree, Visit&& visit) {
  for_each_stmt(tree, [&](const Stmt& stmt) {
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

/// What `function` makes of each element, in order.
template <typename Element, typename Function>
auto transformed(const std::vector<Element>& elements, Function&& function) {
  std::vector<std::decay_t<decltype(function(elements[0]))>> results;
  results.reserve(elements.size());
  for (const Element& element : elements) results.push_back(function(element));
  return results;
}

/// The node with `rewrite` applied to each of its operands.
template <typename Rewrite>
Expr map_operands(const Expr& expr, Rewrite&& rewrite) {
  if (expr->operands.empty() || expr->kind == Node::Kind::Host) return expr;
  return with_operands(expr, transformed(expr->operands, rewrite));
}

/// Applies `rewrite` to each node, after its operands.
template <typename Rewrite>
Expr rewrite_nodes(const Expr& expr, Rewrite&& rewrite) {
  return rewrite(map_operands(expr, [&](const Expr& operand) { return rewrite_nodes(operand, rewrite); }));
}

/// Replaces each value of each statement.
template <Statements Tree, typename Rewrite>
void rewrite_values(Tree& tree, Rewrite&& rewrite) {
  for_each_stmt(tree, [&](Stmt& stmt) {
    for (Expr& value : stmt.values) value = rewrite(value);
  });
}

template <Statements Tree, typename Rewrite>
void rewrite_nodes(Tree& tree, Rewrite&& rewrite) {
  rewrite_values(tree, [&](const Expr& value) { return rewrite_nodes(value, rewrite); });
}

bool contains(const Block& block, Stmt::Kind kind);
bool contains(const Expr& expr, Node::Kind kind);
bool reads(const Expr& expr, const Expr& variable);

/// Whether the block has a Leave for the Scope with that label.
bool leaves(const Block& block, int label);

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
