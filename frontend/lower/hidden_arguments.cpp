#include "frontend/lower/hidden_arguments.h"

#include "frontend/limits.h"
#include "frontend/lower/session.h"
#include "ir/traverse.h"

namespace pyker::frontend {
namespace {

using syntax::Operator;

void require(const Code& code, const SourceSpan& span, const Expr& condition) {
  if (ir::is_constant(condition) || !ir::is_false(specialised(code, condition))) return;
  refuse_beyond_limit(span, "this needs a number to be known at compile time", "make it a constant");
}

template <typename Ask>
Expr specialised_by(const Code& code, const Expr& expr, Ask ask) {
  // A formula is a tree, where an expression shares its nodes.
  constexpr int kLargest = 10'000;
  if (!expr->uniform || ir::is_constant(expr) || expr->size > kLargest) return expr;
  const std::optional<abi::Scalar> value = (code.session.environment.*ask)(ir::to_formula(expr));
  return value ? ir::constant(*value) : expr;
}

}  // namespace

Expr specialised(const Code& code, const Expr& expr) {
  return specialised_by(code, expr, &Environment::specialise_on);
}

Expr specialised_test(const Code& code, const Expr& test) {
  return specialised_by(code, test,
                        code.is_prelude ? &Environment::specialise_on : &Environment::specialise_test);
}

std::optional<Value> specialised_operand(const Code& code, Operator op, const Value& operand) {
  if (op != Operator::Power || operand.kind != Value::Kind::Number) return std::nullopt;
  const Expr& exponent = operand.number.expr;
  if (ir::is_constant(exponent)) return std::nullopt;
  // These need no call of pow, whose last bit may differ.
  for (const double simple : {0.5, 1.0, 2.0}) {
    const Expr is_simple =
        ir::binary(Op::Equal, ir::cast(DType::Float64, exponent), ir::real(simple, DType::Float64));
    if (ir::is_true(specialised(code, is_simple)))
      return Number{specialised(code, exponent), operand.number.weak};
  }
  return std::nullopt;
}

void require_fitting_result(const Code& code, Operator op, const Value& left, const Value& right) {
  constexpr Operator kGrowing[] = {Operator::Add, Operator::Subtract, Operator::Multiply, Operator::Power,
                                   Operator::ShiftLeft};
  const auto is_uniform_int = [](const Value& value) {
    return value.kind == Value::Kind::Number && value.number.weak && value.number.expr->uniform &&
           !abi::is_float(value.number.dtype());
  };
  if (std::ranges::count(kGrowing, op) == 0 || !is_uniform_int(left) || !is_uniform_int(right)) return;
  const auto as_float = [](const Number& number) {
    return number.huge ? ir::real(static_cast<double>(*number.huge), DType::Float64)
                       : ir::cast(DType::Float64, number.expr);
  };
  const Expr first = as_float(left.number);
  const Expr second = as_float(right.number);
  const Expr estimate =
      op == Operator::ShiftLeft
          ? ir::binary(Op::Multiply, first, ir::binary(Op::Power, ir::real(2, DType::Float64), second))
          : ir::binary(*abi::op_named(syntax::spelling(op)), first, second);
  constexpr double kSurelyFits = 0x1.fffp62;
  require(code, code.span,
          ir::binary(Op::Less, ir::unary(Op::Abs, estimate), ir::real(kSurelyFits, DType::Float64)));
}

void require_passing_checks(const Code& code, const ir::Block& block) {
  ir::for_each_stmt(block, [&](const ir::Stmt& stmt) {
    if (stmt.kind == ir::Stmt::Kind::Check) require(code, stmt.span, stmt.values[0]);
  });
}

}  // namespace pyker::frontend
