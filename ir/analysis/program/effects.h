// What a part of a program reads and changes, and whether two parts can touch the same element.
#pragma once

#include <set>
#include <span>

#include "ir/analysis/program/aliases.h"
#include "ir/analysis/program/definitions.h"

namespace pyker::ir {

struct ElementAccess {
  Expr handle;
  /// The Load; null for a host call, which may touch any element.
  Expr element;
  bool is_write = false;
  const Stmt* stmt = nullptr;
};

struct Effects {
  Effects(const Module& module, std::span<const Stmt> statements);
  Effects(const Module& module, const Stmt& stmt) : Effects(module, std::span(&stmt, 1)) {}

  std::vector<ElementAccess> accesses;
  std::set<int> read;
  std::set<int> assigned;
  bool has_check = false;
  bool has_invoke = false;
  /// A jump goes out of it.
  bool has_exit = false;
  /// It stores to an array that an error would leave for the caller to see.
  bool has_visible_write = false;
};

/// Whether a jump in the statements goes out of them.
bool has_exit(std::span<const Stmt> statements);

/// The indices of one loop, or of two whose iterations are to go together.
using IndexPairs = std::vector<std::pair<Expr, Expr>>;
IndexPairs paired(const std::vector<Expr>& first, const std::vector<Expr>& second);

/// For a program after `number_values`. The two accesses of a question may be in different iterations of all
/// the loops from the position `first` on, and are in the same one of those before it.
class ProgramDependences {
 public:
  explicit ProgramDependences(const Module& module) : aliases(module), definitions(module.body) {}

  /// Whether they can touch one element, and one is a write.
  bool may_conflict(const ElementAccess& one, const ElementAccess& other, int first);
  bool may_conflict(const Effects& one, const Effects& other, int first);
  /// The same, while the indices of some pair differ.
  bool may_conflict_across(const ElementAccess& one, const ElementAccess& other, int first,
                           const IndexPairs& indices);

  /// The first pair of accesses that do, if any. Arrays that are allocated from `first` on are not shared.
  std::optional<ElementAccess> find_conflict_across(const Effects& one, const Effects& other, int first,
                                                    const IndexPairs& indices);

  /// Whether the two may run in the other order, with the same result and the same error.
  bool commute(const Effects& earlier, const Effects& later, int first);

  Aliases aliases;
  Definitions definitions;

 private:
  bool is_solvable(const ElementAccess& one, const ElementAccess& other, int first,
                   const IndexPairs& indices);
};

}  // namespace pyker::ir
