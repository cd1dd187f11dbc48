#include "ir/analysis/dependence/indirect_indices.h"

#include <algorithm>

#include "ir/traverse.h"

namespace pyker::ir {

IndirectIndices::IndirectIndices(const Module& module)
    : module_(module), variables_(module.variables.size()), buffers_(module.buffers.size()) {
  for (bool grew = true; std::exchange(grew, false);) {
    const auto add = [&](unsigned& known, const Expr& value) {
      const unsigned before = std::exchange(known, known | origin_of(value));
      grew = grew || known != before;
    };
    for_each_stmt(module.body, [&](const Stmt& stmt) {
      // Of a loop's range, only the start tells one iteration's counter from another's.
      if (stmt.kind == Stmt::Kind::Assign || stmt.kind == Stmt::Kind::For)
        add(variables_[stmt.targets[0]->id], stmt.values[0]);
      if (stmt.kind == Stmt::Kind::Store) add(buffers_[stmt.values[0]->id], stmt.values[1]);
    });
  }
}

unsigned IndirectIndices::origin_of(const Expr& expr) const {
  if (expr->uniform || element_of(expr) == DType::Bool) return 0;
  if (expr->kind == Node::Kind::WorkItem) return kFollowsIteration;
  if (expr->kind == Node::Kind::Variable) return variables_[expr->id];
  unsigned origin = 0;
  for (const Expr& operand : expr->operands) origin |= origin_of(operand);
  if (expr->kind != Node::Kind::Load) return origin;
  if (module_.buffers[expr->id].space != Buffer::Space::Global) return origin | buffers_[expr->id];
  return origin != 0 ? kFollowsIteration | kFromData : 0;
}

bool IndirectIndices::has_one(const Expr& element) const {
  return std::ranges::any_of(element->operands,
                             [&](const Expr& index) { return (origin_of(index) & kFromData) != 0; });
}

}  // namespace pyker::ir
