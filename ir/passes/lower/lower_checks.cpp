#include <algorithm>
#include <map>

#include "ir/passes/lower/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

void drop_unused_sites(Module& module) {
  std::vector<abi::ErrorSite> used;
  std::map<int, std::vector<int>> used_on_line;
  for_each_stmt(module, [&](Stmt& stmt) {
    if (stmt.kind != Kind::Check) return;
    const abi::ErrorSite& site = module.error_sites[stmt.id];
    std::vector<int>& candidates = used_on_line[site.line];
    const auto found = std::ranges::find_if(candidates, [&](int id) { return used[id] == site; });
    stmt.id = found != candidates.end() ? *found : candidates.emplace_back(static_cast<int>(used.size()));
    if (stmt.id == static_cast<int>(used.size())) used.push_back(site);
  });
  module.error_sites = std::move(used);
}

}  // namespace

Expr negation(const Expr& condition) {
  const bool is_and = is_operation(condition, Op::And);
  if (!is_and && !is_operation(condition, Op::Or)) return unary(Op::Not, condition);
  return binary(is_and ? Op::Or : Op::And, negation(condition->operands[0]),
                negation(condition->operands[1]));
}

void replace_checks(Module& module, Block& block, const std::function<void(Builder&)>& give_up) {
  rewrite_stmts(module, block, [&](Builder& code, Stmt&& stmt) {
    if (stmt.kind != Kind::Check) return code.append(std::move(stmt));
    code.branch(negation(stmt.values[0]), code.capture([&] {
      code.add(Kind::Report, {stmt.values.begin() + 1, stmt.values.end()}, stmt.id);
      give_up(code);
    }));
  });
}

void lower_checks(Module& module) {
  drop_unused_sites(module);
  if (module.error_sites.empty()) return;
  if (contains(module.body, Kind::Barrier)) return lower_checks_for_group(module);
  std::vector<bool> can_fail;
  const auto lower = [&](Block& body, const std::vector<Expr>& failure) {
    const auto give_up = [&](Builder& code) { code.add(Kind::Return, failure); };
    replace_checks(module, body, give_up);
    // A call of a function that can fail takes its flag, and gives up if that is false.
    rewrite_stmts(module, body, [&](Builder& code, Stmt&& stmt) {
      if (stmt.kind != Kind::Call || !can_fail[stmt.id]) return code.append(std::move(stmt));
      const Expr succeeded =
          *stmt.targets.insert(stmt.targets.begin(), module.add_variable("ok", DType::Bool, true));
      code.append(std::move(stmt));
      code.branch(unary(Op::Not, succeeded), code.capture([&] { give_up(code); }));
    });
  };
  for (Function& function : module.functions) {
    can_fail.push_back(any_stmt(function.body, [&](const Stmt& stmt) {
      return stmt.kind == Kind::Check || (stmt.kind == Kind::Call && can_fail[stmt.id]);
    }));
    if (!can_fail.back()) continue;
    function.results.insert(function.results.begin(), DType::Bool);
    if (!function.result_forms.empty()) function.result_forms.insert(function.result_forms.begin(), {"ok"});
    for_each_stmt(function.body, [](Stmt& stmt) {
      if (stmt.kind == Kind::Return) stmt.values.insert(stmt.values.begin(), boolean(true));
    });
    lower(function.body, {boolean(false)});
  }
  lower(module.body, {});
}

}  // namespace pyker::ir
