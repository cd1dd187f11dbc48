#include "ir/analysis/usage.h"

#include <algorithm>

#include "ir/traverse.h"

namespace pyker::ir {

std::vector<BufferUse> buffer_uses(const Module& module) {
  std::vector<BufferUse> uses(module.buffers.size());
  const auto note_load = [&](const Expr& node) {
    if (node->kind == Node::Kind::Load) uses[node->id].read = true;
  };
  for_each_body(module, [&](const Block& body) {
    for_each_stmt(body, [&](const Stmt& stmt) {
      const bool stores = stmt.kind == Stmt::Kind::Store;
      if (stores) uses[stmt.values[0]->id].written = true;
      for (const Expr& value : stores ? stmt.values[0]->operands : stmt.values)
        for_each_node(value, note_load);
      if (stores) for_each_node(stmt.values[1], note_load);
    });
  });
  return uses;
}

bool reaches(const Module& module, const Block& block, bool (*test)(const Stmt&)) {
  std::vector<bool> seen(module.functions.size());
  std::vector<const Block*> pending{&block};
  while (!pending.empty()) {
    const Block& next = *pending.back();
    pending.pop_back();
    const bool found = any_stmt(next, [&](const Stmt& stmt) {
      if (stmt.kind == Stmt::Kind::Call && !seen[stmt.id]) {
        seen[stmt.id] = true;
        pending.push_back(&module.functions[stmt.id].body);
      }
      return test(stmt);
    });
    if (found) return true;
  }
  return false;
}

bool may_change_memory(const Module& module, const Block& block) {
  return reaches(module, block, [](const Stmt& stmt) {
    return stmt.kind == Stmt::Kind::Store || is_barrier_or_fence(stmt);
  });
}

bool observes_work_group(const Module& module) {
  return reaches(module, module.body, [](const Stmt& stmt) {
    return is_barrier_or_fence(stmt) ||
           std::any_of(stmt.values.begin(), stmt.values.end(), [](const Expr& value) {
             return any_node(value, [](const Expr& node) {
               return node->kind == Node::Kind::WorkItem && node->query != Query::GlobalId &&
                      node->query != Query::Dimensions;
             });
           });
  });
}

int axes_read(const Module& module) {
  int count = 1;
  for_each_body(module, [&](const Block& body) {
    for_each_node(body, [&](const Expr& node) {
      if (node->kind == Node::Kind::WorkItem) count = std::max(count, node->id + 1);
    });
  });
  return count;
}

}  // namespace pyker::ir
