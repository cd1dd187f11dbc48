// A collective statement is one that all items of a group must go through alike: it holds a barrier, or a
// jump past a collective statement. The frontend has made sure that they do.
#pragma once

#include <functional>
#include <set>
#include <utility>

#include "ir/stmt.h"

namespace pyker::ir {

/// A jump's kind, and its label if it has one.
using Jump = std::pair<Stmt::Kind, int>;
using Jumps = std::set<Jump>;

inline Jump jump_of(const Stmt& stmt) { return {stmt.kind, stmt.kind == Stmt::Kind::Leave ? stmt.id : 0}; }

Jumps jumps_out_of(const Stmt& stmt);

bool holds_barrier(const Stmt& stmt);

/// Hands over, in order, each collective statement of the block and each run of others between them.
/// `harmless` are the jumps that pass nothing collective from the end of the block; `on_collective` is told
/// the same for the blocks of its statement.
void split_by_collectives(Block block, const Jumps& harmless, const std::function<void(Block)>& on_run,
                          const std::function<void(Stmt, const Jumps&)>& on_collective);

}  // namespace pyker::ir
