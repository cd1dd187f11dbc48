#include "ir/analysis/uniformity/simd_shapes.h"

#include <algorithm>
#include <utility>

#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;
using Shape = ShapeAnalysis::Shape;

bool is_index_type(DType type) { return type == DType::Int32 || type == DType::Int64; }

/// Whether it is that operation, and any overflow in it is one that an address would share.
bool steps_by(const Expr& expr, Op op, std::string_view lowered) {
  if (!is_index_type(element_of(expr)) || (!expr->plain && element_of(expr) != DType::Int64)) return false;
  return is_operation(expr, op) || (expr->kind == Node::Kind::Call && expr->builtin->spelling == lowered);
}

}  // namespace

ShapeAnalysis::ShapeAnalysis(const Module& module, const Stmt& loop, const std::vector<Expr>& totals)
    : module_(module), enclosing_{&loop} {
  number(loop.body);
  shapes_[loop.targets[0]->id] = Shape::Consecutive;
  for (const Expr& total : totals) {
    shapes_[total->id] = Shape::Varying;
    mentions_[total->id].first = -1;
  }
  while (std::exchange(has_changed_, false)) visit(loop.body, {0, count_});
}

void ShapeAnalysis::number(const Block& block) {
  for (const Stmt& stmt : block) {
    const int place = count_++;
    const auto note = [&](const Expr& node) {
      if (node->kind == Node::Kind::Variable)
        mentions_.try_emplace(node->id, Range{place}).first->second.last = place;
    };
    for (const auto* exprs : {&stmt.targets, &stmt.values}) {
      for (const Expr& expr : *exprs) for_each_node(expr, note);
    }
    number(stmt.body);
    number(stmt.orelse);
    ranges_[&stmt] = {place, count_ - 1};
  }
}

ShapeAnalysis::Range ShapeAnalysis::range_of(const Block& block) const {
  return block.empty() ? Range{} : Range{ranges_.at(&block.front()).first, ranges_.at(&block.back()).last};
}

Shape ShapeAnalysis::shape_of(const Expr& expr) const {
  if (expr->uniform) return Shape::Uniform;
  if (expr->kind == Node::Kind::Variable) {
    const auto found = shapes_.find(expr->id);
    return found == shapes_.end() ? Shape::Uniform : found->second;
  }
  if (expr->kind == Node::Kind::Load && module_.buffers[expr->id].space == Buffer::Space::Private)
    return Shape::Varying;
  int consecutive = 0;
  bool starts_consecutive = false;
  for (const Expr& operand : expr->operands) {
    const Shape shape = shape_of(operand);
    if (shape == Shape::Varying) return shape;
    consecutive += shape == Shape::Consecutive ? 1 : 0;
    if (&operand == expr->operands.data()) starts_consecutive = consecutive == 1;
  }
  if (consecutive == 0) return Shape::Uniform;
  const bool subtracts = steps_by(expr, Op::Subtract, "wrapping_subtract");
  if (consecutive > 1) return subtracts ? Shape::Uniform : Shape::Varying;
  const bool converts = expr->kind == Node::Kind::Cast && is_index_type(element_of(expr)) &&
                        (expr->plain || element_of(expr) == DType::Int64);
  const bool keeps_step =
      converts || steps_by(expr, Op::Add, "wrapping_add") || (subtracts && starts_consecutive);
  return keeps_step ? Shape::Consecutive : Shape::Varying;
}

const Stmt* ShapeAnalysis::masked_target(const Stmt& jump) const {
  const auto found = targets_.find(&jump);
  return found == targets_.end() ? nullptr : found->second;
}

void ShapeAnalysis::join(const Expr& variable, Shape shape) {
  const auto [known, is_new] = shapes_.try_emplace(variable->id, shape);
  const bool widens = known->second != shape && known->second != Shape::Varying;
  if (widens) known->second = Shape::Varying;
  has_changed_ = has_changed_ || is_new || widens;
}

void ShapeAnalysis::mark_divergent(const Stmt& stmt) {
  has_changed_ = divergent_.insert(&stmt).second || has_changed_;
}

void ShapeAnalysis::visit_jump(const Stmt& jump) {
  const auto target = std::find_if(enclosing_.rbegin(), enclosing_.rend(), [&](const Stmt* outer) {
    return jump.kind == Kind::Leave ? outer->kind == Kind::Scope && outer->id == jump.id : is_loop(*outer);
  });
  // Only an error leads out of the loop, and then no lane need go on.
  if (jump.kind == Kind::Return || target == enclosing_.rend()) return;
  if (std::none_of(enclosing_.rbegin(), target + 1, [&](const Stmt* outer) { return diverges(*outer); }))
    return;
  targets_[&jump] = *target;
  losing_.insert(&jump);
  losing_.insert(enclosing_.rbegin(), target);
  for (auto outer = enclosing_.rbegin(); outer != target + 1; ++outer) {
    if ((*outer)->kind != Kind::If) mark_divergent(**outer);
  }
}

/// No lane joins those that are active anywhere within `region`.
void ShapeAnalysis::visit(const Block& block, Range region) {
  for (const Stmt& stmt : block) {
    if (stmt.kind == Kind::Assign) {
      const Range uses = mentions_.at(stmt.targets[0]->id);
      if (uses.first < region.first || uses.last > region.last) sparing_.insert(&stmt);
      join(stmt.targets[0], keeps_inactive_lanes(stmt) ? Shape::Varying : shape_of(stmt.values[0]));
    } else if (stmt.kind == Kind::If || stmt.kind == Kind::While) {
      if (shape_of(stmt.values[0]) != Shape::Uniform) mark_divergent(stmt);
    } else if (stmt.kind == Kind::For) {
      join(stmt.targets[0],
           shape_of(stmt.values[2]) == Shape::Uniform ? shape_of(stmt.values[0]) : Shape::Varying);
      const Shape counter = shape_of(stmt.targets[0]);
      if (counter == Shape::Varying || counter != shape_of(stmt.values[1])) mark_divergent(stmt);
    } else if (is_jump(stmt)) {
      visit_jump(stmt);
    }
    enclosing_.push_back(&stmt);
    for (const Block* inner : {&stmt.body, &stmt.orelse})
      visit(*inner, diverges(stmt) ? range_of(*inner) : region);
    enclosing_.pop_back();
  }
}

}  // namespace pyker::ir
