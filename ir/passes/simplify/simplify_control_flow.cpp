#include <algorithm>
#include <iterator>

#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/passes/simplify/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// Drivers limit how deep brackets nest, so a long run of early exits stays a run of jumps.
constexpr int kDeepestElse = 8;

/// Removes the jumps, of those that `is_idle` accepts, that only go to the end of the block.
template <typename IsIdle>
void drop_last_jumps(Block& block, const IsIdle& is_idle) {
  if (block.empty()) return;
  if (is_idle(block.back())) {
    block.pop_back();
  } else if (block.back().kind == Kind::If || block.back().kind == Kind::Scope) {
    drop_last_jumps(block.back().body, is_idle);
    drop_last_jumps(block.back().orelse, is_idle);
  }
}

/// `if (c) { leave; } rest` becomes `if (c) { leave; } else { rest }`, which puts the jump last.
void nest_after_leaves(Block& block, int label, int depth) {
  for (auto stmt = block.begin(); depth < kDeepestElse && stmt != block.end(); ++stmt) {
    if (stmt->kind != Kind::If || !(leaves(stmt->body, label) || leaves(stmt->orelse, label))) continue;
    if (stmt + 1 != block.end()) {
      if (!always_jumps(stmt->body) && !always_jumps(stmt->orelse)) continue;
      Block& other = always_jumps(stmt->body) ? stmt->orelse : stmt->body;
      other.insert(other.end(), std::make_move_iterator(stmt + 1), std::make_move_iterator(block.end()));
      block.erase(stmt + 1, block.end());
    }
    nest_after_leaves(block.back().body, label, depth + 1);
    nest_after_leaves(block.back().orelse, label, depth + 1);
    return;
  }
}

class Simplifier {
 public:
  explicit Simplifier(Module& module) : module_(module), reads_(count_reads(module)) {}

  void run() {
    for_each_body(module_, [&](Block& body) {
      drop_last_jumps(body,
                      [](const Stmt& stmt) { return stmt.kind == Kind::Return && stmt.values.empty(); });
      body = simplify_control_flow(std::move(body));
    });
  }

 private:
  Block simplify_control_flow(Block block) {
    Builder code(module_);
    for (Stmt& stmt : block) {
      code.span = stmt.span;
      if (stmt.kind == Kind::Scope) {
        nest_after_leaves(stmt.body, stmt.id, 0);
        drop_last_jumps(stmt.body,
                        [&](const Stmt& last) { return last.kind == Kind::Leave && last.id == stmt.id; });
      } else if (is_loop(stmt)) {
        drop_last_jumps(stmt.body, [](const Stmt& last) { return last.kind == Kind::Continue; });
      }
      stmt.body = simplify_control_flow(std::move(stmt.body));
      stmt.orelse = simplify_control_flow(std::move(stmt.orelse));
      if (stmt.kind == Kind::If) {
        code.branch(stmt.values[0], std::move(stmt.body), std::move(stmt.orelse));
      } else if (stmt.kind == Kind::Scope && !leaves(stmt.body, stmt.id)) {
        code.append(std::move(stmt.body));
      } else {
        code.append(std::move(stmt));
      }
    }
    return forward_results(code.finish());
  }

  /// `t = f(); x = t;` becomes `x = f();` if nothing else reads `t`.
  Block forward_results(Block block) const {
    Block output;
    for (Stmt& stmt : block) {
      const bool copies = stmt.kind == Kind::Assign && stmt.values[0]->kind == Node::Kind::Variable &&
                          reads_[stmt.values[0]->id] == 1;
      if (copies && !output.empty() && output.back().kind == Kind::Call &&
          module_.functions[output.back().id].result_forms.empty()) {
        auto& targets = output.back().targets;
        const auto place_of = [&](const Expr& variable) {
          return std::ranges::find_if(targets, [&](const Expr& target) { return same(target, variable); });
        };
        if (place_of(stmt.values[0]) != targets.end() && place_of(stmt.targets[0]) == targets.end()) {
          *place_of(stmt.values[0]) = stmt.targets[0];
          continue;
        }
      }
      while (!output.empty() && can_move_into(output.back(), stmt)) {
        const Substitution moved{{output.back().targets[0]->id, output.back().values[0]}};
        for (Expr& value : stmt.values) value = substitute(value, moved);
        output.pop_back();
      }
      output.push_back(std::move(stmt));
    }
    return output;
  }

  /// Whether `first` gives an inlined function's result, which only `next` reads, and at once.
  bool can_move_into(const Stmt& first, const Stmt& next) const {
    if (first.kind != Kind::Assign || is_loop(next) || next.kind == Kind::Atomic) return false;
    const Expr& target = first.targets[0];
    return reads_[target->id] == 1 && module_.variables[target->id].is_temporary &&
           std::ranges::any_of(next.values, [&](const Expr& value) { return reads(value, target); });
  }

  Module& module_;
  std::vector<int> reads_;
};

}  // namespace

void simplify_control_flow(Module& module) { Simplifier(module).run(); }

}  // namespace pyker::ir
