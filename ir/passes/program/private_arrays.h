// Whether the arrays of a part of a program allow it to become a kernel.
#pragma once

#include "ir/analysis/program/effects.h"

namespace pyker::ir {

/// Whether each handle that the statements define is that of a new array, whose size has a bound from before
/// the position `first`, and is not copied.
inline bool can_make_arrays_private(std::span<const Stmt> statements, ProgramDependences& dependences,
                                    int first) {
  return std::ranges::all_of(statements, [&](const Stmt& stmt) {
    if (stmt.kind == Stmt::Kind::Allocate) {
      return std::ranges::all_of(stmt.values, [&](const Expr& length) {
        return bool(dependences.definitions.upper_bound(length, first));
      });
    }
    return (stmt.targets.empty() || !dependences.aliases.is_handle(stmt.targets[0])) &&
           can_make_arrays_private(stmt.body, dependences, first) &&
           can_make_arrays_private(stmt.orelse, dependences, first);
  });
}

}  // namespace pyker::ir
