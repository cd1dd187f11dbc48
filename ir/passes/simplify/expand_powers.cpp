#include <cmath>

#include "ir/passes/simplify/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

/// The base is repeated in the product, so it must be next to nothing to evaluate.
constexpr int kLargestBase = 2;

/// By squaring. No factor overflows or underflows unless the product does.
Expr product(const Expr& base, int factors) {
  if (factors == 1) return base;
  const Expr half = product(base, factors / 2);
  const Expr square = binary(Op::Multiply, half, half);
  return factors % 2 == 0 ? square : binary(Op::Multiply, square, base);
}

/// The base to the power of `halves` / 2.
Expr positive_power(const Expr& base, int halves) {
  if (halves % 2 == 0) return product(base, halves / 2);
  const DType type = element_of(base);
  // Unlike a root, such a power of -inf is inf, and of -0 it is 0.
  const Expr infinity = real(INFINITY, type);
  const Expr root = call("sqrt", {select(binary(Op::Equal, base, real(-INFINITY, type)), infinity, base)});
  return unary(Op::Abs, halves == 1 ? root : binary(Op::Multiply, product(base, halves / 2), root));
}

Expr negative_power(const Expr& base, int halves) {
  const DType type = element_of(base);
  if (halves <= 2) return binary(Op::Divide, real(1, type), positive_power(base, halves));
  // The reciprocal of a subnormal result would overflow, so that is scaled down midway, which is exact.
  const Expr scale = select(binary(Op::Greater, unary(Op::Abs, base), real(1, type)),
                            real(type == DType::Float32 ? 0x1p-24 : 0x1p-54, type), real(1, type));
  const int whole = (halves + 2) / 4;
  const Expr first = binary(Op::Multiply, product(base, whole), scale);
  const Expr divisor = binary(Op::Multiply, first, positive_power(base, halves - 2 * whole));
  return binary(Op::Divide, scale, halves % 2 == 0 ? divisor : unary(Op::Abs, divisor));
}

}  // namespace

bool is_small_exponent(double exponent) {
  // Each factor may add a rounding, and `pow` may be 16 ULPs off.
  constexpr double kGreatest = 14;
  return exponent != 0 && std::abs(exponent) <= kGreatest && std::floor(2 * exponent) == 2 * exponent;
}

void expand_powers(Module& module, bool has_exact_division) {
  rewrite_nodes(module, [&](const Expr& node) {
    const DType type = element_of(node);
    if (!is_operation(node, Op::Power) || !abi::is_float(type) || node->uniform) return node;
    const Expr& base = node->operands[0];
    const Expr& exponent = node->operands[1];
    if (base->size > kLargestBase || !is_constant(exponent) ||
        !is_small_exponent(exponent->constant.as_real()))
      return node;
    const auto halves = static_cast<int>(2 * exponent->constant.as_real());
    if ((halves < 0 || halves % 2 != 0) && type == DType::Float32 && !has_exact_division) return node;
    return halves > 0 ? positive_power(base, halves) : negative_power(base, -halves);
  });
}

}  // namespace pyker::ir
