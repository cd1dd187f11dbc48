#include "frontend/lower/numbers/python_ints.h"

#include <cmath>
#include <limits>

#include "frontend/lower/numbers/conversions.h"

namespace pyker::frontend {
namespace {

using ir::Wide;

constexpr Wide kWordSize = Wide{1} << 64;
constexpr Wide kSignBit = Wide{1} << 63;
/// Up to here, every int is a float64.
constexpr double kLargestExact = 0x1p53;

bool is_word(const Number& number) { return as_word(number).dtype() == DType::UInt64; }
bool is_negative_constant(const Number& number) { return wide_value(number).value_or(0) < 0; }

Expr converted(const Code& code, const Expr& integer, DType type) {
  return code.ints_wrap ? ir::cast(type, integer) : ir::unbounded_cast(type, integer);
}

Expr held_in(Code& code, const Number& number, DType type) {
  const Number word = as_word(number);
  if (word.huge) {
    code.refuse("this integer does not fit in 64 bits",
                "a larger constant may only meet a float or another constant, apart from % 2**64");
  }
  return converted(code, word.expr, type);
}

Expr operation(const Code& code, Op op, const Expr& left, const Expr& right) {
  return code.ints_wrap ? ir::binary(op, left, right) : ir::unbounded(op, {left, right});
}

Expr power(Code& code, const Expr& base, const Expr& exponent) {
  // Range analysis follows products.
  constexpr std::int64_t kMostFactors = 4;
  const std::int64_t factors = ir::integer_value(exponent).value_or(0);
  if (factors < 1 || factors > kMostFactors) return operation(code, Op::Power, base, exponent);
  const Expr factor = code.cheap(base, "base");
  Expr product = factor;
  for (std::int64_t count = 1; count < factors; ++count)
    product = operation(code, Op::Multiply, product, factor);
  return product;
}

/// A shift or a power, whose right operand has no say in its type.
Expr counted(Code& code, Op op, const Number& left, const Number& right) {
  const DType type = is_word(left) ? DType::UInt64 : DType::Int64;
  const Expr value = held_in(code, left, type);
  const Expr count = code.cheap(held_in(code, right, DType::Int64), op == Op::Power ? "exponent" : "count");
  code.check(ir::binary(Op::GreaterEqual, count, ir::integer(0)), "ValueError",
             op == Op::Power
                 ? "an int to a negative power is a float; in a kernel, write the base as one: 2.0 ** n"
                 : "negative shift count");
  return op == Op::Power ? power(code, value, ir::cast(type, count))
                         : operation(code, op, value, ir::cast(type, count));
}

/// Whether the operation takes any uint64 below 2**63.
bool clears_sign_bit(Op op, const Number& left, const Number& right) {
  const auto lies_in = [](const Number& number, Wide least, Wide greatest) {
    const auto value = wide_value(number);
    return value && least <= *value && *value <= greatest;
  };
  switch (op) {
    case Op::BitAnd: return lies_in(left, 0, kSignBit - 1) || lies_in(right, 0, kSignBit - 1);
    case Op::Modulo: return !is_word(right) || lies_in(right, 1, kSignBit);
    case Op::ShiftRight: return lies_in(right, 1, kSignBit);
    case Op::FloorDivide: return lies_in(right, 2, kWordSize);
    default: return false;
  }
}

bool is_exactly_a_float(const Number& integer) {
  if (const auto value = wide_value(integer)) return static_cast<Wide>(static_cast<double>(*value)) == *value;
  const Expr& expr = integer.expr;
  const bool is_size = expr->kind == ir::Node::Kind::Input && expr->input.kind != abi::Input::Kind::Scalar;
  return is_size || ir::converts_exactly(ir::element_of(ir::before_widening(expr)), DType::Float64);
}

}  // namespace

Number as_word(const Number& number) {
  if (!number.huge || *number.huge < 0 || *number.huge >= kWordSize) return number;
  return {ir::integer(static_cast<std::int64_t>(*number.huge), DType::UInt64), true};
}

void check_divisor(Code& code, Op op, Expr& divisor) {
  divisor = code.cheap(divisor, "divisor");
  const Expr& narrow = ir::before_widening(divisor);
  code.check(ir::binary(Op::NotEqual, narrow, ir::integer(0, ir::element_of(narrow))), "ZeroDivisionError",
             op == Op::Modulo ? "modulo by zero" : "division by zero");
}

Number int_arithmetic(Code& code, Op op, const Number& left, const Number& right) {
  const Number all_ones = wide_constant(kWordSize - 1);
  if (right.huge == kWordSize && op == Op::Modulo) return int_arithmetic(code, Op::BitAnd, left, all_ones);
  if (right.huge == kWordSize && op == Op::Subtract)
    return int_arithmetic(code, Op::Invert, int_arithmetic(code, op, all_ones, left));
  if (right.huge == kSignBit && op == Op::Subtract && is_word(left)) {
    return python_int(ir::binary(Op::BitXor, held_in(code, left, DType::UInt64), as_word(right).expr));
  }
  Expr result;
  if (op == Op::Power || op == Op::ShiftLeft || op == Op::ShiftRight) {
    result = counted(code, op, left, right);
  } else {
    const bool has_sign = op != Op::BitAnd && (is_negative_constant(left) || is_negative_constant(right));
    const DType type = (is_word(left) || is_word(right)) && !has_sign ? DType::UInt64 : DType::Int64;
    const Expr first = held_in(code, left, type);
    Expr second = held_in(code, right, type);
    if (op == Op::FloorDivide || op == Op::Modulo) check_divisor(code, op, second);
    result = operation(code, op, first, second);
  }
  return {clears_sign_bit(op, left, right) ? converted(code, result, DType::Int64) : result, true};
}

Number int_arithmetic(Code& code, Op op, const Number& operand) {
  const Expr value = held_in(code, operand, DType::Int64);
  return python_int(code.ints_wrap ? ir::unary(op, value) : ir::unbounded(op, {value}));
}

Expr true_quotient(Code& code, const Number& dividend, const Number& divisor) {
  const Wide known = wide_value(divisor).value_or(0);
  const bool has_word = is_word(dividend) || is_word(divisor);
  const bool rounds_once = (known > 0 && (known & (known - 1)) == 0) ||
                           (is_exactly_a_float(dividend) && is_exactly_a_float(divisor));
  const bool is_too_wide = as_word(dividend).huge || as_word(divisor).huge ||
                           (has_word && (is_negative_constant(dividend) || is_negative_constant(divisor)));
  if (rounds_once || is_too_wide) {
    const Expr first = to_operand(code, dividend, DType::Float64);
    Expr second = to_operand(code, divisor, DType::Float64);
    check_divisor(code, Op::Divide, second);
    return ir::binary(Op::Divide, first, second);
  }
  const DType type = has_word ? DType::UInt64 : DType::Int64;
  const Expr first = held_in(code, dividend, type);
  Expr second = held_in(code, divisor, type);
  check_divisor(code, Op::Divide, second);
  return ir::call(ir::builtin(abi::kTrueDivide), {first, second});
}

Expr compare_int_with_float(Code& code, Op op, const Number& integer, const Expr& real) {
  const bool is_small = ir::is_constant(real) && !(std::abs(real->constant.as_real()) >= kLargestExact &&
                                                   std::isfinite(real->constant.as_real()));
  if (is_small || is_exactly_a_float(integer))
    return ir::binary(op, to_operand(code, integer, DType::Float64), real);
  const Number whole = code.cheap(integer);
  const Expr other = code.cheap(real);
  const Expr rounded = to_operand(code, whole, DType::Float64);
  const auto outcome_if = [&](int sign) { return ir::binary(op, ir::integer(sign), ir::integer(0)); };
  const Expr ties = ir::binary(Op::Equal, rounded, other);
  if (const auto value = wide_value(whole)) {
    const bool is_above = *value > static_cast<Wide>(rounded->constant.as_real());
    return ir::select(ties, outcome_if(is_above ? 1 : -1), ir::binary(op, rounded, other));
  }
  const DType type = whole.dtype();
  const auto limit = [&](double bound) { return ir::integer(static_cast<std::int64_t>(bound), type); };
  const Expr is_large = ir::binary(
      Op::Or, ir::binary(Op::Greater, whole.expr, limit(kLargestExact)),
      abi::is_signed(type) ? ir::binary(Op::Less, whole.expr, limit(-kLargestExact)) : ir::boolean(false));
  const Expr is_beyond =
      ir::binary(Op::GreaterEqual, other,
                 ir::real(static_cast<double>(ir::Interval::of(type).high + 1), DType::Float64));
  return ir::select(ir::binary(Op::And, is_large, ties),
                    ir::select(is_beyond, outcome_if(-1), ir::binary(op, whole.expr, ir::cast(type, other))),
                    ir::binary(op, rounded, other));
}

void require_exact(Code& code, const Expr& integer) {
  if (code.ints_wrap || (!integer->unbounded && integer->kind != ir::Node::Kind::Variable)) return;
  // It always holds, but it needs the whole value.
  code.check(ir::binary(Op::GreaterEqual, integer, ir::integer(std::numeric_limits<std::int64_t>::min())),
             "OverflowError", "this int does not fit in 64 bits");
}

}  // namespace pyker::frontend
