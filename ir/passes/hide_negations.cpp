#include "ir/passes/hide_negations.h"

#include "ir/traverse.h"

namespace pyker::ir {
namespace {

class Negations {
 public:
  explicit Negations(const Module& module) : may_fold_(module.variables.size()) {
    for (bool has_grown = true; std::exchange(has_grown, false);) {
      for_each_stmt(module.body, [&](const Stmt& stmt) {
        if (stmt.kind != Stmt::Kind::Assign && stmt.kind != Stmt::Kind::For) return;
        if (may_fold_[stmt.targets[0]->id] || !may_fold(stmt.values[0])) return;
        may_fold_[stmt.targets[0]->id] = has_grown = true;
      });
    }
  }

  Expr hidden(const Expr& given) const {
    // The host works out what is uniform, and an address meets no minimum.
    if (given->uniform || given->kind == Node::Kind::Load) return given;
    Expr expr = map_operands(given, [&](const Expr& operand) { return hidden(operand); });
    const DType type = element_of(expr);
    if (expr->kind != Node::Kind::Operation || (type != DType::Int32 && type != DType::UInt32)) return expr;
    const Expr zero =
        named(cast(type, binary(Op::Min, input({abi::Input::Kind::ComputeUnits}), integer(0))), "zero");
    const auto& operands = expr->operands;
    const auto from = [&](const Expr& start, const Expr& subtracted) {
      return (expr->plain ? plain_binary : binary)(Op::Subtract, plain_binary(Op::Add, start, zero),
                                                   subtracted);
    };
    if (expr->op == Op::Negate || (expr->op == Op::Multiply && integer_value(operands[1]) == -1))
      return from(integer(0, type), operands[0]);
    const bool may_be_zero = may_fold(operands[0]) && integer_value(operands[0]).value_or(0) == 0;
    return expr->op == Op::Subtract && may_be_zero && !may_fold(operands[1]) ? from(operands[0], operands[1])
                                                                             : expr;
  }

 private:
  /// Whether the driver could know its value, at least in the first turn of a loop.
  bool may_fold(const Expr& expr) const {
    return !any_node(expr, [&](const Expr& node) {
      if (node->kind == Node::Kind::Variable) return !may_fold_[node->id];
      return node->kind == Node::Kind::Input || node->kind == Node::Kind::WorkItem ||
             node->kind == Node::Kind::Load;
    });
  }

  std::vector<bool> may_fold_;
};

}  // namespace

void hide_negations(Module& module) {
  const Negations negations(module);
  for_each_stmt(module.body, [&](Stmt& stmt) {
    for (Expr& value : stmt.values) value = negations.hidden(value);
  });
}

}  // namespace pyker::ir
