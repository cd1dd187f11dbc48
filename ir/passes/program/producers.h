// The nests that give a new array its elements, and the uses of that array.
#pragma once

#include <optional>
#include <span>

#include "ir/module.h"

namespace pyker::ir {

/// A Parallel that does nothing but initialise one array, with an iteration for each element.
struct Producer {
  Expr handle;
  /// The element that an iteration stores. Each index is one of the nest's, or 0.
  Expr element;
  /// Where the array's Allocate is in the block.
  std::size_t allocation = 0;
};

/// Empty unless the statement at `place` is one, and its array is allocated in the same block.
std::optional<Producer> producer_at(const Block& block, std::size_t place);

/// Whether the statements only load from the array. With `allows_pure_calls`, those may take it too, if any
/// view that they give is only read.
bool is_only_read(const Module& module, std::span<const Stmt> statements, const Expr& handle,
                  bool allows_pure_calls = false);

/// The same, for each array that a call gives, with pure calls allowed.
bool results_are_only_read(const Module& module, std::span<const Stmt> statements, const Stmt& call);

/// Visits the statements, and all those inside them.
template <typename Visit>
void for_each_stmt_in(std::span<const Stmt> statements, Visit&& visit) {
  for (const Stmt& stmt : statements) {
    visit(stmt);
    for_each_stmt_in(stmt.body, visit);
    for_each_stmt_in(stmt.orelse, visit);
  }
}

/// Applies `change` to each block, those inside first. Returns whether it ever said that it changed one.
template <typename Change>
bool change_blocks(Block& block, Change&& change) {
  bool has_changed = false;
  for (Stmt& stmt : block) {
    for (Block* inner : {&stmt.body, &stmt.orelse})
      has_changed = (!inner->empty() && change_blocks(*inner, change)) || has_changed;
  }
  return change(block) || has_changed;
}

}  // namespace pyker::ir
