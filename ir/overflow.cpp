#include "ir/overflow.h"

#include <cmath>

#include "ir/analysis/ranges/wide_math.h"

namespace pyker::ir {
namespace {

std::optional<Wide> constant_of(const Expr& expr) {
  return is_constant(expr) ? std::optional(wide_value(expr->constant)) : std::nullopt;
}

/// Plain comparisons, which range analysis can prove or turn into guards.
Expr lies_in(const Expr& value, Interval allowed) {
  const DType type = element_of(value);
  const Interval all = Interval::of(type);
  const auto limit = [&](Wide bound) { return integer(static_cast<std::int64_t>(bound), type); };
  return binary(Op::And,
                allowed.low > all.low ? binary(Op::GreaterEqual, value, limit(allowed.low)) : boolean(true),
                allowed.high < all.high ? binary(Op::LessEqual, value, limit(allowed.high)) : boolean(true));
}

Expr multiple_fits(const Expr& value, Wide factor) {
  if (factor == 0) return boolean(true);
  const Interval all = Interval::of(element_of(value));
  const Wide first = all.low / factor;
  const Wide second = all.high / factor;
  return lies_in(value, {std::min(first, second), std::max(first, second)});
}

/// The highest power of `base`, which is at least 2, that is at most `limit`.
int highest_exponent(Wide base, Wide limit) {
  int exponent = 0;
  for (; limit >= base; limit /= base) ++exponent;
  return exponent;
}

Wide integer_root(Wide limit, Wide degree) {
  auto root = static_cast<Wide>(std::pow(static_cast<double>(limit), 1 / static_cast<double>(degree))) + 1;
  while (root > 1 && highest_exponent(root, limit) < degree) --root;
  return root;
}

/// A result that has wrapped is at least 2**64 from the true one, which even a float32 estimate shows.
Expr agrees_with(const Expr& wrapped, const Expr& estimate) {
  const Expr error = unary(Op::Abs, binary(Op::Subtract, estimate, cast(DType::Float32, wrapped)));
  return binary(Op::Less, error, real(0x1p62, DType::Float32));
}

Expr sum_fits(Op op, const Expr& left, const Expr& right) {
  const DType type = element_of(left);
  const Interval all = Interval::of(type);
  if (const auto amount = constant_of(right)) {
    const Wide added = op == Op::Add ? *amount : -*amount;
    return lies_in(left, {all.low - added, all.high - added});
  }
  if (const auto start = constant_of(left)) {
    return op == Op::Add ? sum_fits(op, right, left) : lies_in(right, {*start - all.high, *start - all.low});
  }
  const Expr went_back = binary(op == Op::Add ? Op::Less : Op::Greater, binary(op, left, right), left);
  if (abi::is_unsigned(type)) return unary(Op::Not, went_back);
  return select(binary(Op::Less, right, integer(0)), went_back, unary(Op::Not, went_back));
}

Expr power_fits(const Expr& base, const Expr& exponent) {
  const Interval all = Interval::of(element_of(base));
  if (const auto degree = constant_of(exponent)) {
    if (*degree < 2) return boolean(true);
    const Wide root = integer_root(all.high, *degree);
    return lies_in(base, {-root, root});
  }
  if (const auto known = constant_of(base)) {
    if (magnitude(*known) < 2) return boolean(true);
    return lies_in(exponent, {all.low, highest_exponent(magnitude(*known), all.high)});
  }
  return agrees_with(binary(Op::Power, base, exponent),
                     binary(Op::Power, cast(DType::Float32, base), cast(DType::Float32, exponent)));
}

}  // namespace

Expr result_fits(const Expr& node, const std::vector<Expr>& operands) {
  const Interval all = Interval::of(element_of(node));
  const Expr& left = operands.front();
  const Expr& right = operands.back();
  if (node->kind == Node::Kind::Cast) return lies_in(left, all);
  switch (node->op) {
    case Op::Negate:
    case Op::Abs: return lies_in(left, {-all.high, all.high});
    case Op::Add:
    case Op::Subtract: return sum_fits(node->op, left, right);
    case Op::Multiply:
      if (const auto factor = constant_of(right)) return multiple_fits(left, *factor);
      if (const auto factor = constant_of(left)) return multiple_fits(right, *factor);
      return agrees_with(binary(Op::Multiply, left, right),
                         binary(Op::Multiply, cast(DType::Float32, left), cast(DType::Float32, right)));
    case Op::FloorDivide:
      if (abi::is_unsigned(element_of(node))) return boolean(true);
      return binary(Op::Or, binary(Op::NotEqual, right, integer(-1)), lies_in(left, {-all.high, all.high}));
    case Op::ShiftLeft:
      if (const auto count = constant_of(right); count >= 0 && count < 64)
        return multiple_fits(left, Wide{1} << *count);
      if (constant_of(left) == 1) return lies_in(right, {all.low, highest_exponent(2, all.high)});
      return binary(Op::Equal, binary(Op::ShiftRight, binary(Op::ShiftLeft, left, right), right), left);
    case Op::Power: return power_fits(left, right);
    default: return boolean(true);
  }
}

Expr is_power_of_two(const Expr& value) {
  const DType type = element_of(value);
  const Expr lower_bits = binary(Op::BitAnd, value, binary(Op::Subtract, value, integer(1, type)));
  return binary(Op::And, binary(Op::Greater, value, integer(0, type)),
                binary(Op::Equal, lower_bits, integer(0, type)));
}

}  // namespace pyker::ir
