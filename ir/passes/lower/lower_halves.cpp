#include "ir/passes/lower/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

bool is_half(const Expr& expr) { return element_of(expr) == DType::Float16; }

Expr lower(const Expr& expr) {
  if (expr->kind == Node::Kind::Host) return expr;
  if (expr->uniform) {
    if (!any_node(expr, is_half)) return expr;
    const Expr wide = is_half(expr) ? cast(DType::Float32, expr) : expr;
    return is_constant(wide) ? wide : on_host(wide);
  }
  if (!is_half(expr)) return map_operands(expr, lower);
  std::vector<Expr> operands = transformed(expr->operands, lower);
  const auto rounded = [](Expr value) { return call("round_to_half", {std::move(value)}); };
  switch (expr->kind) {
    case Node::Kind::Variable: return variable(expr->id, DType::Float32);
    case Node::Kind::Load: return load(expr->id, DType::Float32, std::move(operands));
    case Node::Kind::Select: return with_operands(expr, std::move(operands));
    case Node::Kind::Cast:
      // By way of a float32, a float64 would be rounded twice.
      return rounded(element_of(operands[0]) == DType::Float64 ? operands[0]
                                                               : cast(DType::Float32, operands[0]));
    default: return rounded(with_operands(expr, std::move(operands)));
  }
}

void widen(DType& type) {
  if (type == DType::Float16) type = DType::Float32;
}

}  // namespace

void lower_halves(Module& module) {
  for (Variable& variable : module.variables) widen(variable.type.element);
  for (Buffer& buffer : module.buffers) {
    if (buffer.length) widen(buffer.element);
  }
  for (Function& function : module.functions) {
    for (Expr& parameter : function.parameters) parameter = lower(parameter);
    for (Type& result : function.results) widen(result.element);
  }
  for_each_stmt(module, [](Stmt& stmt) {
    for (Expr& target : stmt.targets) target = lower(target);
    for (Expr& value : stmt.values) {
      if (any_node(value, is_half)) value = lower(value);
    }
  });
}

}  // namespace pyker::ir
