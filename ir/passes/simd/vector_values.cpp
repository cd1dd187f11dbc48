#include "ir/passes/simd/vector_values.h"

#include <algorithm>

#include "ir/analysis/usage.h"
#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Node::Kind;
using Shape = ShapeAnalysis::Shape;

bool may_divide_by_zero(const Expr& node) {
  return is_operation(node, {Op::FloorDivide, Op::Modulo}) && !(integer_value(node->operands[1]) > 0);
}

Expr both(const Expr& first, const Expr& second) { return binary(Op::And, first, second); }

}  // namespace

bool may_fault(const Expr& expr) {
  return any_node(expr,
                  [](const Expr& node) { return node->kind == Kind::Load || may_divide_by_zero(node); });
}

Expr VectorValues::kept(const Expr& value) {
  return value->operands.empty() ? value : code_.let("test", value);
}

Expr VectorValues::scalar(const Expr& expr, const Expr& mask) const {
  if (mask == active_ || !may_fault(expr)) return expr;
  return select(any_lane(mask), expr, cast(element_of(expr), integer(0)));
}

Expr VectorValues::varying_variable(const Expr& variable) {
  Expr& known = variables_[variable->id];
  Module& module = code_.module();
  if (!known)
    known = module.add_variable(module.variables[variable->id].name, {element_of(variable), lanes_});
  return known;
}

Expr VectorValues::vector(const Expr& expr, const Expr& mask) {
  if (const Shape shape = analysis_.shape_of(expr); shape != Shape::Varying) {
    const Expr first = splat(scalar(expr, mask), lanes_);
    return shape == Shape::Uniform ? first : plus(first, ramp(first->type));
  }
  if (expr->kind == Kind::Variable) return varying_variable(expr);
  if (expr->kind == Kind::Load) return elements(expr, mask);
  if (is_lazy(expr)) return choice(expr, mask);
  if (expr->kind == Kind::Operation) return operation(expr, mask);
  return map_operands(expr, [&](const Expr& operand) { return vector(operand, mask); });
}

Expr VectorValues::choice(const Expr& expr, const Expr& mask) {
  const auto& operands = expr->operands;
  const bool guards = std::any_of(operands.begin() + 1, operands.end(), may_fault);
  Expr test = vector(operands[0], mask);
  if (guards) test = kept(test);
  const auto side = [&](std::size_t place, bool is_for_true) {
    return vector(operands[place], guards ? both(mask, is_for_true ? test : unary(Op::Not, test)) : mask);
  };
  if (expr->kind == Kind::Operation) return binary(expr->op, test, side(1, expr->op == Op::And));
  const Expr if_true = side(1, true);
  return select(test, if_true, side(2, false));
}

Expr VectorValues::operation(const Expr& expr, const Expr& mask) {
  std::vector<Expr> operands =
      transformed(expr->operands, [&](const Expr& operand) { return vector(operand, mask); });
  if (may_divide_by_zero(expr))
    operands[1] = select(mask, operands[1], splat(integer(1, element_of(expr)), lanes_));
  // A true lane has all bits set, so it would count as less than a false one.
  if (element_of(operands[0]) == DType::Bool && abi::is_comparison(expr->op))
    return binary(expr->op, cast(DType::Int32, operands[0]), cast(DType::Int32, operands[1]));
  if (element_of(expr) == DType::Bool && (expr->op == Op::Min || expr->op == Op::Max))
    return binary(expr->op == Op::Min ? Op::BitAnd : Op::BitOr, operands[0], operands[1]);
  return with_operands(expr, std::move(operands));
}

Expr VectorValues::elements(const Expr& load, const Expr& mask) {
  const Buffer buffer = code_.module().buffers[load->id];
  const Type type(element_of(load), lanes_);
  const Expr address = address_of(load);
  const Shape shape = analysis_.shape_of(address);
  const bool may_be_contiguous = !abi::is_complex(buffer.element);
  if (buffer.space != Buffer::Space::Private) {
    const bool is_contiguous = may_be_contiguous && shape == Shape::Consecutive;
    return masked_load(load->id, type, is_contiguous ? scalar(address, mask) : vector(address, mask), mask,
                       load->part);
  }
  // The lanes' copies are interleaved.
  const Expr count = integer(lanes_, element_of(address));
  if (may_be_contiguous && shape == Shape::Uniform) {
    return masked_load(load->id, type, times(scalar(address, mask), count),
                       mask == active_ ? splat(boolean(true), lanes_) : mask, 0);
  }
  const Expr rows = times(vector(address, mask), splat(count, lanes_));
  return masked_load(load->id, type, plus(rows, ramp(rows->type)), mask, load->part);
}

void VectorValues::store(const Expr& element, const Expr& value) {
  if (analysis_.shape_of(element) == Shape::Uniform && analysis_.shape_of(value) == Shape::Uniform)
    return code_.store(element, value);
  const Expr target = elements(element, active_);
  const Expr stored = vector(value);
  code_.store(target, target->operands[1] == active_ ? stored : select(active_, stored, target));
}

}  // namespace pyker::ir
