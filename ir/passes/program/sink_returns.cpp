#include "ir/analysis/program/definitions.h"
#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/passes/program/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// `after` gets the returns of the block, each behind a flag that `before` clears.
void break_for_returns(Module& module, Block& block, Builder& before, Builder& after) {
  for (Stmt& stmt : block) {
    if (stmt.kind != Kind::If && stmt.kind != Kind::Scope) continue;
    break_for_returns(module, stmt.body, before, after);
    break_for_returns(module, stmt.orelse, before, after);
  }
  if (block.empty() || block.back().kind != Kind::Return) return;
  const bool has_result = block.size() > 1 && block.end()[-2].kind == Kind::Invoke;
  const auto first = block.end() - (has_result ? 2 : 1);
  Builder leave(module, block.back().span);
  const Expr returns = before.let("returns", boolean(false));
  after.branch(returns, {first, block.end()});
  block.erase(first, block.end());
  leave.assign(returns, boolean(true));
  leave.add(Kind::Break);
  std::ranges::move(leave.finish(), std::back_inserter(block));
}

}  // namespace

void sink_returns(Module& module) {
  const std::map<int, int> assignments = count_assignments(module.body);
  rewrite_stmts(module, module.body, [&](Builder& code, Stmt&& loop) {
    Builder after(module, loop.span);
    if (is_loop(loop)) break_for_returns(module, loop.body, code, after);
    Block returns = after.finish();
    // The loop's own variables that are now read after it need a value on every path.
    std::map<int, int> own = returns.empty() ? std::map<int, int>() : count_assignments({loop});
    for_each_node(returns, [&](const Expr& node) {
      const auto in_all = is_variable(node) ? assignments.find(node->id) : assignments.end();
      if (in_all != assignments.end() && std::exchange(own[node->id], 0) >= in_all->second)
        code.assign(node, cast(element_of(node), integer(0)));
    });
    code.append(std::move(loop));
    code.append(std::move(returns));
  });
}

}  // namespace pyker::ir
