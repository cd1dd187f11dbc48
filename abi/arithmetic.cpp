// The operations that scalar.h declares.
#include <algorithm>
#include <array>
#include <cmath>

#include "abi/scalar.h"

namespace pyker::abi {
namespace {

// In the order of Op.
constexpr std::array<std::string_view, 26> kOpNames{"neg", "~",  "not", "abs", "+", "-",  "*",   "/",   "//",
                                                    "%",   "**", "<<",  ">>",  "&", "|",  "^",   "min", "max",
                                                    "==",  "!=", "<",   "<=",  ">", ">=", "and", "or"};

template <typename T>
bool compare(Op op, T left, T right) {
  switch (op) {
    case Op::Equal: return left == right;
    case Op::NotEqual: return left != right;
    case Op::Less: return left < right;
    case Op::LessEqual: return left <= right;
    case Op::Greater: return left > right;
    default: return left >= right;
  }
}

template <typename T>
T float_modulo(T left, T right) {
  const T remainder = std::fmod(left, right);
  if (remainder == 0) return std::copysign(T{0}, right);
  return (remainder < 0) != (right < 0) ? remainder + right : remainder;
}

template <typename T>
T float_floor_divide(T left, T right) {
  if (right == 0) return left / right;
  const T remainder = std::fmod(left, right);
  T quotient = (left - remainder) / right;
  if (remainder != 0 && (remainder < 0) != (right < 0)) quotient -= 1;
  if (quotient == 0) return std::copysign(T{0}, left / right);
  // The division above may have rounded to just below a whole number.
  const T whole = std::floor(quotient);
  return quotient - whole > T{0.5} ? whole + 1 : whole;
}

template <typename T>
T float_arithmetic(Op op, T left, T right) {
  switch (op) {
    case Op::Add: return left + right;
    case Op::Subtract: return left - right;
    case Op::Multiply: return left * right;
    case Op::Divide: return left / right;
    case Op::FloorDivide: return float_floor_divide(left, right);
    case Op::Modulo: return float_modulo(left, right);
    default: return std::pow(left, right);
  }
}

std::uint64_t wrapping_power(std::uint64_t base, std::uint64_t exponent) {
  std::uint64_t result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) {
    if ((exponent & 1) != 0) result *= base;
  }
  return result;
}

std::uint64_t signed_division(Op op, std::int64_t left, std::int64_t right) {
  // The lowest integer divided by -1 overflows in C.
  if (right == -1) return op == Op::Modulo ? 0 : 0 - static_cast<std::uint64_t>(left);
  const bool rounds_down = left % right != 0 && (left < 0) != (right < 0);
  if (op == Op::Modulo) return left % right + (rounds_down ? right : 0);
  return left / right - (rounds_down ? 1 : 0);
}

std::uint64_t integer_arithmetic(Op op, Scalar first, Scalar second) {
  const auto left = static_cast<std::uint64_t>(first.as_integer());
  const auto right = static_cast<std::uint64_t>(second.as_integer());
  const bool has_sign = is_signed(first.type());
  switch (op) {
    case Op::Add: return left + right;
    case Op::Subtract: return left - right;
    case Op::Multiply: return left * right;
    case Op::FloorDivide:
    case Op::Modulo:
      if (right == 0) return 0;
      if (has_sign) return signed_division(op, first.as_integer(), second.as_integer());
      return op == Op::Modulo ? left % right : left / right;
    case Op::Power: return has_sign && second.as_integer() < 0 ? 1 : wrapping_power(left, right);
    case Op::ShiftLeft: return right < 64 ? left << right : 0;
    case Op::ShiftRight:
      if (has_sign) return first.as_integer() >> std::min<std::uint64_t>(right, 63);
      return right < 64 ? left >> right : 0;
    case Op::BitAnd:
    case Op::And: return left & right;
    case Op::BitOr:
    case Op::Or: return left | right;
    default: return left ^ right;
  }
}

}  // namespace

std::string_view name_of(Op op) { return kOpNames[static_cast<std::size_t>(op)]; }

std::optional<Op> op_named(std::string_view name) {
  const auto* found = std::find(kOpNames.begin(), kOpNames.end(), name);
  if (found == kOpNames.end()) return std::nullopt;
  return static_cast<Op>(found - kOpNames.begin());
}

bool accepts(Op op, DType type) {
  if (is_complex(type)) return false;
  switch (op) {
    case Op::Not:
    case Op::And:
    case Op::Or: return type == DType::Bool;
    case Op::Divide: return is_float(type);
    case Op::Invert:
    case Op::ShiftLeft:
    case Op::ShiftRight: return is_integer(type);
    case Op::BitAnd:
    case Op::BitOr:
    case Op::BitXor: return !is_float(type);
    default: return is_comparison(op) || type != DType::Bool;
  }
}

Scalar apply(Op op, Scalar operand) {
  const DType type = operand.type();
  if (op == Op::Not) return Scalar::boolean(!operand.is_true());
  if (op == Op::Invert) return Scalar::integer(~operand.as_integer(), type);
  if (is_float(type))
    return Scalar::real(op == Op::Abs ? std::fabs(operand.as_real()) : -operand.as_real(), type);
  if (op == Op::Abs && !(is_signed(type) && operand.as_integer() < 0)) return operand;
  return apply(Op::Subtract, Scalar::integer(0, type), operand);
}

Scalar apply(Op op, Scalar left, Scalar right) {
  const DType type = left.type();
  if (is_comparison(op)) {
    if (is_float(type)) return Scalar::boolean(compare(op, left.as_real(), right.as_real()));
    if (is_signed(type)) return Scalar::boolean(compare(op, left.as_integer(), right.as_integer()));
    return Scalar::boolean(compare<std::uint64_t>(op, left.as_integer(), right.as_integer()));
  }
  if (op == Op::Min || op == Op::Max) {
    return apply(op == Op::Min ? Op::Less : Op::Greater, right, left).is_true() ? right : left;
  }
  if (type == DType::Float64) return Scalar::real(float_arithmetic(op, left.as_real(), right.as_real()));
  if (is_float(type)) {
    return Scalar::real(float_arithmetic<float>(op, left.as_real(), right.as_real()), type);
  }
  return Scalar::integer(static_cast<std::int64_t>(integer_arithmetic(op, left, right)), type);
}

}  // namespace pyker::abi
