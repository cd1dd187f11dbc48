#include "ir/analysis/usage.h"

#include <algorithm>

#include "ir/traverse.h"

namespace pyker::ir {

bool only_checks(const Stmt& stmt) {
  return stmt.kind == Stmt::Kind::Check ||
         (stmt.kind == Stmt::Kind::If && stmt.orelse.empty() && std::ranges::all_of(stmt.body, only_checks));
}

std::map<int, int> count_assignments(const Block& block) {
  std::map<int, int> counts;
  for_each_stmt(block, [&](const Stmt& stmt) {
    for (const Expr& target : stmt.targets) ++counts[target->id];
  });
  return counts;
}

std::vector<int> count_reads(const Module& module) {
  std::vector<int> counts(module.variables.size());
  for_each_node(module, [&](const Expr& node) {
    if (node->kind == Node::Kind::Variable) ++counts[node->id];
  });
  return counts;
}

std::vector<BufferUse> buffer_uses(const Module& module) {
  std::vector<BufferUse> uses(module.buffers.size());
  const auto note_load = [&](const Expr& node) {
    if (node->kind == Node::Kind::Load) uses[node->id].read = true;
  };
  for_each_stmt(module, [&](const Stmt& stmt) {
    const bool stores = stmt.kind == Stmt::Kind::Store;
    if (stores || stmt.kind == Stmt::Kind::Atomic) uses[stmt.values[0]->id].written = true;
    for (const Expr& value : stores ? stmt.values[0]->operands : stmt.values) for_each_node(value, note_load);
    if (stores) for_each_node(stmt.values[1], note_load);
  });
  for (const Function& function : module.functions) {
    if (!function.external) continue;
    for (const auto& [type, buffer, is_written] : function.external->parameters) {
      if (buffer >= 0) uses[buffer] = {true, uses[buffer].written || is_written};
    }
  }
  for (std::size_t id = 0; module.partials >= 0 && id < uses.size(); ++id)
    uses[id].written = uses[id].written || module.buffers[id].argument == module.partials;
  return uses;
}

bool reaches(const Module& module, const Block& block, const std::function<bool(const Stmt&)>& test) {
  std::vector<bool> seen(module.functions.size());
  std::vector<const Block*> worklist{&block};
  while (!worklist.empty()) {
    const Block& next = *worklist.back();
    worklist.pop_back();
    const bool found = any_stmt(next, [&](const Stmt& stmt) {
      if (stmt.kind == Stmt::Kind::Call && !seen[stmt.id]) {
        seen[stmt.id] = true;
        worklist.push_back(&module.functions[stmt.id].body);
      }
      return test(stmt);
    });
    if (found) return true;
  }
  return false;
}

bool may_change_memory(const Module& module, const Block& block, std::size_t buffers) {
  return reaches(module, block, [&](const Stmt& stmt) {
    if (stmt.kind == Stmt::Kind::Call) return module.functions[stmt.id].external != nullptr;
    if (stmt.kind == Stmt::Kind::Invoke) return module.host_calls[stmt.id].writes;
    if (!is_write(stmt)) return is_barrier_or_fence(stmt);
    if (stmt.kind == Stmt::Kind::Store && stmt.id == Stmt::kInitialising) return false;
    const auto id = static_cast<std::size_t>(stmt.values[0]->id);
    // An argument that is first met now may be an older one's memory.
    return id < buffers || !module.buffers[id].length;
  });
}

bool may_wait_on_atomic(const Module& module) {
  return reaches(module, module.body, [&](const Stmt& loop) {
    return loop.kind == Stmt::Kind::While && reaches(module, loop.body, [](const Stmt& stmt) {
             return stmt.kind == Stmt::Kind::Atomic && !stmt.targets.empty();
           });
  });
}

bool has_barrier(const Module& module) {
  return reaches(module, module.body, [](const Stmt& stmt) { return stmt.kind == Stmt::Kind::Barrier; });
}

bool has_open_loop(const Module& module) {
  return reaches(module, module.body, [](const Stmt& stmt) {
    constexpr std::int64_t kShort = 64;
    const auto is_small = [](const Expr& bound) {
      const auto value = integer_value(bound);
      return value && *value >= -kShort && *value <= kShort;
    };
    return stmt.kind == Stmt::Kind::While ||
           (stmt.kind == Stmt::Kind::For && !std::ranges::all_of(stmt.values, is_small));
  });
}

bool sees_whole_range(const Module& module) {
  using Input = abi::Input::Kind;
  // In a scheduled kernel, the caller's sizes are arguments.
  const auto tells = [&](const Expr& node) {
    if (node->kind == Node::Kind::WorkItem) return node->query == Query::GroupId;
    const Input kind = node->input.kind;
    return node->kind == Node::Kind::Input && module.global_size.empty() &&
           (kind == Input::GlobalSize || kind == Input::GlobalOffset || kind == Input::GroupCount);
  };
  return may_wait_on_atomic(module) || any_node(module, tells) ||
         std::ranges::any_of(module.functions, [](const Function& each) { return bool(each.external); });
}

int axes_read(const Module& module) {
  int count = 1;
  for_each_node(module, [&](const Expr& node) {
    if (node->kind == Node::Kind::WorkItem) count = std::max(count, node->id + 1);
  });
  return count;
}

}  // namespace pyker::ir
