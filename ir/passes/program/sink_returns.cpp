#include "ir/analysis/program/definitions.h"
#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/passes/program/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// `after` gets the returns of the block, each behind a flag that `before` clears. `own` has the loop's
/// variables.
void break_for_returns(Module& module, Block& block, const std::map<int, int>& own, Builder& before,
                       Builder& after) {
  for (Stmt& stmt : block) {
    if (stmt.kind != Kind::If && stmt.kind != Kind::Scope) continue;
    break_for_returns(module, stmt.body, own, before, after);
    break_for_returns(module, stmt.orelse, own, before, after);
  }
  if (block.empty() || block.back().kind != Kind::Return) return;
  const bool has_result = block.size() > 1 && block.end()[-2].kind == Kind::Invoke;
  const auto first = block.end() - (has_result ? 2 : 1);
  Block ending(first, block.end());
  block.erase(first, block.end());
  Builder leave(module, ending.back().span);
  Substitution carried;
  for_each_node(ending, [&](const Expr& node) {
    if (!is_variable(node) || !own.contains(node->id) || carried.contains(node->id)) return;
    leave.assign(carried[node->id] = before.let("result", cast(element_of(node), integer(0))), node);
  });
  rewrite_values(ending, [&](const Expr& value) { return substitute(value, carried); });
  const Expr returns = before.let("returns", boolean(false));
  after.branch(returns, std::move(ending));
  leave.assign(returns, boolean(true));
  leave.add(Kind::Break);
  std::ranges::move(leave.finish(), std::back_inserter(block));
}

}  // namespace

void sink_returns(Module& module) {
  rewrite_stmts(module, module.body, [&](Builder& code, Stmt&& loop) {
    Builder after(module, loop.span);
    if (is_loop(loop) && contains(loop.body, Kind::Return))
      break_for_returns(module, loop.body, count_assignments({loop}), code, after);
    code.append(std::move(loop));
    code.append(after.finish());
  });
}

}  // namespace pyker::ir
