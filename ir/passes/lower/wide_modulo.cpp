#include "ir/passes/lower/wide_modulo.h"

#include "ir/analysis/ranges/demanded_bits.h"
#include "ir/overflow.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

Expr word(std::int64_t value) { return integer(value, DType::UInt64); }

/// The tree's value in 64 bits. `fits` gains the condition under which that is exact.
Expr wrapped(const Expr& node, Expr& fits) {
  if (!is_open_ring_operation(node)) return node;
  std::vector<Expr> operands =
      transformed(node->operands, [&](const Expr& operand) { return wrapped(operand, fits); });
  fits = binary(Op::And, fits, result_fits(node, operands));
  return as_bounded(node, std::move(operands));
}

/// Arithmetic on uint64 residues.
class Residues {
 public:
  Residues(Builder& code, const Expr& modulus)
      : code_(code),
        modulus_(
            cast(DType::UInt64, abi::is_signed(element_of(modulus)) ? unary(Op::Abs, modulus) : modulus)) {}

  Expr of(const Expr& node) {
    if (!is_open_ring_operation(node)) return named(of_leaf(node));
    const Expr first = of(node->operands[0]);
    if (node->kind == Node::Kind::Cast) return first;
    const Expr& last = node->operands.back();
    switch (node->op) {
      case Op::Negate: return difference(word(0), first);
      case Op::Add: return difference(first, binary(Op::Subtract, modulus_, of(last)));
      case Op::Subtract: return difference(first, of(last));
      case Op::Multiply: return named(product(first, of(last)));
      case Op::ShiftLeft: return named(product(first, power(reduced(word(2)), last)));
      default: return power(first, last);
    }
  }

 private:
  Expr named(const Expr& value) { return is_constant(value) ? value : code_.let("residue", value); }
  Expr reduced(const Expr& natural) const {
    return binary(Op::Modulo, cast(DType::UInt64, natural), modulus_);
  }

  Expr of_leaf(const Expr& leaf) const {
    if (abi::is_unsigned(element_of(leaf))) return reduced(leaf);
    const Expr highest = binary(Op::Subtract, modulus_, word(1));
    return select(binary(Op::Less, leaf, integer(0)),
                  binary(Op::Subtract, highest, reduced(unary(Op::Invert, leaf))), reduced(leaf));
  }

  /// `second` may be the modulus itself.
  Expr difference(const Expr& first, const Expr& second) {
    const Expr gap = binary(Op::Subtract, first, second);
    return named(select(binary(Op::Less, first, second), binary(Op::Add, gap, modulus_), gap));
  }

  Expr product(const Expr& first, const Expr& second) const {
    return call("product_modulo", {first, second, modulus_});
  }

  Expr power(const Expr& base, const Expr& exponent) {
    Expr result = code_.let("residue", reduced(word(1)));
    const Expr square = code_.let("square", base);
    const Expr bits = code_.let("bits", cast(DType::UInt64, exponent));
    code_.while_loop(binary(Op::NotEqual, bits, word(0)), code_.capture([&] {
      code_.branch(binary(Op::NotEqual, binary(Op::BitAnd, bits, word(1)), word(0)),
                   code_.capture([&] { code_.assign(result, product(result, square)); }));
      code_.assign(square, product(square, square));
      code_.assign(bits, binary(Op::ShiftRight, bits, word(1)));
    }));
    return result;
  }

  Builder& code_;
  Expr modulus_;
};

}  // namespace

Expr congruent_value(Builder& code, const Expr& dividend, const Expr& modulus) {
  Expr fits = boolean(true);
  Expr value = code.let("dividend", wrapped(dividend, fits));
  code.branch(unary(Op::Not, binary(Op::Or, fits, is_power_of_two(modulus))), code.capture([&] {
    code.assign(value, cast(element_of(value), Residues(code, modulus).of(dividend)));
  }));
  return value;
}

}  // namespace pyker::ir
