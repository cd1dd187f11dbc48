#include "ir/passes/simplify/inline_calls.h"

#include <algorithm>

#include "ir/builder.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

Block deliver_results(Module& module, Block block, const std::vector<Expr>& targets, int label) {
  Builder code(module);
  for (Stmt& stmt : block) {
    code.span = stmt.span;
    if (stmt.kind == Kind::Return) {
      for (std::size_t index = 0; index < targets.size(); ++index)
        code.assign(targets[index], stmt.values[index]);
      code.add(Kind::Leave, {}, label);
      continue;
    }
    stmt.body = deliver_results(module, std::move(stmt.body), targets, label);
    stmt.orelse = deliver_results(module, std::move(stmt.orelse), targets, label);
    code.append(std::move(stmt));
  }
  return code.finish();
}

bool assigns(const Block& block, const Expr& variable) {
  return any_stmt(block, [&](const Stmt& stmt) {
    return std::ranges::any_of(stmt.targets, [&](const Expr& target) { return target->id == variable->id; });
  });
}

Block expand(Module& module, Block block, bool all) {
  Builder code(module);
  for (Stmt& stmt : block) {
    if (stmt.kind != Kind::Call || module.functions[stmt.id].external ||
        !(all || module.functions[stmt.id].is_inline)) {
      stmt.body = expand(module, std::move(stmt.body), all);
      stmt.orelse = expand(module, std::move(stmt.orelse), all);
      code.append(std::move(stmt));
      continue;
    }
    code.span = stmt.span;
    const Function& callee = module.functions[stmt.id];
    Substitution parameters;
    for (std::size_t index = 0; index < callee.parameters.size(); ++index) {
      const int id = callee.parameters[index]->id;
      const Expr& value = stmt.values[index];
      const bool needs_copy =
          value->kind != Node::Kind::Variable || assigns(callee.body, callee.parameters[index]);
      parameters[id] = needs_copy ? code.let(module.variables[id].name, value) : value;
    }
    const int label = module.add_label();
    Block body = copy_with_new_names(module, callee.body, std::move(parameters));
    code.scope(label, expand(module, deliver_results(module, std::move(body), stmt.targets, label), all));
  }
  return code.finish();
}

}  // namespace

void inline_calls(Module& module) {
  if (module.functions.empty()) return;
  module.body = expand(module, std::move(module.body), true);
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
  for_each_body(module, [&](Block& body) { body = expand(module, std::move(body), false); });
}

}  // namespace pyker::ir
