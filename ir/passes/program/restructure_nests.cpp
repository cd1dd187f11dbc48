// Unrolling, interchange and collapsing.
#include <cmath>
#include <numeric>

#include "ir/analysis/program/cost.h"
#include "ir/analysis/program/effects.h"
#include "ir/analysis/program/liveness.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/passes/program/passes.h"
#include "ir/passes/program/producers.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// The Parallel that the loop's body ends in, if only assignments come before it, and its lengths are the
/// same in each iteration.
Stmt* inner_nest(Stmt& loop, const Definitions& definitions) {
  if (loop.body.empty() || loop.body.back().kind != Kind::Parallel) return nullptr;
  const int first = definitions.position(loop.targets[0]);
  const auto is_plain = [&](const Stmt& stmt) {
    return stmt.kind == Kind::Assign && definitions.position(stmt.targets[0]) >= first &&
           !is_variable(stmt.values[0]);
  };
  const auto varies = [&](const Expr& length) { return definitions.varies_from(length, first); };
  Stmt& nest = loop.body.back();
  return std::all_of(loop.body.begin(), loop.body.end() - 1, is_plain) &&
                 std::ranges::none_of(nest.values, varies)
             ? &nest
             : nullptr;
}

/// Takes the nest out of the loop, whose body is then its assignments and the nest's body.
Stmt take_inner_nest(Stmt& loop, const Definitions& definitions) {
  Stmt nest = std::move(loop.body.back());
  loop.body.pop_back();
  std::ranges::move(std::exchange(nest.body, {}), std::back_inserter(loop.body));
  for (Expr& length : nest.values) length = definitions.before(length, definitions.position(loop.targets[0]));
  return nest;
}

/// Whether the statements accumulate into a variable from before the position.
bool accumulates_outwards(const Block& block, const Definitions& definitions, int first) {
  return any_stmt(block, [&](const Stmt& stmt) {
    return stmt.kind == Kind::Accumulate && definitions.position(stmt.targets[0]) < first;
  });
}

/// Whether what the assignments before the nest load is the same after any of its iterations.
bool can_sink_assignments(const Module& module, const Stmt& loop, ProgramDependences& dependences) {
  const std::span<const Stmt> body = loop.body;
  const Effects before(module, body.first(body.size() - 1));
  const Effects nest(module, body.back());
  // A total that starts there belongs to one iteration.
  return !any_stmt(body.back().body, [&](const Stmt& stmt) {
    return !stmt.targets.empty() && before.assigned.contains(stmt.targets[0]->id);
  }) && !dependences.may_conflict(before, nest, dependences.definitions.position(body.back().targets[0]));
}

void put_fastest_last(Stmt& nest, const Definitions& definitions) {
  std::vector<double> scores(nest.targets.size());
  const auto score = [&](const Expr& node, double weight) {
    for (int axis = 0; node->kind == Node::Kind::Load && axis < rank_of(node); ++axis) {
      for (std::size_t place = 0; place < scores.size(); ++place) {
        if (definitions.depends_on(index_of(node, axis), nest.targets[place]) &&
            !contains(index_of(node, axis), Node::Kind::Load))
          scores[place] += weight / std::pow(100.0, static_cast<double>(order_of(node, axis)));
      }
    }
  };
  for_each_stmt(nest.body, [&](const Stmt& stmt) {
    if (is_write(stmt)) score(stmt.values[0], 1);
    for (const Expr& value : stmt.values) for_each_node(value, [&](const Expr& node) { score(node, 1); });
  });
  std::vector<std::size_t> order(scores.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t place) { return scores[place]; });
  const std::vector<Expr> lengths = lengths_of(nest);
  nest.targets = transformed(order, [&](std::size_t place) { return nest.targets[place]; });
  for (std::size_t place = 0; place < order.size(); ++place)
    nest.values[2 * place + 1] = lengths[order[place]];
}

}  // namespace

bool unroll_tiny_loops(Module& module) {
  constexpr std::int64_t kMostIterations = 4;
  bool has_changed = false;
  rewrite_stmts(module, module.body, [&](Builder& code, Stmt&& nest) {
    const auto count = nest.kind == Kind::Parallel && nest.targets.size() == 1 ? integer_value(nest.values[1])
                                                                               : std::nullopt;
    if (!count || *count > kMostIterations || any_stmt(nest.body, is_any_loop))
      return code.append(std::move(nest));
    has_changed = true;
    Substitution kept;
    std::set<int> own;
    for_each_stmt(nest.body, [&](Stmt& stmt) {
      if (stmt.kind == Kind::Assign) own.insert(stmt.targets[0]->id);
      if (stmt.kind == Kind::Accumulate && !own.contains(stmt.targets[0]->id))
        kept[stmt.targets[0]->id] = stmt.targets[0];
    });
    for (std::int64_t index = 0; index < *count; ++index) {
      kept[nest.targets[0]->id] = integer(index);
      code.append(copy_with_new_names(module, nest.body, kept));
    }
  });
  return has_changed;
}

bool sink_serial_loops(Module& module) {
  ProgramDependences dependences(module);
  const Definitions& definitions = dependences.definitions;
  bool has_changed = false;
  rewrite_stmts(module, module.body, [&](Builder& code, Stmt&& loop) {
    const Stmt* nest = loop.kind == Kind::For ? inner_nest(loop, definitions) : nullptr;
    if (nest == nullptr) return code.append(std::move(loop));
    const int first = definitions.position(loop.targets[0]);
    const Effects effects(module, loop.body);
    if (effects.has_check || contains(loop.body, Kind::Allocate) ||
        !can_sink_assignments(module, loop, dependences) ||
        accumulates_outwards(nest->body, definitions, first) ||
        dependences.find_conflict_across(effects, effects, first, paired(nest->targets, nest->targets)))
      return code.append(std::move(loop));
    has_changed = true;
    remark(module, loop.span,
           "Each element goes through all of this loop on its own, and the elements run in parallel.");
    Stmt outer = take_inner_nest(loop, definitions);
    outer.body.push_back(std::move(loop));
    code.append(std::move(outer));
  });
  return has_changed;
}

bool collapse_nests(Module& module) {
  ProgramDependences dependences(module);
  bool has_changed = false;
  for_each_stmt(module.body, [&](Stmt& outer) {
    if (outer.kind != Kind::Parallel || inner_nest(outer, dependences.definitions) == nullptr ||
        !can_sink_assignments(module, outer, dependences))
      return;
    // The work before the inner nest would be done again for each of its iterations.
    constexpr int kMostRepeatedCost = 8;
    if (cost_of(std::span(outer.body).first(outer.body.size() - 1)) > kMostRepeatedCost) return;
    const Stmt inner = take_inner_nest(outer, dependences.definitions);
    outer.targets.insert(outer.targets.end(), inner.targets.begin(), inner.targets.end());
    outer.values.insert(outer.values.end(), inner.values.begin(), inner.values.end());
    put_fastest_last(outer, dependences.definitions);
    has_changed = true;
  });
  return has_changed;
}

}  // namespace pyker::ir
