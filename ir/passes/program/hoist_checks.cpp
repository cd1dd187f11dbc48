// A check in a loop keeps it from running in parallel or in lanes, and one between two loops keeps them
// apart.
#include "ir/analysis/program/effects.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/passes/program/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// The check that the statement is, or that a branch round a `raise` amounts to.
std::optional<Stmt> as_check(const Stmt& stmt) {
  if (stmt.kind == Kind::Check && !is_constant(stmt.values[0])) return stmt;
  if (stmt.kind != Kind::If || !stmt.orelse.empty() || stmt.body.empty()) return std::nullopt;
  Stmt check = stmt.body[0];
  if (check.kind != Kind::Check || !is_false(check.values[0])) return std::nullopt;
  check.values[0] = unary(Op::Not, stmt.values[0]);
  return check;
}

Expr has_iterations(const Stmt& loop) {
  if (loop.kind == Kind::For)
    return binary(loop.loop.direction > 0 ? Op::Less : Op::Greater, loop.values[0], loop.values[1]);
  Expr has_any = boolean(true);
  for (const Expr& length : lengths_of(loop))
    has_any = binary(Op::And, has_any, binary(Op::Greater, length, integer(0)));
  return has_any;
}

}  // namespace

void assume_checks(Module& module, Assumptions& assumptions) {
  rewrite_stmts(module, module.body, [&](Builder& code, Stmt&& stmt) {
    const std::optional<Stmt> check = as_check(stmt);
    const auto is_float = [](const Expr& node) { return abi::is_float(element_of(node)); };
    if (!check || !check->values[0]->uniform || any_node(check->values[0], is_float) ||
        !assumptions.assume(check->values[0]))
      code.append(std::move(stmt));
  });
}

bool hoist_checks(Module& module) {
  const Definitions definitions(module.body);
  bool has_changed = false;
  rewrite_stmts(module, module.body, [&](Builder& code, Stmt&& loop) {
    if (loop.kind != Kind::Parallel && (loop.kind != Kind::For || loop.loop.direction == 0))
      return code.append(std::move(loop));
    const int first = definitions.position(loop.targets[0]);
    const auto varies = [&](const Expr& value) { return definitions.varies_from(value, first); };
    for (auto stmt = loop.body.begin(); stmt != loop.body.end();) {
      if (std::optional<Stmt> check = as_check(*stmt); check && std::ranges::none_of(check->values, varies)) {
        for (Expr& value : check->values) value = definitions.before(value, first);
        check->values[0] = binary(Op::Or, unary(Op::Not, has_iterations(loop)), check->values[0]);
        code.append(std::move(*check));
        stmt = loop.body.erase(stmt);
        has_changed = true;
        continue;
      }
      const Effects effects(module, *stmt++);
      if (effects.has_visible_write || effects.has_invoke || effects.has_exit ||
          (effects.has_check && loop.kind == Kind::For))
        break;
    }
    code.append(std::move(loop));
  });
  return has_changed;
}

}  // namespace pyker::ir
