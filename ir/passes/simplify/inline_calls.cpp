#include <fmt/core.h>

#include <algorithm>

#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/passes/simplify/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// Gives each check a site of its own, whose text goes on to name the call.
void name_caller(Module& module, Block& body, const SourceSpan& call) {
  constexpr std::size_t kLongestChain = 1200;
  const abi::ErrorSite caller = site_at(call);
  for_each_stmt(body, [&](Stmt& stmt) {
    if (stmt.kind != Kind::Check) return;
    abi::ErrorSite site = module.error_sites[stmt.id];
    if ((site.file == caller.file && site.line == caller.line) || site.code.size() > kLongestChain) return;
    site.code += fmt::format("\n  called from {}:{}: {}", caller.file, caller.line, caller.code);
    stmt.id = static_cast<int>(module.error_sites.size());
    module.error_sites.push_back(std::move(site));
  });
}

void expand(Module& module, Block& block, bool all) {
  rewrite_stmts(module, block, [&](Builder& code, Stmt&& stmt) {
    if (stmt.kind != Kind::Call) return code.append(std::move(stmt));
    const Function& callee = module.functions[stmt.id];
    if (callee.external || !(all || callee.is_inline)) return code.append(std::move(stmt));
    const std::map<int, int> assigned = count_assignments(callee.body);
    Substitution parameters;
    for (std::size_t index = 0; index < callee.parameters.size(); ++index) {
      const int id = callee.parameters[index]->id;
      const Expr& value = stmt.values[index];
      const bool needs_copy = value->kind != Node::Kind::Variable || assigned.contains(id);
      parameters[id] = needs_copy ? code.let(module.variables[id].name, value) : value;
    }
    const int label = module.add_label();
    Block body = copy_with_new_names(module, callee.body, std::move(parameters));
    rewrite_stmts(module, body, [&](Builder& inner, Stmt&& exit) {
      if (exit.kind != Kind::Return) return inner.append(std::move(exit));
      for (std::size_t index = 0; index < stmt.targets.size(); ++index)
        inner.assign(stmt.targets[index], exit.values[index]);
      inner.add(Kind::Leave, {}, label);
    });
    expand(module, body, all);
    // The loops round a vectorized function stand at its own definition.
    if (!callee.is_inline && callee.span.file != nullptr && stmt.span.file != nullptr &&
        stmt.span != callee.span)
      name_caller(module, body, stmt.span);
    code.scope(label, std::move(body));
  });
}

}  // namespace

void inline_calls(Module& module) {
  if (module.functions.empty()) return;
  expand(module, module.body, true);
  std::vector<Function> externs;
  for_each_stmt(module.body, [&](Stmt& stmt) {
    if (stmt.kind != Kind::Call) return;
    const Function& callee = module.functions[stmt.id];
    stmt.id =
        static_cast<int>(std::ranges::find(externs, callee.external, &Function::external) - externs.begin());
    if (stmt.id == std::ssize(externs)) externs.push_back(callee);
  });
  module.functions = std::move(externs);
}

void inline_marked_calls(Module& module) {
  if (module.functions.empty()) return;
  for_each_body(module, [&](Block& body) { expand(module, body, false); });
}

}  // namespace pyker::ir
