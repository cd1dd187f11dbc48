#pragma once

#include <unordered_map>

#include "ir/expr.h"

namespace pyker::ir {

struct ByStructure {
  bool operator()(const Expr& left, const Expr& right) const { return same(left, right); }
  std::size_t operator()(const Expr& expr) const {
    if (!expr) return 0;
    std::size_t hash = is_constant(expr) ? std::hash<double>()(expr->constant.as_real()) : 0;
    const auto mix = [&](auto... parts) {
      ((hash = hash * 1'000'003 + static_cast<std::size_t>(parts)), ...);
    };
    mix(expr->kind, expr->op, expr->id, expr->input.kind, expr->input.argument, expr->input.axis);
    for (const Expr& operand : expr->operands) mix((*this)(operand));
    return hash;
  }
};

/// Expressions that are the `same` share an entry. Null may have one too.
template <typename Value>
using ExprMap = std::unordered_map<Expr, Value, ByStructure, ByStructure>;

}  // namespace pyker::ir
