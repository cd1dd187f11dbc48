#include "ir/passes/simplify_by_signs.h"

#include <algorithm>

#include "ir/builtins.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

bool tests_sign(const Expr& node) {
  return is_operation(node, Op::Less) && abi::is_float(element_of(node->operands[0])) &&
         is_constant(node->operands[1]) && !is_true(node->operands[1]);
}

/// A NaN and -0.0 count as not negative.
class Signs {
 public:
  explicit Signs(const Module& module) : may_be_negative_(module.variables.size()) {
    for (const Function& function : module.functions) {
      for (const Expr& parameter : function.parameters) may_be_negative_[parameter->id] = true;
    }
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for_each_body(module, [&](const Block& body) {
        for_each_stmt(body, [&](const Stmt& stmt) {
          for (const Expr& target : stmt.targets) {
            if (may_be_negative_[target->id]) continue;
            if (stmt.kind != Stmt::Kind::Assign || !is_never_negative(stmt.values[0]))
              may_be_negative_[target->id] = has_grown = true;
          }
        });
      });
    }
  }

  bool is_never_negative(const Expr& expr) const {
    if (is_constant(expr)) return !(expr->constant.as_real() < 0);
    if (!abi::is_float(element_of(expr))) return !abi::is_signed(element_of(expr));
    const auto& operands = expr->operands;
    const auto holds = [&](const Expr& operand) { return is_never_negative(operand); };
    switch (expr->kind) {
      case Node::Kind::Variable: return !may_be_negative_[expr->id];
      case Node::Kind::Cast: return holds(operands[0]);
      case Node::Kind::Select: return holds(operands[1]) && holds(operands[2]);
      case Node::Kind::Call: {
        constexpr std::string_view kNatural[] = {"sqrt", "fabs", "exp", "exp2", "cosh", "hypot"};
        return std::ranges::count(kNatural, expr->builtin->spelling) > 0;
      }
      case Node::Kind::Operation: break;
      default: return false;
    }
    if (expr->op == Op::Abs || (expr->op == Op::Multiply && same(operands[0], operands[1]))) return true;
    return (expr->op == Op::Add || expr->op == Op::Multiply || expr->op == Op::Min || expr->op == Op::Max) &&
           std::ranges::all_of(operands, holds);
  }

 private:
  std::vector<bool> may_be_negative_;
};

}  // namespace

void simplify_by_signs(Module& module) {
  std::optional<Signs> signs;
  for_each_body(module, [&](Block& body) {
    if (!any_node(body, tests_sign)) return;
    if (!signs) signs.emplace(module);
    rewrite_nodes(body, [&](const Expr& node) {
      return tests_sign(node) && signs->is_never_negative(node->operands[0]) ? boolean(false) : node;
    });
  });
}

}  // namespace pyker::ir
