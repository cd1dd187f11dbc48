#include <algorithm>
#include <bit>

#include "ir/passes/lower/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

Expr lower_float(const Expr& node, bool native) {
  const auto& operands = node->operands;
  switch (node->op) {
    case Op::Abs: return call("fabs", operands);
    case Op::Divide:
      return native && element_of(node) == DType::Float32 ? call("native_divide", operands) : node;
    case Op::FloorDivide: return call("floor_divide", operands);
    case Op::Modulo: return call("modulo", operands);
    case Op::Power: return call("pow", operands);
    case Op::Min: return call("minimum", operands);
    case Op::Max: return call("maximum", operands);
    default: return node;
  }
}

Expr lower_division(const Expr& node) {
  const Expr& dividend = node->operands[0];
  const DType type = element_of(node);
  const auto divisor = integer_value(node->operands[1]);
  if (divisor > 0 && std::has_single_bit(static_cast<std::uint64_t>(*divisor))) {
    // In two's complement these round down, as Python does.
    if (node->op == Op::Modulo) return binary(Op::BitAnd, dividend, integer(*divisor - 1, type));
    return plain_binary(Op::ShiftRight, dividend,
                        integer(std::countr_zero(static_cast<std::uint64_t>(*divisor)), type));
  }
  return call(node->op == Op::Modulo ? "modulo" : "floor_divide", node->operands);
}

Expr lower_integer(const Expr& node) {
  const auto& operands = node->operands;
  const bool c_wraps = abi::is_unsigned(element_of(node));
  if (node->plain) return node;
  switch (node->op) {
    case Op::Add: return c_wraps ? node : call("wrapping_add", operands);
    case Op::Subtract: return c_wraps ? node : call("wrapping_subtract", operands);
    case Op::Multiply: return c_wraps ? node : call("wrapping_multiply", operands);
    case Op::Negate:
      return c_wraps ? node : call("wrapping_subtract", {integer(0, element_of(node)), operands[0]});
    case Op::Abs: return c_wraps ? operands[0] : call("absolute", operands);
    case Op::FloorDivide:
    case Op::Modulo: return lower_division(node);
    case Op::Power: return call("power", operands);
    case Op::ShiftLeft: return call("shift_left", operands);
    case Op::ShiftRight: return call("shift_right", operands);
    default: return node;
  }
}

Expr lower_short_integer(const Expr& node) {
  // Only the product of two uint16 can overflow an int.
  const DType wide =
      node->op == Op::Multiply && element_of(node) == DType::UInt16 ? DType::UInt32 : DType::Int32;
  const Expr widened = map_operands(node, [&](const Expr& operand) { return cast(wide, operand); });
  const bool cannot_overflow =
      node->op == Op::Add || node->op == Op::Subtract || node->op == Op::Multiply || node->op == Op::Negate;
  return cast(element_of(node),
              cannot_overflow || widened->kind != Node::Kind::Operation ? widened : lower_integer(widened));
}

Expr lower(const Expr& node, bool native) {
  const DType type = element_of(node);
  if (node->kind == Node::Kind::Call && native && type == DType::Float32) {
    const auto faster = std::ranges::find(abi::builtins(), node->builtin->spelling, &Builtin::approximates);
    return faster != abi::builtins().end() ? call(*faster, node->operands) : node;
  }
  if (node->kind != Node::Kind::Operation || type == DType::Bool) return node;
  if (abi::is_float(type)) return lower_float(node, native);
  return abi::size_of(type) < 4 ? lower_short_integer(node) : lower_integer(node);
}

}  // namespace

Expr lower_arithmetic(const Expr& expr) {
  return rewrite_nodes(expr, [](const Expr& node) { return lower(node, false); });
}

void lower_arithmetic(Module& module, bool native) {
  rewrite_nodes(module, [&](const Expr& node) { return lower(node, native); });
}

}  // namespace pyker::ir
