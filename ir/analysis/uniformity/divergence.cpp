#include "ir/analysis/uniformity/divergence.h"

#include <algorithm>
#include <set>

#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

class Finder {
 public:
  explicit Finder(const Module& module) : module_(module), varies_(module.variables.size()) {}

  Divergence run() {
    do {
      grew_ = false;
      walk(module_.body, false);
    } while (grew_);
    return {std::move(varies_), barrier_};
  }

 private:
  /// Where a jump lands: the label of a scope, or one of these.
  static constexpr int kKernelEnd = -1;
  static constexpr int kLoopEnd = -2;
  static constexpr int kIterationEnd = -3;
  using Jumps = std::set<int>;

  bool varies(const Expr& expr) const {
    return any_node(expr, [&](const Expr& node) {
      if (node->kind == Node::Kind::Variable) return static_cast<bool>(varies_[node->id]);
      if (node->kind == Node::Kind::Load) return module_.buffers[node->id].space == Buffer::Space::Private;
      return node->kind == Node::Kind::WorkItem &&
             (node->query == Query::GlobalId || node->query == Query::LocalId);
    });
  }

  bool any_varies(const Stmt& stmt) const {
    return std::ranges::any_of(stmt.values, [&](const Expr& value) { return varies(value); });
  }

  /// `split` says that only some work-items may be here. Gives the jumps that only some items may have taken.
  Jumps walk(const Block& block, bool split) {
    Jumps jumps;
    for (const Stmt& stmt : block) jumps.merge(walk(stmt, split || !jumps.empty()));
    return jumps;
  }

  Jumps walk(const Stmt& stmt, bool split) {
    switch (stmt.kind) {
      case Kind::Barrier:
        if (split && barrier_ == nullptr) barrier_ = &stmt;
        return {};
      case Kind::Atomic:
      case Kind::Call:
        for (const Expr& target : stmt.targets) mark(target);
        return {};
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
    if (!split || !is_jump(stmt)) return {};
    if (stmt.kind == Kind::Leave) return {stmt.id};
    return {stmt.kind == Kind::Return ? kKernelEnd : stmt.kind == Kind::Break ? kLoopEnd : kIterationEnd};
  }

  Jumps walk_loop(const Stmt& loop, bool split) {
    if (loop.kind == Kind::For && any_varies(loop)) mark(loop.targets[0]);
    Jumps jumps = walk(loop.body, split || any_varies(loop) || left_by_some_.contains(&loop));
    jumps.erase(kIterationEnd);
    if (!jumps.empty() && left_by_some_.insert(&loop).second) grew_ = true;
    jumps.erase(kLoopEnd);
    return jumps;
  }

  void mark(const Expr& variable) {
    if (!varies_[variable->id]) varies_[variable->id] = grew_ = true;
  }

  const Module& module_;
  const Stmt* barrier_ = nullptr;
  std::vector<bool> varies_;
  std::set<const Stmt*> left_by_some_;
  bool grew_ = false;
};

}  // namespace

Divergence find_divergence(const Module& module) { return Finder(module).run(); }

}  // namespace pyker::ir
