#include "ir/passes/parallel/program_slice.h"

#include <algorithm>
#include <set>

#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

class Slicer {
 public:
  Slicer(Module& module, const SliceCriterion& criterion)
      : module_(module),
        criterion_(criterion),
        needs_variable_(module.variables.size()),
        needs_buffer_(module.buffers.size()) {}

  bool run() {
    mark_all();
    keep_cheap_checks();
    mark_all();
    if (!is_repeatable_) return false;
    module_.body = swept(module_.body);
    return true;
  }

 private:
  bool is_private(int buffer) const { return module_.buffers[buffer].space != Buffer::Space::Global; }

  void need(const Expr& expr) {
    for_each_node(expr, [&](const Expr& node) {
      if (node->kind == Node::Kind::Variable) needs_variable_[node->id] = true;
      if (node->kind == Node::Kind::Load && is_private(node->id)) needs_buffer_[node->id] = true;
      if (criterion_.is_unrepeatable(node)) is_repeatable_ = false;
    });
  }

  void keep(const Stmt& stmt) {
    if (!kept_.insert(&stmt).second) return;
    if (stmt.kind == Kind::Check) return need(stmt.values[0]);
    const std::vector<Expr> inputs = criterion_.inputs_of(stmt);
    for (const Expr& value : inputs.empty() ? stmt.values : inputs) need(value);
    if (stmt.kind == Kind::Scope) labels_.insert(stmt.id);
  }

  /// `loop` is the innermost that is around the block. A check may be all that ends a while loop.
  void mark(const Block& block, const Stmt* loop, bool is_in_kept_while) {
    for (auto each = block.rbegin(); each != block.rend(); ++each) {
      const Stmt& stmt = *each;
      const bool is_kept_while = is_in_kept_while || (stmt.kind == Kind::While && kept_.contains(&stmt));
      for (const Block* inner : {&stmt.body, &stmt.orelse}) {
        mark(*inner, is_loop(stmt) ? &stmt : loop, is_kept_while);
        if (std::ranges::any_of(*inner, [&](const Stmt& one) { return kept_.contains(&one); })) keep(stmt);
      }
      const bool sets_needed =
          std::ranges::any_of(stmt.targets, [&](const Expr& target) { return needs_variable_[target->id]; });
      if (sets_needed && (stmt.kind == Kind::Call || stmt.kind == Kind::Atomic)) is_repeatable_ = false;
      const bool writes = is_write(stmt);
      const bool jumps_in_kept = stmt.kind == Kind::Leave
                                     ? labels_.contains(stmt.id)
                                     : stmt.kind == Kind::Return || (is_jump(stmt) && kept_.contains(loop));
      if (sets_needed || jumps_in_kept || (stmt.kind == Kind::Check && is_in_kept_while) ||
          (writes && (needs_buffer_[stmt.values[0]->id] || !criterion_.inputs_of(stmt).empty())))
        keep(stmt);
    }
  }

  void mark_all() {
    std::size_t count = 0;
    do {
      count = kept_.size();
      mark(module_.body, nullptr, false);
    } while (kept_.size() != count);
  }

  /// Visits the statements that stand directly in the body or in a statement that is kept.
  template <typename Visit>
  void for_each_reached(const Block& block, Visit&& visit) const {
    for (const Stmt& stmt : block) {
      visit(stmt);
      if (!kept_.contains(&stmt)) continue;
      for_each_reached(stmt.body, visit);
      for_each_reached(stmt.orelse, visit);
    }
  }

  /// Checks keep the slice's accesses inside their arrays. One that would bring in another loop, or something
  /// unrepeatable, is about a value that the slice does not use.
  void keep_cheap_checks() {
    std::map<int, int> hidden = count_assignments(module_.body);
    std::vector<const Stmt*> assignments;
    std::vector<const Stmt*> checks;
    for_each_reached(module_.body, [&](const Stmt& stmt) {
      if (stmt.kind == Kind::Assign || (stmt.kind == Kind::For && kept_.contains(&stmt)))
        --hidden[stmt.targets[0]->id];
      if (stmt.kind == Kind::Assign) assignments.push_back(&stmt);
      if (only_checks(stmt)) checks.push_back(&stmt);
    });
    const auto is_costly = [&](const Expr& node) {
      return criterion_.is_unrepeatable(node) ||
             (node->kind == Node::Kind::Variable && hidden[node->id] > 0) ||
             (node->kind == Node::Kind::Load && is_private(node->id) && !needs_buffer_[node->id]);
    };
    for (bool grew = true; std::exchange(grew, false);) {
      for (const Stmt* stmt : assignments) {
        if (hidden[stmt->targets[0]->id] > 0 || !any_node(stmt->values[0], is_costly)) continue;
        hidden[stmt->targets[0]->id] = 1;
        grew = true;
      }
    }
    while (!checks.empty()) {
      const Stmt& check = *checks.back();
      checks.pop_back();
      if (any_node(check.values[0], is_costly)) continue;
      keep(check);
      for (const Stmt& inner : check.body) checks.push_back(&inner);
    }
  }

  Block swept(Block& block) {
    Builder code(module_);
    for (Stmt& stmt : block) {
      if (!kept_.contains(&stmt)) continue;
      code.span = stmt.span;
      if (stmt.kind == Kind::Check) {
        code.jump_if(unary(Op::Not, stmt.values[0]), Kind::Return);
        continue;
      }
      stmt.body = swept(stmt.body);
      stmt.orelse = swept(stmt.orelse);
      code.append(std::move(stmt));
    }
    return code.finish();
  }

  Module& module_;
  const SliceCriterion& criterion_;
  std::vector<bool> needs_variable_;
  std::vector<bool> needs_buffer_;
  std::set<const Stmt*> kept_;
  std::set<int> labels_;
  bool is_repeatable_ = true;
};

}  // namespace

bool keep_slice(Module& module, const SliceCriterion& criterion) { return Slicer(module, criterion).run(); }

}  // namespace pyker::ir
