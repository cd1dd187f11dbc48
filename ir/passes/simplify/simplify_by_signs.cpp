#include <cmath>

#include "ir/passes/simplify/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

/// The sign bits that a value may have if it is no NaN.
using Signs = std::uint8_t;
constexpr Signs kPlus = 1;
constexpr Signs kMinus = 2;
constexpr Signs kEither = kPlus | kMinus;

Signs negated(Signs signs) { return (signs & kPlus) << 1 | (signs & kMinus) >> 1; }
Signs of_product(Signs left, Signs right) {
  return ((left & kPlus) != 0 ? right : 0) | ((left & kMinus) != 0 ? negated(right) : 0);
}

/// The only sign that its left operand can have if the comparison holds; 0 for any other node.
Signs sign_needed_by(const Expr& node) {
  const bool is_less = is_operation(node, Op::Less);
  if ((!is_less && !is_operation(node, Op::Greater)) || !abi::is_float(element_of(node->operands[0])) ||
      !is_constant(node->operands[1]))
    return 0;
  const double limit = node->operands[1]->constant.as_real();
  return is_less ? (limit <= 0 ? kMinus : 0) : (limit >= 0 ? kPlus : 0);
}

class SignAnalysis {
 public:
  explicit SignAnalysis(const Module& module) : variables_(module.variables.size()) {
    for (const Function& function : module.functions) {
      for (const Expr& parameter : function.parameters) variables_[parameter->id] = kEither;
    }
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for_each_stmt(module, [&](const Stmt& stmt) {
        for (const Expr& target : stmt.targets) {
          Signs& known = variables_[target->id];
          const Signs all = known | (stmt.kind == Stmt::Kind::Assign ? of(stmt.values[0]) : kEither);
          has_grown = std::exchange(known, all) != all || has_grown;
        }
      });
    }
  }

  Signs of(const Expr& expr) const {
    if (is_constant(expr)) return std::signbit(expr->constant.as_real()) ? kMinus : kPlus;
    if (!abi::is_float(element_of(expr))) return abi::is_signed(element_of(expr)) ? kEither : kPlus;
    const auto& operands = expr->operands;
    switch (expr->kind) {
      case Node::Kind::Variable: return variables_[expr->id];
      case Node::Kind::Cast: return of(operands[0]);
      case Node::Kind::Select: return of(operands[1]) | of(operands[2]);
      case Node::Kind::Call: {
        // The root of -0.0 is -0.0.
        if (expr->builtin->spelling == "sqrt") return of(operands[0]);
        return calls(expr, abi::kNonNegative) ? kPlus : kEither;
      }
      case Node::Kind::Operation: return of_operation(expr->op, operands.front(), operands.back());
      default: return kEither;
    }
  }

 private:
  Signs of_operation(Op op, const Expr& left, const Expr& right) const {
    switch (op) {
      case Op::Abs: return kPlus;
      case Op::Negate: return negated(of(left));
      case Op::Add:
      case Op::Min:
      case Op::Max: return of(left) | of(right);
      case Op::Subtract: return of(left) | negated(of(right));
      case Op::Multiply:
        if (same(left, right)) return kPlus;
        // As in -x * x and 2 * s * s.
        if (is_operation(left, Op::Negate) && same(left->operands[0], right)) return kMinus;
        if (is_operation(left, Op::Multiply) && same(left->operands[1], right)) return of(left->operands[0]);
        [[fallthrough]];
      case Op::Divide: return of_product(of(left), of(right));
      default: return kEither;
    }
  }

  std::vector<Signs> variables_;
};

}  // namespace

void simplify_by_signs(Module& module) {
  if (!any_node(module, [](const Expr& node) { return sign_needed_by(node) != 0; })) return;
  const SignAnalysis signs(module);
  rewrite_nodes(module, [&](const Expr& node) {
    const Signs needed = sign_needed_by(node);
    return needed != 0 && (signs.of(node->operands[0]) & needed) == 0 ? boolean(false) : node;
  });
}

}  // namespace pyker::ir
