// Reductions in the user's own loops.
#include "ir/analysis/program/cost.h"
#include "ir/analysis/program/effects.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/passes/program/passes.h"
#include "ir/passes/program/updates.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// The store at the top of the loop's body that can be promoted, if any.
Stmt* find_promotable(const Module& module, Stmt& loop, ProgramDependences& dependences) {
  const int first = dependences.definitions.position(loop.targets[0]);
  std::optional<Effects> effects;
  for (Stmt& store : loop.body) {
    if (store.kind != Kind::Store || dependences.definitions.varies_from(handle_of(store.values[0]), first))
      continue;
    const Expr& element = store.values[0];
    const auto varies = [&](const Expr& index) { return dependences.definitions.varies_from(index, first); };
    if (std::ranges::any_of(element->operands, varies) || !update_of(element, store.values[1]) ||
        module.buffers[element->id].element != element_of(element))
      continue;
    if (!effects) effects.emplace(module, loop.body);
    if (effects->has_check || effects->has_invoke || effects->has_exit) return nullptr;
    const ElementAccess write{handle_of(element), element, true, &store};
    const auto clashes = [&](const ElementAccess& other) {
      return !(other.stmt == &store && same(other.element, element)) &&
             dependences.may_conflict(write, other, first);
    };
    if (std::ranges::none_of(effects->accesses, clashes)) return &store;
  }
  return nullptr;
}

/// np.maximum(total, x) is `select(total > x or isnan(total), total, x)`.
std::optional<Update> numpy_extreme_in(const Expr& total, const Expr& choice) {
  const Expr& term = choice->operands[2];
  if (!abi::is_float(element_of(total)) || !same(choice->operands[1], total) || reads(term, total))
    return std::nullopt;
  for (const auto& [order, op] : {std::pair(Op::Greater, AtomicOp::Maximum), {Op::Less, AtomicOp::Minimum}}) {
    if (same(choice->operands[0], binary(Op::Or, binary(order, total, term), call("isnan", {total}))))
      return Update{op, term};
  }
  return std::nullopt;
}

/// Besides those that an element in memory may have.
std::optional<Update> update_of_variable(const Stmt& assignment) {
  if (assignment.kind != Kind::Assign) return std::nullopt;
  const Expr &total = assignment.targets[0], &value = assignment.values[0];
  if (value->kind == Node::Kind::Select) return numpy_extreme_in(total, value);
  if (!is_operation(value, Op::And) && !is_operation(value, Op::Or)) return update_of(total, value);
  if (!same(value->operands[0], total) || reads(value->operands[1], total)) return std::nullopt;
  return Update{value->op == Op::And ? AtomicOp::And : AtomicOp::Or, value->operands[1]};
}

void recognise_in(Stmt& loop) {
  struct Candidate {
    /// Other than those that its updates make.
    int reads = 0;
    std::set<AtomicOp> ops;
    bool is_assigned_otherwise = false;
  };
  std::map<int, Candidate> candidates;
  for_each_stmt(loop.body, [&](const Stmt& stmt) {
    const auto update = update_of_variable(stmt);
    for (const Expr& target : stmt.targets) {
      Candidate& candidate = candidates[target->id];
      candidate.is_assigned_otherwise = candidate.is_assigned_otherwise || !update;
      if (!update) continue;
      for_each_node(stmt.values[0], [&](const Expr& node) { candidate.reads -= same(node, target) ? 1 : 0; });
      candidate.ops.insert(update->op);
    }
  });
  for_each_node(loop.body, [&](const Expr& node) {
    if (is_variable(node) && candidates.contains(node->id)) ++candidates[node->id].reads;
  });
  for_each_stmt(loop.body, [&](Stmt& stmt) {
    if (stmt.kind != Kind::Assign) return;
    const Candidate& candidate = candidates[stmt.targets[0]->id];
    if (candidate.is_assigned_otherwise || candidate.reads != 0 || candidate.ops.size() != 1) return;
    const Update update = *update_of_variable(stmt);
    stmt = {Kind::Accumulate, stmt.span, static_cast<int>(update.op), {}, stmt.targets, {update.term}};
  });
}

}  // namespace

std::optional<Update> update_of(const Expr& total, const Expr& value) {
  if (value->kind != Node::Kind::Operation || value->operands.size() != 2) return std::nullopt;
  static const std::map<Op, AtomicOp> kOperations{{Op::Add, AtomicOp::Add},    {Op::Subtract, AtomicOp::Add},
                                                  {Op::Min, AtomicOp::Min},    {Op::Max, AtomicOp::Max},
                                                  {Op::BitAnd, AtomicOp::And}, {Op::BitOr, AtomicOp::Or},
                                                  {Op::BitXor, AtomicOp::Xor}};
  const auto op = kOperations.find(value->op);
  if (op == kOperations.end()) return std::nullopt;
  const auto reads_total = [&](const Expr& expr) {
    return any_node(expr, [&](const Expr& node) { return same(node, total); });
  };
  const Expr &left = value->operands[0], &right = value->operands[1];
  // Python's min and max keep a NaN on the left, and pass over one on the right.
  const bool commutes =
      value->op != Op::Subtract && (value->op == Op::Add || !abi::is_float(element_of(value)));
  if (same(right, total) && commutes && !reads_total(left)) return Update{op->second, left};
  if (reads_total(right)) return std::nullopt;
  const Expr term = value->op == Op::Subtract ? unary(Op::Negate, right) : right;
  if (same(left, total)) return Update{op->second, term};
  const std::optional<Update> inner = op->second == AtomicOp::Add ? update_of(total, left) : std::nullopt;
  if (!inner || inner->op != AtomicOp::Add) return std::nullopt;
  return Update{AtomicOp::Add, binary(Op::Add, inner->term, term)};
}

void recognise_reductions(Module& module) {
  for_each_stmt(module.body, [](Stmt& stmt) {
    if (stmt.kind == Kind::For) recognise_in(stmt);
  });
}

bool promote_reductions(Module& module) {
  ProgramDependences dependences(module);
  bool has_changed = false;
  rewrite_stmts(module, module.body, [&](Builder& code, Stmt&& loop) {
    const bool is_candidate =
        loop.kind == Kind::For && loop.loop.direction != 0 && !any_stmt(loop.body, is_any_loop);
    Stmt* store = is_candidate ? find_promotable(module, loop, dependences) : nullptr;
    if (store == nullptr) return code.append(std::move(loop));
    has_changed = true;
    const Update update = *update_of(store->values[0], store->values[1]);
    const Expr element =
        dependences.definitions.before(store->values[0], dependences.definitions.position(loop.targets[0]));
    const Expr runs =
        binary(loop.loop.direction > 0 ? Op::Less : Op::Greater, loop.values[0], loop.values[1]);
    // With no iteration, the element need not exist.
    code.branch(runs, code.capture([&] {
      const Expr total = code.let("total", element);
      *store = {Kind::Accumulate, store->span, static_cast<int>(update.op), {}, {total}, {update.term}};
      code.append(std::move(loop));
      code.store(element, total);
    }));
  });
  return has_changed;
}

}  // namespace pyker::ir
