#include "ir/expr_numbers.h"

namespace pyker::ir {

std::size_t ExprNumbers::Hash::operator()(const Expr& expr) const {
  if (!expr) return 0;
  std::size_t hash = is_constant(expr) ? std::hash<double>()(expr->constant.as_real()) : 0;
  const auto mix = [&](auto part) { hash = hash * 1'000'003 + static_cast<std::size_t>(part); };
  mix(expr->kind);
  mix(expr->op);
  mix(expr->id);
  mix(expr->input.kind);
  mix(expr->input.argument);
  mix(expr->input.axis);
  for (const Expr& operand : expr->operands) mix((*this)(operand));
  return hash;
}

std::optional<std::size_t> ExprNumbers::find(const Expr& expr) const {
  const auto found = numbers_.find(expr);
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

std::size_t ExprNumbers::add(const Expr& expr, std::size_t number) {
  return numbers_.try_emplace(expr, number).first->second;
}

}  // namespace pyker::ir
