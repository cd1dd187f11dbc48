#include <algorithm>

#include "ir/passes/simplify/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

class DeadCode {
 public:
  explicit DeadCode(Module& module) : module_(module), needed_(module.variables.size()) {}

  void run() {
    for_each_body(module_, [&](Block& body) {
      do {
        grew_ = false;
        mark(body);
      } while (grew_);
      sweep(body);
      has_effect_.push_back(any_stmt(body, [&](const Stmt& stmt) { return has_effect(stmt); }));
    });
    drop_uncalled_functions();
  }

 private:
  /// A while loop might never end, and then nothing after it may run.
  bool has_effect(const Stmt& stmt) const {
    return stmt.kind == Kind::While || is_write(stmt) || stmt.kind == Kind::Check ||
           stmt.kind == Kind::Report || stmt.kind == Kind::Contribute || stmt.kind == Kind::Invoke ||
           is_barrier_or_fence(stmt) ||
           (stmt.kind == Kind::Call && (has_effect_[stmt.id] || module_.functions[stmt.id].external));
  }

  bool matters_itself(const Stmt& stmt) const {
    if (stmt.kind != Kind::For) {
      if (std::ranges::any_of(stmt.targets, [&](const Expr& target) { return needed_[target->id]; }))
        return true;
    }
    return has_effect(stmt) || is_jump(stmt) || stmt.kind == Kind::Parallel;
  }

  /// Goes backwards, so that one sweep is enough for all but loops. Returns whether anything is kept.
  bool mark(const Block& block) {
    bool keeps = false;
    for (auto stmt = block.rbegin(); stmt != block.rend(); ++stmt) {
      const bool keeps_body = mark(stmt->body);
      if (!mark(stmt->orelse) && !keeps_body && !matters_itself(*stmt)) continue;
      keeps = true;
      for (const Expr& value : stmt->values) {
        for_each_node(value, [&](const Expr& node) {
          if (node->kind != Node::Kind::Variable || needed_[node->id]) return;
          needed_[node->id] = grew_ = true;
          // A struct is set as a whole.
          if (const Aggregate* whole = module_.aggregate_of(node)) {
            for (const Expr& member : whole->members) needed_[member->id] = true;
          }
        });
      }
    }
    return keeps;
  }

  void sweep(Block& block) const {
    for (Stmt& stmt : block) {
      sweep(stmt.body);
      sweep(stmt.orelse);
      if (stmt.kind == Kind::Atomic && !stmt.targets.empty() && !needed_[stmt.targets[0]->id])
        stmt.targets.clear();
    }
    std::erase_if(block, [&](const Stmt& stmt) {
      return stmt.body.empty() && stmt.orelse.empty() && !matters_itself(stmt);
    });
  }

  void drop_uncalled_functions() {
    std::vector<bool> called(module_.functions.size());
    const auto note_calls = [&](const Block& body) {
      for_each_stmt(body, [&](const Stmt& stmt) {
        if (stmt.kind == Kind::Call) called[stmt.id] = true;
      });
    };
    note_calls(module_.body);
    for (std::size_t id = called.size(); id-- > 0;) {
      if (called[id]) note_calls(module_.functions[id].body);
    }
    std::vector<Function> kept;
    std::vector<int> new_ids(called.size());
    for (std::size_t id = 0; id < called.size(); ++id) {
      new_ids[id] = static_cast<int>(kept.size());
      if (called[id]) kept.push_back(std::move(module_.functions[id]));
    }
    module_.functions = std::move(kept);
    for_each_stmt(module_, [&](Stmt& stmt) {
      if (stmt.kind == Kind::Call) stmt.id = new_ids[stmt.id];
    });
  }

  Module& module_;
  std::vector<bool> needed_;
  std::vector<bool> has_effect_;
  bool grew_ = false;
};

}  // namespace

void remove_dead_code(Module& module) { DeadCode(module).run(); }

}  // namespace pyker::ir
