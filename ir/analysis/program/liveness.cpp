#include "ir/analysis/program/liveness.h"

#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

void add_reads(const Stmt& stmt, IdSet& live) {
  for (const Expr& value : stmt.values) {
    for_each_node(value, [&](const Expr& node) {
      if (node->kind == Node::Kind::Variable) live.insert(node->id);
    });
  }
}

}  // namespace

Liveness::Liveness(const Module& module) : module_(module) {
  IdSet live;
  flow(module.body, live, {});
}

bool Liveness::flow(const Block& block, IdSet& live, Exits exits) {
  bool needs_any = false;
  for (auto stmt = block.rbegin(); stmt != block.rend(); ++stmt) {
    if (!flow(*stmt, live, exits)) continue;
    needs_any = true;
    needed_.insert(&*stmt);
    add_reads(*stmt, live);
  }
  return needs_any;
}

bool Liveness::flow(const Stmt& stmt, IdSet& live, Exits exits) {
  switch (stmt.kind) {
    case Kind::If: {
      IdSet otherwise = live;
      const bool needs_body = flow(stmt.body, live, exits);
      const bool needs_else = flow(stmt.orelse, otherwise, exits);
      live.add_all(otherwise);
      return needs_body || needs_else;
    }
    case Kind::Scope: after_scope_[stmt.id] = live; return flow(stmt.body, live, exits);
    case Kind::While:
    case Kind::For:
    case Kind::Parallel: return flow_loop(stmt, live, exits);
    case Kind::Break: live = *exits.after_loop; return true;
    case Kind::Continue: live = *exits.next_iteration; return true;
    case Kind::Leave: live = after_scope_.at(stmt.id); return true;
    case Kind::Return: live = {}; return true;
    case Kind::Accumulate: return live.contains(stmt.targets[0]->id);
    default: break;
  }
  if (stmt.kind == Kind::Allocate || stmt.kind == Kind::Invoke) live_at_[&stmt].add_all(live);
  const bool is_pure = stmt.kind == Kind::Assign || stmt.kind == Kind::Allocate ||
                       (stmt.kind == Kind::Invoke && module_.host_calls[stmt.id].is_pure &&
                        !module_.host_calls[stmt.id].is_predicted);
  bool is_needed = !is_pure;
  for (const Expr& target : stmt.targets) {
    is_needed = is_needed || live.contains(target->id);
    live.erase(target->id);
  }
  return is_needed;
}

bool Liveness::flow_loop(const Stmt& loop, IdSet& live, Exits exits) {
  // What an earlier visit found still holds, and saves most of the passes.
  IdSet& head = live_at_[&loop];
  head.add_all(live);
  if (loop.kind == Kind::While) add_reads(loop, head);
  const IdSet after = live;
  exits = {&after, &head};
  // A while loop might never end.
  bool is_needed = loop.kind == Kind::While;
  do {
    live = head;
    is_needed = flow(loop.body, live, exits) || is_needed;
    for (const Expr& counter : loop.targets) live.erase(counter->id);
  } while (head.add_all(live));
  live = head;
  return is_needed;
}

}  // namespace pyker::ir
