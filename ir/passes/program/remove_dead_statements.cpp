#include "ir/analysis/program/liveness.h"
#include "ir/analysis/usage.h"
#include "ir/heap.h"
#include "ir/passes/program/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// Returns whether there were any.
bool remove_unread_stores(Module& module, Block& block, const std::set<int>& unread) {
  bool has_removed = std::erase_if(block, [&](const Stmt& stmt) {
                       return stmt.kind == Kind::Store && unread.contains(handle_of(stmt.values[0])->id) &&
                              handle_of(stmt.values[0])->kind == Node::Kind::Variable;
                     }) > 0;
  for (Stmt& stmt : block) {
    for (Block* inner : {&stmt.body, &stmt.orelse})
      has_removed = remove_unread_stores(module, *inner, unread) || has_removed;
  }
  return has_removed;
}

std::set<int> unread_arrays(const Module& module) {
  std::vector<int> reads = count_reads(module);
  for_each_stmt(module.body, [&](const Stmt& stmt) {
    if (stmt.kind == Kind::Store && handle_of(stmt.values[0])->kind == Node::Kind::Variable)
      --reads[handle_of(stmt.values[0])->id];
  });
  std::set<int> unread;
  for_each_stmt(module.body, [&](const Stmt& stmt) {
    if (stmt.kind == Kind::Allocate && reads[stmt.targets[0]->id] == 0) unread.insert(stmt.targets[0]->id);
  });
  return unread;
}

Block needed_part(Block& block, const Liveness& liveness) {
  Block kept;
  for (Stmt& stmt : block) {
    if (!liveness.is_needed(stmt)) continue;
    Block body = needed_part(stmt.body, liveness);
    Block orelse = needed_part(stmt.orelse, liveness);
    Stmt& copy = kept.emplace_back(std::move(stmt));
    copy.body = std::move(body);
    copy.orelse = std::move(orelse);
    if (copy.kind == Kind::If && copy.body.empty()) {
      copy.values[0] = unary(Op::Not, copy.values[0]);
      std::swap(copy.body, copy.orelse);
    }
  }
  return kept;
}

}  // namespace

void remove_dead_statements(Module& module) {
  do {
    module.body = needed_part(module.body, Liveness(module));
  } while (remove_unread_stores(module, module.body, unread_arrays(module)));
}

}  // namespace pyker::ir
