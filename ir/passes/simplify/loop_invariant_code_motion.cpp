#include <algorithm>
#include <set>

#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/passes/simplify/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

class Hoister {
 public:
  Hoister(Builder& code, Stmt& loop) : code_(code), loop_(loop), assigned_{loop.targets[0]->id} {
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
      for (const Expr& target : stmt.targets) assigned_.insert(target->id);
      if (is_write(stmt)) stored_.insert(stmt.values[0]->id);
    });
  }

  /// Only what comes before the first test is sure to be loaded.
  void run() {
    for (Stmt& stmt : loop_.body) {
      if (stmt.kind != Kind::Assign && stmt.kind != Kind::Store) return;
      stmt.values.back() = hoist(stmt.values.back());
    }
  }

 private:
  bool may_change(const Expr& node) const {
    if (node->kind == Node::Kind::Variable) return assigned_.contains(node->id);
    if (node->kind != Node::Kind::Load) return false;
    const auto& buffers = code_.module().buffers;
    const auto may_overlap = [&](int id) {
      return id == node->id || (buffers[id].space == Buffer::Space::Global && !buffers[id].exclusive);
    };
    return buffers[node->id].space != Buffer::Space::Global || std::ranges::any_of(stored_, may_overlap);
  }

  Expr hoist(const Expr& expr) {
    if (is_lazy(expr)) return expr;
    if (expr->kind != Node::Kind::Load || any_node(expr, [&](const Expr& node) { return may_change(node); }))
      return map_operands(expr, [&](const Expr& operand) { return hoist(operand); });
    const Expr runs =
        binary(loop_.loop.direction > 0 ? Op::Less : Op::Greater, loop_.values[0], loop_.values[1]);
    return code_.let(code_.module().buffers[expr->id].name + "_value",
                     select(runs, expr, cast(element_of(expr), integer(0))));
  }

  Builder& code_;
  Stmt& loop_;
  std::set<int> assigned_;
  std::set<int> stored_;
};

}  // namespace

void hoist_invariant_loads(Module& module) {
  rewrite_stmts(module, module.body, [](Builder& code, Stmt&& stmt) {
    if (stmt.kind == Kind::For && stmt.loop.direction != 0 && !any_stmt(stmt.body, is_barrier_or_fence) &&
        !contains(stmt.body, Kind::Call))
      Hoister(code, stmt).run();
    code.append(std::move(stmt));
  });
}

}  // namespace pyker::ir
