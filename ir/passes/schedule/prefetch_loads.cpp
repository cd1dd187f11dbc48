#include "ir/passes/schedule/prefetch_loads.h"

#include <algorithm>
#include <map>
#include <set>

#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/expr_map.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

bool branches_inside(const Expr& node) {
  if (node->uniform) return false;
  return node->kind == Node::Kind::Call || is_operation(node, {Op::Divide, Op::Power});
}

/// Such a check, as of a maths function's argument, proves nothing about an index that no load went into.
bool tests_only_floats(const Expr& condition) {
  if (is_operation(condition, {Op::Not, Op::And, Op::Or}))
    return std::ranges::all_of(condition->operands, tests_only_floats);
  return !condition->operands.empty() && condition->kind != Node::Kind::Load &&
         abi::is_float(element_of(condition->operands[0]));
}

class Prefetcher {
 public:
  Prefetcher(Module& module, const Block& body)
      : early_(module, module.span), late_assignments_(count_assignments(body)) {}

  Block take_from(Block& body) {
    take(body);
    return early_.finish();
  }

 private:
  /// Whether what follows the block, or the scope `label` around it, is as sure to be reached with no store.
  bool take(Block& body, int label = -1) {
    Block rest;
    bool is_open = true;
    for (Stmt& stmt : body) {
      const bool is_passed = stmt.kind == Stmt::Kind::Scope ? is_open && take(stmt.body, stmt.id)
                                                            : stmt.kind == Stmt::Kind::Leave &&
                                                                  stmt.id == label && &stmt == &body.back();
      const bool assigns = stmt.kind == Stmt::Kind::Assign;
      if (is_open && assigns && late_assignments_[stmt.targets[0]->id] == 1 && is_early(stmt.values[0])) {
        late_assignments_[stmt.targets[0]->id] = 0;
        if (depends_on_data(stmt.values[0])) from_data_.insert(stmt.targets[0]->id);
        early_.append(std::move(stmt));
        continue;
      }
      early_.span = stmt.span;
      const bool leaves_memory = assigns || stmt.kind == Stmt::Kind::Contribute;
      if (is_open && (leaves_memory || stmt.kind == Stmt::Kind::Store || stmt.kind == Stmt::Kind::If))
        stmt.values.back() = with_loads_taken(stmt.values.back());
      const bool checks_floats = stmt.kind == Stmt::Kind::Check && tests_only_floats(stmt.values[0]);
      has_passed_check_ = has_passed_check_ || checks_floats;
      is_open = is_open && (leaves_memory || is_passed || checks_floats);
      rest.push_back(std::move(stmt));
    }
    body = std::move(rest);
    return is_open;
  }

  bool depends_on_data(const Expr& expr) const {
    return any_node(expr, [&](const Expr& node) {
      return node->kind == Node::Kind::Load ||
             (node->kind == Node::Kind::Variable && from_data_.contains(node->id));
    });
  }

  bool is_early(const Expr& expr) {
    const auto is_from_data = [&](const Expr& operand) { return depends_on_data(operand); };
    if (has_passed_check_ && std::ranges::any_of(expr->operands, is_from_data)) return false;
    return !any_node(expr, [&](const Expr& node) {
      if (node->kind == Node::Kind::Variable) return late_assignments_[node->id] > 0;
      // A work-item's own arrays are used again by its next index.
      if (node->kind == Node::Kind::Load)
        return early_.module().buffers[node->id].space != Buffer::Space::Global;
      return branches_inside(node);
    });
  }

  Expr with_loads_taken(const Expr& expr) {
    if (expr->kind == Node::Kind::Load && is_early(expr)) {
      Expr& taken = taken_[expr];
      if (!taken) taken = early_.let(early_.module().buffers[expr->id].name + "_element", expr);
      return taken;
    }
    bool is_first = true;
    return map_operands(expr, [&](const Expr& operand) {
      return std::exchange(is_first, false) || !is_lazy(expr) ? with_loads_taken(operand) : operand;
    });
  }

  Builder early_;
  /// The number of each variable's assignments that stay in the body.
  std::map<int, int> late_assignments_;
  ExprMap<Expr> taken_;
  /// The early variables that a load went into.
  std::set<int> from_data_;
  bool has_passed_check_ = false;
};

}  // namespace

bool gains_by_prefetch(Module& module, Block body) {
  if (!contains(body, Stmt::Kind::If) && !any_node(body, branches_inside)) return false;
  return any_node(take_prefetches(module, body),
                  [](const Expr& node) { return node->kind == Node::Kind::Load; });
}

Block take_prefetches(Module& module, Block& body) { return Prefetcher(module, body).take_from(body); }

}  // namespace pyker::ir
