// Rough measures of the work in a part of a program, in simple operations.
#pragma once

#include <span>

#include "ir/analysis/program/definitions.h"

namespace pyker::ir {

/// Of one run through the statements, with the body of each loop counted once. Index arithmetic is free.
int cost_of(std::span<const Stmt> statements);

/// With the loops' iterations: a float64 in the variables from before the position `first`.
Expr estimate_work(std::span<const Stmt> statements, Definitions& definitions, int first);

/// About the most iterations that a Parallel or a For makes, likewise.
Expr estimate_iterations(const Stmt& loop, Definitions& definitions, int first);

/// Of a whole program, as uniform float64 expressions.
struct WorkShares {
  Expr parallel;
  Expr serial;
  /// The times that an outermost Parallel is started.
  Expr steps;
};

WorkShares estimate_shares(const Module& program);

/// The times that an outermost `prange` loop is started, likewise. It must still be a For.
Expr estimate_prange_starts(const Module& program);

inline bool is_any_loop(const Stmt& stmt) { return is_loop(stmt) || stmt.kind == Stmt::Kind::Parallel; }

/// How the loads and stores inside the inner loops of a nest move with one of its indices.
enum class Orientation : std::uint8_t {
  None,     // It has no inner loop, or nothing there follows the index.
  Rows,     // Some jump in memory from one value of the index to the next.
  Columns,  // All that follow it move to a neighbouring element.
};

Orientation orientation_of(const Block& body, const Expr& index, const Definitions& definitions);

}  // namespace pyker::ir
