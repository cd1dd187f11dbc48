#include "ir/passes/program/kernels/residency.h"

#include "ir/analysis/program/effects.h"
#include "ir/analysis/usage.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

bool is_one_kernel(const Stmt& stmt) { return is_loop(stmt) && stmt.id == Stmt::kOneKernel; }

}  // namespace

Residency::Residency(const Module& module, const Aliases& aliases) : module_(module), aliases_(aliases) {
  const std::map<int, int> assignments = count_assignments(module.body);
  for_each_stmt(module.body, [&](const Stmt& stmt) {
    if (stmt.kind == Kind::Assign && assignments.at(stmt.targets[0]->id) == 1)
      values_[stmt.targets[0]->id] = stmt.values[0];
  });
  find_lengths(module.body);
  while (spread(module.body)) {
  }
}

bool Residency::needs_host(const Stmt& stmt) const {
  const auto is_hosts = [&](const Stmt& each) {
    return each.kind == Kind::Invoke || each.kind == Kind::Parallel ||
           (!each.targets.empty() && aliases_.is_handle(each.targets[0]));
  };
  return !is_one_kernel(stmt) && (is_hosts(stmt) || any_stmt(stmt.body, is_hosts) ||
                                  any_stmt(stmt.orelse, is_hosts) || has_exit({&stmt, 1}));
}

void Residency::add_length(const Expr& length) {
  if (contains(length, Node::Kind::Load)) return;
  for_each_node(length, [&](const Expr& node) {
    const auto value =
        is_variable(node) && !abi::is_float(element_of(node)) ? values_.find(node->id) : values_.end();
    if (value != values_.end() && lengths_.insert(node->id).second) add_length(value->second);
  });
}

void Residency::find_lengths(const Block& block) {
  for (const Stmt& stmt : block) {
    if (!needs_host(stmt)) continue;
    if (stmt.kind == Kind::Allocate || stmt.kind == Kind::Parallel || stmt.kind == Kind::For)
      std::ranges::for_each(stmt.values, std::bind_front(&Residency::add_length, this));
    if (stmt.kind == Kind::Parallel) continue;
    find_lengths(stmt.body);
    find_lengths(stmt.orelse);
  }
}

bool Residency::runs_on_device(const Stmt& stmt) const {
  if (is_one_kernel(stmt)) return true;
  if (needs_host(stmt) || (stmt.kind == Kind::Assign && lengths_.contains(stmt.targets[0]->id))) return false;
  const Effects effects(module_, stmt);
  const auto is_there = [&](int id) { return is_on_device(id); };
  return !effects.accesses.empty() || std::ranges::any_of(effects.read, is_there) ||
         std::ranges::any_of(effects.assigned, is_there);
}

bool Residency::spread(const Block& block) {
  const std::size_t before = on_device_.size();
  for (const Stmt& stmt : block) {
    // Its other form decides, and the host takes its own numbers back.
    if (is_one_kernel(stmt)) continue;
    if (stmt.kind == Kind::Parallel || runs_on_device(stmt)) {
      const std::set<int> assigned = Effects(module_, stmt).assigned;
      on_device_.insert(assigned.begin(), assigned.end());
    } else {
      spread(stmt.body);
      spread(stmt.orelse);
    }
  }
  return on_device_.size() > before;
}

}  // namespace pyker::ir
