#include <algorithm>

#include "codegen/opencl/quirks/table.h"
#include "ir/traverse.h"

namespace pyker::codegen {

using namespace ir;

namespace {

bool has_32_bits(const Expr& expr) {
  return expr->type == Type(DType::Int32) || expr->type == Type(DType::UInt32);
}

bool orders_32_bits(const Expr& node) {
  return is_operation(node, {Op::Min, Op::Max, Op::Less, Op::LessEqual, Op::Greater, Op::GreaterEqual}) &&
         !node->uniform && has_32_bits(node->operands[0]);
}

bool is_integer_abs(const Expr& node) {
  return is_operation(node, Op::Abs) && abi::is_signed(element_of(node)) &&
         abi::size_of(element_of(node)) >= 4 && !node->uniform;
}

bool may_negate(const Expr& node) {
  const auto is_positive = [](const Expr& operand) {
    return is_constant(operand) && operand->constant.cast(DType::Int32).as_integer() > 0;
  };
  const auto& operands = node->operands;
  // The driver may do the arithmetic of a wider integer in 32 bits.
  if (node->kind == Node::Kind::Cast) {
    const bool is_computed =
        operands[0]->kind == Node::Kind::Operation || operands[0]->kind == Node::Kind::Variable;
    return is_computed && abi::is_integer(element_of(operands[0])) &&
           abi::size_of(element_of(operands[0])) == 8;
  }
  if (node->kind != Node::Kind::Operation) return false;
  switch (node->op) {
    case Op::Negate:
    case Op::Invert: return true;
    case Op::Subtract: return !is_constant(operands[1]);
    case Op::Multiply: return !is_positive(operands[0]) && !is_positive(operands[1]);
    case Op::FloorDivide: return !node->plain && !is_positive(operands[1]);
    default: return false;
  }
}

/// Whether the node is more than a sum of products, as a clamped or wrapped index is.
bool is_nonlinear(const Expr& node) {
  constexpr Op kLinear[] = {Op::Add, Op::Subtract, Op::Multiply, Op::Negate};
  const bool is_other_operation =
      node->kind == Node::Kind::Operation && std::ranges::count(kLinear, node->op) == 0;
  return !node->uniform &&
         (is_other_operation || node->kind == Node::Kind::Select || node->kind == Node::Kind::Call);
}

Expr hidden(const Expr& given, const Expr& zero) {
  // A linear address meets no minimum.
  if (given->kind == Node::Kind::Load && !any_node(given, is_nonlinear)) return given;
  // Where the zero is an argument, so is all else that is uniform.
  if (given->uniform && zero->uniform) return given;
  Expr expr = map_operands(given, [&](const Expr& operand) { return hidden(operand, zero); });
  if (!is_integer_abs(expr) && (!has_32_bits(expr) || !may_negate(expr))) return expr;
  return plain_binary(Op::Add, expr, cast(element_of(expr), zero));
}

}  // namespace

void hide_negations(Module& module, const Target& target) {
  if (!any_node(module, orders_32_bits) && !any_node(module, is_integer_abs)) return;
  const Expr zero = opaque_zero(target);
  rewrite_values(module, [&](const Expr& value) { return hidden(value, zero); });
}

}  // namespace pyker::codegen
