#include <map>
#include <set>

#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/passes/simplify/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// A longer range may be one that only its error was meant to end.
constexpr std::int64_t kMostIterations = 1 << 16;

bool can_defer(const Stmt& loop) {
  if (loop.kind != Kind::For || integer_value(loop.values[2]) != 1) return false;
  const auto has_effect = [](const Stmt& stmt) {
    return stmt.kind != Kind::Assign && stmt.kind != Kind::If && stmt.kind != Kind::Check;
  };
  // A check may be all that keeps a divisor from zero.
  const auto may_trap = [](const Expr& node) {
    return is_operation(node, {Op::FloorDivide, Op::Modulo}) && !is_constant(node->operands[1]);
  };
  return any_stmt(loop.body, [](const Stmt& stmt) { return stmt.kind == Kind::Check; }) &&
         any_node(loop.body, [](const Expr& node) { return node->kind == Node::Kind::Load; }) &&
         !any_stmt(loop.body, has_effect) && !any_node(loop.body, may_trap);
}

class Deferrer {
 public:
  explicit Deferrer(Module& module) : module_(module), assignments_(count_assignments(module.body)) {}

  Block rewrite(Block block) {
    Builder code(module_);
    for (Stmt& stmt : block) {
      code.span = stmt.span;
      const bool is_deferred = can_defer(stmt);
      const Saved saved = is_deferred ? save(code, stmt) : Saved();
      for (const Expr& target : stmt.targets) may_be_set_.insert(target->id);
      if (is_loop(stmt)) {
        for (const auto& [id, count] : count_assignments(stmt.body)) may_be_set_.insert(id);
      }
      if (is_deferred) {
        add_both_forms(code, std::move(stmt), saved);
        continue;
      }
      stmt.body = rewrite(std::move(stmt.body));
      stmt.orelse = rewrite(std::move(stmt.orelse));
      code.append(std::move(stmt));
    }
    return code.finish();
  }

 private:
  using Saved = std::vector<std::pair<Expr, Expr>>;

  /// Each variable that the loop changes and that may have had a value before it, with a copy of that value.
  Saved save(Builder& code, const Stmt& loop) const {
    Saved saved;
    std::map<int, int> inside = count_assignments(loop.body);
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
      for (const Expr& target : stmt.targets) {
        const int count = std::exchange(inside[target->id], 0);
        if (count > 0 && count < assignments_.at(target->id) && may_be_set_.contains(target->id))
          saved.emplace_back(target, code.let(module_.variables[target->id].name + "_before", target));
      }
    });
    return saved;
  }

  void add_both_forms(Builder& code, Stmt loop, const Saved& saved) {
    const auto unsigned_end = [&](std::size_t place) { return cast(DType::UInt64, loop.values[place]); };
    const Expr iterations = binary(Op::Subtract, unsigned_end(1), unsigned_end(0));
    const Expr passed =
        code.let("passed", binary(Op::LessEqual, iterations, integer(kMostIterations, DType::UInt64)));
    code.branch(passed, code.capture([&] { code.append(without_exits(code, loop, passed)); }));
    code.branch(unary(Op::Not, passed), code.capture([&] {
      for (const auto& [variable, before] : saved) code.assign(variable, before);
      code.append(std::move(loop));
    }));
  }

  Stmt without_exits(Builder& code, Stmt loop, const Expr& passed) {
    const Expr written = loop.targets[0];
    const Expr counter = loop.targets[0] =
        module_.add_variable(module_.variables[written->id].name, written->type);
    // One for each iteration, so that its loads need not wait for the last one's checks.
    const Expr is_safe = module_.add_variable("safe", DType::Bool);
    rewrite_nodes(loop.body, [&](const Expr& node) {
      if (node->kind == Node::Kind::Load) return select(is_safe, node, cast(element_of(node), integer(0)));
      return same(node, written) ? counter : node;
    });
    for_each_stmt(loop.body, [&](Stmt& stmt) {
      if (stmt.kind != Kind::Check) return;
      stmt.kind = Kind::Assign;
      stmt.targets = {is_safe};
      stmt.values = {binary(Op::And, is_safe, stmt.values[0])};
    });
    loop.body = code.capture([&] {
      code.assign(is_safe, boolean(true));
      code.append(std::move(loop.body));
      code.assign(passed, binary(Op::And, passed, is_safe));
    });
    return loop;
  }

  Module& module_;
  std::map<int, int> assignments_;
  /// The variables that are assigned before the current statement, or in a loop around it.
  std::set<int> may_be_set_;
};

}  // namespace

void defer_checks(Module& module) { module.body = Deferrer(module).rewrite(std::move(module.body)); }

}  // namespace pyker::ir
