// Flags, and extremes that are written as branches, in the forms that recognise_reductions knows. The tag of
// a number whose type depends on the path is such a flag: that of `m` in `m = 0.0; for x in a: m = max(m,
// x)`.
#include "ir/analysis/program/effects.h"
#include "ir/builder.h"
#include "ir/passes/program/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;
using Counts = std::map<int, int>;

Counts count_reads(const Block& block) {
  Counts counts;
  for_each_node(block, [&](const Expr& node) {
    if (is_variable(node)) ++counts[node->id];
  });
  return counts;
}

/// Min or Max, if the condition says that `value` is beyond the `extreme` so far.
std::optional<Op> beats(const Expr& condition, const Expr& value, const Expr& extreme) {
  const bool is_less = is_operation(condition, Op::Less) || is_operation(condition, Op::LessEqual);
  if (!is_less && !is_operation(condition, Op::Greater) && !is_operation(condition, Op::GreaterEqual))
    return std::nullopt;
  const bool is_first = same(condition->operands[0], value);
  if (!same(condition->operands[is_first ? 0 : 1], value) ||
      !same(condition->operands[is_first ? 1 : 0], extreme) || reads(value, extreme) ||
      element_of(extreme) == DType::Bool)
    return std::nullopt;
  return is_less == is_first ? Op::Min : Op::Max;
}

/// The operands of `x = select(condition, value, otherwise)`; else null.
const std::vector<Expr>* choice_in(const Stmt& stmt) {
  const bool is_choice = stmt.kind == Kind::Assign && stmt.values[0]->kind == Node::Kind::Select;
  return is_choice ? &stmt.values[0]->operands : nullptr;
}

/// `next = select(c, 1, tag); m = select(c, x, m); tag = next` becomes `if c: m = x; tag = 1`.
void branch_for_selects(Block& block, const Counts& reads_in_all) {
  for (auto place = block.begin(); place != block.end(); ++place) {
    branch_for_selects(place->body, reads_in_all);
    branch_for_selects(place->orelse, reads_in_all);
    const auto* choice = choice_in(*place);
    if (choice == nullptr || !same((*choice)[2], place->targets[0]) ||
        !beats((*choice)[0], (*choice)[1], (*choice)[2]))
      continue;
    Stmt branch{Kind::If, place->span, 0, {}, {}, {(*choice)[0]}, {*place}};
    branch.body[0].values = {(*choice)[1]};
    const auto* tag = place != block.begin() && place + 1 != block.end() ? choice_in(place[-1]) : nullptr;
    const bool has_tag = tag != nullptr && same((*tag)[0], (*choice)[0]) && is_constant((*tag)[1]) &&
                         place[1].kind == Kind::Assign && same(place[1].targets[0], (*tag)[2]) &&
                         !same((*tag)[2], (*choice)[2]) && same(place[1].values[0], place[-1].targets[0]) &&
                         reads_in_all.at(place[-1].targets[0]->id) == 1;
    if (has_tag) {
      branch.body.emplace_back(place[1]).values = {(*tag)[1]};
      place = block.erase(place - 1, place + 1);
    }
    *place = std::move(branch);
  }
}

class LoopRewriter {
 public:
  LoopRewriter(Module& module, Stmt& loop)
      : module_(module), loop_(loop), before_(module, loop.span), after_(module, loop.span) {
    std::map<int, std::vector<const Stmt*>> assignments;
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
      for (const Expr& target : stmt.targets) assignments[target->id].push_back(&stmt);
    });
    Counts reads = count_reads(loop.body);
    for (const auto& [id, all] : assignments) {
      const auto sets_constant = [first = all[0]](const Stmt* stmt) {
        return stmt->kind == Kind::Assign && is_constant(stmt->values[0]) &&
               same(stmt->values[0], first->values[0]);
      };
      if (reads[id] == 0 && std::ranges::all_of(all, sets_constant)) add_flag(*all[0]);
    }
    std::map<std::pair<int, Op>, int> updates;
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
      if (const auto update = update_in(stmt)) ++updates[{update->extreme->id, update->op}];
    });
    for (const auto& [update, count] : updates) {
      const int id = update.first;
      if (reads[id] == count && std::ssize(assignments[id]) == count)
        starts_[id] = before_.let("start", assignments[id][0]->targets[0]);
    }
  }

  void add_to(Builder& code) {
    rewrite_stmts(module_, loop_.body, [&](Builder& inner, Stmt&& stmt) {
      const auto update = update_in(stmt);
      if (!update || !starts_.contains(update->extreme->id)) return inner.append(std::move(stmt));
      // Some value beats the extreme so far just if some value beats the first.
      std::erase_if(stmt.body, [&](const Stmt& each) { return same(each.targets[0], update->extreme); });
      if (!stmt.body.empty()) inner.branch(substitute(stmt.values[0], starts_), std::move(stmt.body));
      inner.assign(update->extreme, binary(update->op, update->extreme, update->value));
    });
    for_each_stmt(loop_.body, [&](Stmt& stmt) {
      if (!sets_flag(stmt)) return;
      const Expr is_set = flags_.at(stmt.targets[0]->id);
      stmt = {Kind::Accumulate, stmt.span, static_cast<int>(AtomicOp::Or), {}, {is_set}, {boolean(true)}};
    });
    code.append(before_.finish());
    code.append(std::move(loop_));
    code.append(after_.finish());
  }

 private:
  struct Update {
    Op op;
    Expr extreme;
    Expr value;
  };

  void add_flag(const Stmt& assignment) {
    const Expr& flag = assignment.targets[0];
    const Expr is_set = flags_[flag->id] = before_.let("is_set", boolean(false));
    after_.assign(flag, select(is_set, assignment.values[0], flag));
  }

  bool sets_flag(const Stmt& stmt) const {
    return stmt.kind == Kind::Assign && flags_.contains(stmt.targets[0]->id);
  }

  /// Of a branch that replaces an extreme, and otherwise only sets flags.
  std::optional<Update> update_in(const Stmt& branch) const {
    const auto is_other = [&](const Stmt& stmt) { return !sets_flag(stmt); };
    if (branch.kind != Kind::If || !branch.orelse.empty() ||
        std::ranges::count_if(branch.body, is_other) != 1)
      return std::nullopt;
    const Stmt& other = *std::ranges::find_if(branch.body, is_other);
    if (other.kind != Kind::Assign) return std::nullopt;
    const std::optional<Op> op = beats(branch.values[0], other.values[0], other.targets[0]);
    return op ? std::optional(Update{*op, other.targets[0], other.values[0]}) : std::nullopt;
  }

  Module& module_;
  Stmt& loop_;
  Builder before_;
  Builder after_;
  /// For each variable that the loop only sets to one constant: whether it has.
  Substitution flags_;
  /// For each extreme: its value before the loop.
  Substitution starts_;
};

/// Outer loops go first, since what stands round an inner one would read their variables.
void rewrite_loops(Module& module, Block& block) {
  Builder code(module);
  for (Stmt& stmt : block) {
    const bool runs_to_its_end =
        stmt.kind == Kind::For && !has_exit({&stmt, 1}) && !jumps_in_loop(stmt.body, Kind::Break);
    runs_to_its_end ? LoopRewriter(module, stmt).add_to(code) : code.append(std::move(stmt));
  }
  block = code.finish();
  for (Stmt& stmt : block) {
    rewrite_loops(module, stmt.body);
    rewrite_loops(module, stmt.orelse);
  }
}

}  // namespace

void expose_flags_and_extremes(Module& module) {
  branch_for_selects(module.body, count_reads(module.body));
  rewrite_loops(module, module.body);
}

}  // namespace pyker::ir
