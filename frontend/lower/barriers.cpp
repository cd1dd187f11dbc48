#include "frontend/lower/barriers.h"

#include <algorithm>
#include <set>

#include "frontend/diagnostic.h"
#include "ir/analysis/usage.h"
#include "ir/passes/inline_calls.h"
#include "ir/traverse.h"

namespace pyker::frontend {
namespace {

using Kind = ir::Stmt::Kind;

/// Finds which variables, and which statements' running at all, may differ between the items of a group.
class Divergence {
 public:
  explicit Divergence(const ir::Module& module) : varies_(module.variables.size()) {}

  void check(const ir::Block& kernel) {
    do {
      grew_ = false;
      walk(kernel, false);
    } while (grew_);
  }

 private:
  /// Where a jump lands: the label of a scope, or one of these.
  static constexpr int kKernelEnd = -1;
  static constexpr int kLoopEnd = -2;
  static constexpr int kRoundEnd = -3;
  using Jumps = std::set<int>;

  bool varies(const ir::Expr& expr) const {
    return ir::any_node(expr, [&](const ir::Expr& node) {
      if (node->kind == ir::Node::Kind::Variable) return static_cast<bool>(varies_[node->id]);
      return node->kind == ir::Node::Kind::WorkItem &&
             (node->query == ir::Query::GlobalId || node->query == ir::Query::LocalId);
    });
  }

  bool any_varies(const ir::Stmt& stmt) const {
    return std::ranges::any_of(stmt.values, [&](const ir::Expr& value) { return varies(value); });
  }

  /// `split` says that only some items may be here. Gives the jumps that only some items may have taken.
  Jumps walk(const ir::Block& block, bool split) {
    Jumps jumps;
    for (const ir::Stmt& stmt : block) jumps.merge(walk(stmt, split || !jumps.empty()));
    return jumps;
  }

  Jumps walk(const ir::Stmt& stmt, bool split) {
    switch (stmt.kind) {
      case Kind::Barrier:
        if (!split) return {};
        refuse(stmt.span,
               "only some items of a work-group may reach this barrier, and the rest would never join them",
               "move it out of any if, loop or early return that depends on the item's id");
      case Kind::Assign:
        if (split || any_varies(stmt)) mark(stmt.targets[0]);
        return {};
      case Kind::If: {
        Jumps jumps = walk(stmt.body, split || any_varies(stmt));
        jumps.merge(walk(stmt.orelse, split || any_varies(stmt)));
        return jumps;
      }
      case Kind::While:
      case Kind::For: return walk_loop(stmt, split);
      case Kind::Scope: {
        Jumps jumps = walk(stmt.body, split);
        jumps.erase(stmt.id);
        return jumps;
      }
      default: break;
    }
    if (!split || !ir::is_jump(stmt)) return {};
    if (stmt.kind == Kind::Leave) return {stmt.id};
    return {stmt.kind == Kind::Return ? kKernelEnd : stmt.kind == Kind::Break ? kLoopEnd : kRoundEnd};
  }

  Jumps walk_loop(const ir::Stmt& loop, bool split) {
    if (loop.kind == Kind::For && any_varies(loop)) mark(loop.targets[0]);
    Jumps jumps = walk(loop.body, split || any_varies(loop) || left_by_some_.contains(&loop));
    jumps.erase(kRoundEnd);
    if (!jumps.empty() && left_by_some_.insert(&loop).second) grew_ = true;
    jumps.erase(kLoopEnd);
    return jumps;
  }

  void mark(const ir::Expr& variable) {
    if (!varies_[variable->id]) varies_[variable->id] = grew_ = true;
  }

  std::vector<bool> varies_;
  std::set<const ir::Stmt*> left_by_some_;
  bool grew_ = false;
};

}  // namespace

void refuse_divergent_barriers(const ir::Module& module) {
  if (!ir::reaches(module, module.body, [](const ir::Stmt& stmt) { return stmt.kind == Kind::Barrier; }))
    return;
  ir::Module flat = module;
  ir::inline_calls(flat);
  Divergence(flat).check(flat.body);
}

}  // namespace pyker::frontend
