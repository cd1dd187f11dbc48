#include "ir/passes/lower/lower_checks.h"

#include <algorithm>
#include <map>

#include "ir/passes/lower/group_failure.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

void drop_unused_sites(Module& module) {
  std::vector<abi::ErrorSite> used;
  std::map<int, std::vector<int>> used_on_line;
  for_each_body(module, [&](Block& body) {
    for_each_stmt(body, [&](Stmt& stmt) {
      if (stmt.kind != Kind::Check) return;
      const abi::ErrorSite& site = module.error_sites[stmt.id];
      std::vector<int>& candidates = used_on_line[site.line];
      const auto found = std::ranges::find_if(candidates, [&](int id) { return used[id] == site; });
      stmt.id = found != candidates.end() ? *found : candidates.emplace_back(static_cast<int>(used.size()));
      if (stmt.id == static_cast<int>(used.size())) used.push_back(site);
    });
  });
  module.error_sites = std::move(used);
}

/// Makes the calls to functions that can fail take their flag, and give up if it is false.
Block pass_failure_on(Module& module, Block block, const std::vector<bool>& can_fail,
                      const std::function<void(Builder&)>& give_up) {
  Builder code(module);
  for (Stmt& stmt : block) {
    code.span = stmt.span;
    stmt.body = pass_failure_on(module, std::move(stmt.body), can_fail, give_up);
    stmt.orelse = pass_failure_on(module, std::move(stmt.orelse), can_fail, give_up);
    const Expr succeeded =
        stmt.kind == Kind::Call && can_fail[stmt.id] ? module.add_variable("ok", DType::Bool) : nullptr;
    if (succeeded) stmt.targets.insert(stmt.targets.begin(), succeeded);
    code.append(std::move(stmt));
    if (succeeded) code.branch(unary(Op::Not, succeeded), code.capture([&] { give_up(code); }));
  }
  return code.finish();
}

}  // namespace

Expr negation(const Expr& condition) {
  const bool is_and = is_operation(condition, Op::And);
  if (!is_and && !is_operation(condition, Op::Or)) return unary(Op::Not, condition);
  return binary(is_and ? Op::Or : Op::And, negation(condition->operands[0]),
                negation(condition->operands[1]));
}

Block replace_checks(Module& module, Block block, const std::function<void(Builder&)>& give_up) {
  Builder code(module);
  for (Stmt& stmt : block) {
    code.span = stmt.span;
    if (stmt.kind != Kind::Check) {
      stmt.body = replace_checks(module, std::move(stmt.body), give_up);
      stmt.orelse = replace_checks(module, std::move(stmt.orelse), give_up);
      code.append(std::move(stmt));
      continue;
    }
    code.branch(negation(stmt.values[0]), code.capture([&] {
      code.add(Kind::Report, {stmt.values.begin() + 1, stmt.values.end()}, stmt.id);
      give_up(code);
    }));
  }
  return code.finish();
}

void lower_checks(Module& module) {
  drop_unused_sites(module);
  if (module.error_sites.empty()) return;
  if (contains(module.body, Kind::Barrier)) return lower_checks_for_group(module);
  std::vector<bool> can_fail;
  const auto lower = [&](Block& body, const std::vector<Expr>& failure) {
    const auto give_up = [&](Builder& code) { code.add(Kind::Return, failure); };
    body = pass_failure_on(module, replace_checks(module, std::move(body), give_up), can_fail, give_up);
  };
  for (Function& function : module.functions) {
    can_fail.push_back(any_stmt(function.body, [&](const Stmt& stmt) {
      return stmt.kind == Kind::Check || (stmt.kind == Kind::Call && can_fail[stmt.id]);
    }));
    if (!can_fail.back()) continue;
    function.results.insert(function.results.begin(), DType::Bool);
    for_each_stmt(function.body, [](Stmt& stmt) {
      if (stmt.kind == Kind::Return) stmt.values.insert(stmt.values.begin(), boolean(true));
    });
    lower(function.body, {boolean(false)});
  }
  lower(module.body, {});
}

}  // namespace pyker::ir
