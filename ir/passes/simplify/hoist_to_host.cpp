#include "ir/expr_map.h"
#include "ir/passes/simplify/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

/// A device may allow a kernel only 1024 bytes of arguments, and arrays need some too.
constexpr std::size_t kMostArguments = 64;

Expr hoist(const Expr& expr, Hoist what, ExprMap<Expr>& hoisted) {
  const auto is_float = [](const Expr& node) { return abi::is_float(element_of(node)); };
  if (expr->uniform && !expr->operands.empty() && (what == Hoist::Everything || any_node(expr, is_float))) {
    if (const auto earlier = hoisted.find(expr); earlier != hoisted.end()) return earlier->second;
    if (hoisted.size() < kMostArguments) return hoisted[expr] = on_host(expr);
  }
  return map_operands(expr, [&](const Expr& operand) { return hoist(operand, what, hoisted); });
}

}  // namespace

void hoist_to_host(Module& module, Hoist what) {
  ExprMap<Expr> hoisted;
  rewrite_values(module, [&](const Expr& value) { return hoist(value, what, hoisted); });
}

}  // namespace pyker::ir
