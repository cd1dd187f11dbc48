#include "frontend/lower/numbers/arithmetic.h"

#include <fmt/core.h>

#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/numbers/float_errors.h"
#include "frontend/lower/numbers/python_ints.h"

namespace pyker::frontend {
namespace {

using ir::Wide;
using syntax::Operator;

Op op_for(Operator op) { return *abi::op_named(syntax::spelling(op)); }

Expr zero(DType type) { return ir::integer(0, type); }

[[noreturn]] void refuse_operands(const Code& code, Operator op, const std::string& operands,
                                  std::string note = {}) {
  code.refuse(fmt::format("'{}' does not work on {}", syntax::spelling(op), operands), std::move(note));
}

/// Arithmetic on two int constants, beyond 64 bits too. Empty where Python raises or gives a float.
std::optional<Wide> fold_exactly(const Code& code, Op op, Wide left, Wide right) {
  Wide result = 1;
  bool overflows = false;
  switch (op) {
    case Op::Add: overflows = __builtin_add_overflow(left, right, &result); break;
    case Op::Subtract: overflows = __builtin_sub_overflow(left, right, &result); break;
    case Op::Multiply: overflows = __builtin_mul_overflow(left, right, &result); break;
    case Op::FloorDivide:
    case Op::Modulo: {
      if (right == 0) return std::nullopt;
      const bool rounds_down = left % right != 0 && (left < 0) != (right < 0);
      return op == Op::Modulo ? left % right + (rounds_down ? right : 0)
                              : left / right - (rounds_down ? 1 : 0);
    }
    case Op::Power:
      if (right < 0) return std::nullopt;
      if (left >= -1 && left <= 1 && right > 2) right = 2 - right % 2;
      for (; right > 0 && !overflows; --right) overflows = __builtin_mul_overflow(result, left, &result);
      break;
    case Op::ShiftLeft:
      if (right < 0) return std::nullopt;
      result = left;
      for (; right > 0 && result != 0 && !overflows; --right)
        overflows = __builtin_mul_overflow(result, 2, &result);
      break;
    case Op::ShiftRight: return right < 0 ? std::nullopt : std::optional(left >> std::min<Wide>(right, 127));
    case Op::BitAnd: result = left & right; break;
    case Op::BitOr: result = left | right; break;
    case Op::BitXor: result = left ^ right; break;
    default: return std::nullopt;
  }
  if (overflows || result > kLargestConstant || result < -kLargestConstant) {
    code.refuse("this integer is too large for a kernel", "write it as a float, as in 2.0 ** 200");
  }
  return result;
}

bool is_bitwise(Op op) { return op == Op::BitAnd || op == Op::BitOr || op == Op::BitXor; }

Expr numpy_power(Code& code, const Expr& base, Expr exponent) {
  const DType type = ir::element_of(base);
  if (ir::is_constant(exponent) && exponent->constant.as_real() == 1) return base;
  if (ir::is_constant(exponent) && exponent->constant.as_real() == 2) {
    const Expr factor = code.cheap(base, "base");
    return ir::binary(Op::Multiply, factor, factor);
  }
  if (abi::is_float(type) && ir::is_constant(exponent))
    return ir::binary(Op::Power, base_of_power(code, base, exponent), exponent);
  if (abi::is_signed(type)) {
    exponent = code.cheap(exponent, "exponent");
    code.check(ir::binary(Op::GreaterEqual, exponent, zero(type)), "ValueError",
               "Integers to negative integer powers are not allowed.");
  }
  return ir::binary(Op::Power, base, exponent);
}

/// An operation on Python's numbers whose result is a float.
Expr python_float_arithmetic(Code& code, Op op, const Number& left, const Number& right) {
  const DType type = code.python_float_type();
  const bool is_zero = ir::same(left.expr, ir::integer(0, left.dtype())) && !left.huge;
  if (is_zero && (op == Op::Multiply || op == Op::Divide) && right.dtype() == DType::Int64 &&
      !right.expr->uniform) {
    // The mean of a sum that has had no term needs no doubles.
    Expr count = right.expr;
    if (op == Op::Divide) check_divisor(code, op, count);
    return ir::select(ir::binary(Op::Less, count, zero(DType::Int64)), ir::real(-0.0, type),
                      ir::real(0, type));
  }
  if (op == Op::Divide && type == DType::Float64 && !abi::is_float(left.dtype()) &&
      !abi::is_float(right.dtype()))
    return true_quotient(code, left, right);
  const Expr first = to_operand(code, left, type);
  Expr second = to_operand(code, right, type);
  if (op == Op::Power) return python_float_power(code, first, second);
  if (op == Op::Divide || op == Op::FloorDivide || op == Op::Modulo) check_divisor(code, op, second);
  return ir::binary(op, first, second);
}

Op mirrored(Op comparison) {
  switch (comparison) {
    case Op::Less: return Op::Greater;
    case Op::LessEqual: return Op::GreaterEqual;
    case Op::Greater: return Op::Less;
    case Op::GreaterEqual: return Op::LessEqual;
    default: return comparison;
  }
}

/// Integers compare by their values, whatever their types.
Expr compare_integers(Code& code, Op op, const Number& left, const Number& right) {
  const ir::Interval unsigned_64 = ir::Interval::of(DType::UInt64);
  if (left.huge || right.huge) {
    const Wide huge = left.huge ? *left.huge : *right.huge;
    if ((left.huge ? right : left).dtype() == DType::UInt64 && unsigned_64.contains({huge, huge})) {
      return ir::binary(op, to_operand(code, left, DType::UInt64), to_operand(code, right, DType::UInt64));
    }
    // Beside a huge one, any other is as good as 0.
    const Wide one = left.huge.value_or(0);
    const Wide other = right.huge.value_or(0);
    return ir::binary(op, ir::integer(one < other ? -1 : one > other ? 1 : 0), zero(DType::Int64));
  }
  const Expr first = ir::before_widening(left.expr);
  const Expr second = ir::before_widening(right.expr);
  for (const DType type : {ir::element_of(first), ir::element_of(second), DType::Int64}) {
    const auto holds = [&](const Expr& operand) {
      const auto value = ir::integer_value(operand);
      return value && type != DType::Bool ? ir::Interval::of(type).contains({*value, *value})
                                          : ir::converts_exactly(ir::element_of(operand), type);
    };
    if (holds(first) && holds(second)) return ir::binary(op, ir::cast(type, first), ir::cast(type, second));
  }
  // One is a uint64 and the other has a sign. A negative one is below any uint64.
  const bool first_has_sign = abi::is_signed(ir::element_of(first));
  const Expr has_sign = code.cheap(first_has_sign ? first : second);
  const Expr negative = ir::binary(Op::Less, has_sign, zero(ir::element_of(has_sign)));
  return ir::select(negative, ir::binary(op, ir::integer(first_has_sign ? -1 : 1), zero(DType::Int64)),
                    ir::binary(op, ir::cast(DType::UInt64, first_has_sign ? has_sign : first),
                               ir::cast(DType::UInt64, first_has_sign ? second : has_sign)));
}

}  // namespace

Number arithmetic(Code& code, Operator written, const Number& left, const Number& right) {
  Op op = op_for(written);
  NumberType type = promote(code, left.type(), right.type());
  const auto first_constant = wide_value(left);
  const auto second_constant = wide_value(right);
  if (first_constant && second_constant && !(type.dtype == DType::Bool && is_bitwise(op))) {
    if (const auto exact = fold_exactly(code, op, *first_constant, *second_constant))
      return wide_constant(*exact);
  }
  if (type.dtype == DType::Bool && !is_bitwise(op) && op != Op::Divide) {
    if (type.weak) {
      type.dtype = DType::Int64;
    } else if (op == Op::Subtract) {
      refuse_operands(code, written, "two NumPy bools", "convert one with int(...), or use ^");
    } else if (op == Op::Add || op == Op::Multiply) {
      op = op == Op::Add ? Op::BitOr : Op::BitAnd;
    } else {
      type.dtype = DType::Int8;
    }
  }
  if (!abi::is_float(type.dtype)) {
    if (op == Op::Divide) type.dtype = left.weak || right.weak ? code.python_float_type() : DType::Float64;
    if (op == Op::Power && type.weak && second_constant && *second_constant < 0)
      type.dtype = code.python_float_type();
  }
  if (!abi::accepts(op, type.dtype)) {
    refuse_operands(code, written, describe(left.type()) + " and " + describe(right.type()),
                    op == Op::BitXor && (abi::is_float(left.dtype()) || abi::is_float(right.dtype()))
                        ? "it is the exclusive or of integers; for a power, write **"
                        : "it needs integers that have a common type");
  }
  if (type.weak && abi::is_integer(type.dtype)) return int_arithmetic(code, op, left, right);
  if (type.weak && abi::is_float(type.dtype)) return {python_float_arithmetic(code, op, left, right), true};
  const std::optional<Wide> mask = op == Op::BitAnd && left.huge ? left.huge : right.huge;
  if (mask && (op == Op::Modulo || op == Op::BitAnd) && abi::is_integer(type.dtype) &&
      !ir::Interval::of(type.dtype).contains({*mask, *mask})) {
    code.refuse(fmt::format("this integer does not fit in {}", describe(NumberType{type.dtype, false})),
                "an np.uint64 wraps by itself, so drop the % or the mask; or convert with int(...) first");
  }
  const Expr first = to_operand(code, left, type.dtype);
  const Expr second = to_operand(code, right, type.dtype);
  return {op == Op::Power ? numpy_power(code, first, second) : ir::binary(op, first, second), type.weak};
}

Number unary_arithmetic(Code& code, Operator op, Number number) {
  if (const auto value = wide_value(number)) {
    return wide_constant(op == Operator::Plus ? *value : op == Operator::Negate ? -*value : ~*value);
  }
  if (number.dtype() == DType::Bool) {
    if (!number.weak && op == Operator::Invert) return Number{ir::unary(Op::Not, number.expr)};
    if (!number.weak) refuse_operands(code, op, "a NumPy bool", "convert it with int(...), or use ~");
    number = python_int(number.expr);
  }
  if (op == Operator::Plus) return number;
  if (op == Operator::Invert && abi::is_float(number.dtype()))
    refuse_operands(code, op, describe(number.type()));
  const Op operation = op == Operator::Negate ? Op::Negate : Op::Invert;
  if (number.weak && !abi::is_float(number.dtype())) return int_arithmetic(code, operation, number);
  return Number{ir::unary(operation, number.expr), number.weak};
}

Number compare_numbers(Code& code, Operator op, const Number& first, const Number& second) {
  const bool weak = first.weak && second.weak;
  if (!abi::is_float(first.dtype()) && !abi::is_float(second.dtype())) {
    return {compare_integers(code, op_for(op), first, second), weak};
  }
  const DType type = promote(code, first.type(), second.type()).dtype;
  if (weak && type == DType::Float64 && !abi::is_float(first.dtype()))
    return {compare_int_with_float(code, op_for(op), first, second.expr), true};
  if (weak && type == DType::Float64 && !abi::is_float(second.dtype()))
    return {compare_int_with_float(code, mirrored(op_for(op)), second, first.expr), true};
  return {ir::binary(op_for(op), to_operand(code, first, type), to_operand(code, second, type)), weak};
}

}  // namespace pyker::frontend
