#include "ir/analysis/ranges/range_walker.h"

#include <iterator>

#include "ir/analysis/usage.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

bool is_tracked(const Expr& expr) { return !abi::is_float(element_of(expr)) && expr->type.lanes == 1; }

/// How a loop changes a variable.
struct Change {
  Expr variable;
  bool only_counts = true;  // Each assignment adds or subtracts a small constant.
  bool rises = false;
  bool falls = false;
};

std::optional<std::int64_t> small_increment(const Stmt& stmt) {
  constexpr std::int64_t kLargest = 16;
  if (stmt.kind != Kind::Assign) return std::nullopt;
  const Expr& value = stmt.values[0];
  if (!is_operation(value, Op::Add) && !is_operation(value, Op::Subtract)) return std::nullopt;
  const bool is_truth = element_of(before_widening(value->operands[1])) == DType::Bool;
  const auto amount = is_truth ? 1 : integer_value(value->operands[1]);
  if (!same(value->operands[0], stmt.targets[0]) || !amount || *amount < 0 || *amount > kLargest)
    return std::nullopt;
  return value->op == Op::Add ? *amount : -*amount;
}

/// A select may still name a variable that only a dropped branch assigned, on a side that it never takes.
void zero_unassigned_variables(Module& module) {
  std::vector<bool> is_assigned(module.variables.size());
  for (const Function& function : module.functions) {
    for (const Expr& parameter : function.parameters) is_assigned[parameter->id] = true;
  }
  for_each_body(module, [&](Block& body) {
    for_each_stmt(body, [&](const Stmt& stmt) {
      for (const Expr& target : stmt.targets) is_assigned[target->id] = true;
    });
    const auto is_unassigned = [&](const Expr& node) {
      return node->kind == Node::Kind::Variable && !is_assigned[node->id];
    };
    if (!any_node(body, is_unassigned)) return;
    rewrite_nodes(
        body, [&](const Expr& node) { return is_unassigned(node) ? integer(0, element_of(node)) : node; });
  });
}

}  // namespace

void RangeWalker::run() {
  for (Function& function : module.functions) {
    for (const Expr& parameter : function.parameters) {
      if (is_tracked(parameter)) set(parameter, ranges.anything(element_of(parameter)));
    }
    walk_aside(function.body);
  }
  walk_aside(module.body);
  if (has_dropped_branch_) zero_unassigned_variables(module);
}

Expr RangeWalker::rewrite(const Expr& expr) {
  const auto& operands = expr->operands;
  const bool selects = expr->kind == Node::Kind::Select;
  if (!is_lazy(expr)) {
    const Expr rebuilt = map_operands(expr, [&](const Expr& operand) { return rewrite(operand); });
    return is_constant(rebuilt) ? rebuilt : rewrite_node(rebuilt);
  }
  const Expr condition = rewrite(operands[0]);
  std::vector<Expr> rewritten{condition,
                              rewrite_assuming(operands[1], condition, selects || expr->op == Op::And)};
  if (selects) rewritten.push_back(rewrite_assuming(operands[2], condition, false));
  const Expr rebuilt = with_operands(expr, std::move(rewritten));
  return rebuilt->kind == Node::Kind::Select ? rewrite_node(rebuilt) : rebuilt;
}

Expr RangeWalker::rewrite_assuming(const Expr& expr, const Expr& condition, bool truth) {
  if (is_constant(condition) && is_true(condition) != truth) return expr;
  const Ranges::Mark start = ranges.mark();
  ranges.assume(condition, truth);
  Expr result = rewrite(expr);
  ranges.rewind(start);
  return result;
}

void RangeWalker::set(const Expr& variable, const Linear& value) {
  note_value(variable, value);
  ranges.assign(variable, value);
}

void RangeWalker::walk_aside(Block& block, const std::function<void()>& at_end) {
  const Ranges::Mark start = ranges.mark();
  const Ranges::Path before = ranges.path();
  if (walk(block) && at_end) at_end();
  ranges.rewind(start);
  ranges.restore_variables(before);
}

bool RangeWalker::walk(Block& block) {
  Block output;
  output.reserve(block.size());
  bool reachable = true;
  for (auto stmt = block.begin(); reachable && stmt != block.end(); ++stmt) reachable = walk(*stmt, output);
  block = std::move(output);
  return reachable;
}

bool RangeWalker::walk(Stmt& stmt, Block& output) {
  bool reachable = !is_jump(stmt);
  switch (stmt.kind) {
    case Kind::If: return walk_if(stmt, output);
    case Kind::Scope: reachable = walk_scope(stmt); break;
    case Kind::Leave: leaves_[stmt.id].push_back(ranges.path()); break;
    case Kind::While:
      walk_while(stmt);
      if (is_false(stmt.values[0])) return true;
      break;
    case Kind::For: walk_for(stmt); break;
    case Kind::Parallel: walk_parallel(stmt); break;
    case Kind::Check:
      stmt.values[0] = rewrite_check(stmt.values[0]);
      if (is_true(stmt.values[0])) return true;
      for (std::size_t index = 1; index < stmt.values.size(); ++index)
        stmt.values[index] = rewrite(stmt.values[index]);
      ranges.assume(stmt.values[0], true);
      break;
    default:
      for (Expr& value : stmt.values) value = rewrite(value);
      for (const Expr& target : stmt.targets) {
        if (!is_tracked(target)) {
          ranges.assign(target, 0);
        } else {
          set(target,
              stmt.kind == Kind::Assign ? ranges.value(stmt.values[0]) : ranges.anything(element_of(target)));
        }
      }
  }
  output.push_back(std::move(stmt));
  return reachable;
}

bool RangeWalker::walk_if(Stmt& stmt, Block& output) {
  const Expr condition = stmt.values[0] = rewrite(stmt.values[0]);
  if (is_constant(condition)) {
    has_dropped_branch_ = true;
    Block& taken = is_true(condition) ? stmt.body : stmt.orelse;
    const bool reachable = walk(taken);
    output.insert(output.end(), std::make_move_iterator(taken.begin()), std::make_move_iterator(taken.end()));
    return reachable;
  }
  const Ranges::Mark start = ranges.mark();
  const Ranges::Path before = ranges.path();
  std::vector<Ranges::Path> ends;
  for (const bool truth : {true, false}) {
    ranges.assume(condition, truth);
    if (walk(truth ? stmt.body : stmt.orelse)) ends.push_back(ranges.path());
    ranges.rewind(start);
    ranges.restore_variables(before);
  }
  output.push_back(std::move(stmt));
  if (ends.empty()) return false;
  ranges.join(start, std::move(ends));
  return true;
}

bool RangeWalker::walk_scope(Stmt& stmt) {
  const Ranges::Mark start = ranges.mark();
  const bool falls_out = walk(stmt.body);
  std::vector<Ranges::Path> ends = std::exchange(leaves_[stmt.id], {});
  if (falls_out) ends.push_back(ranges.path());
  if (ends.empty()) return false;
  ranges.join(start, std::move(ends));
  return true;
}

void RangeWalker::forget_what_changes(const Block& loop_body) {
  std::map<int, Change> changes;
  for_each_stmt(loop_body, [&](const Stmt& stmt) {
    const auto increment = small_increment(stmt);
    for (const Expr& target : stmt.targets) {
      Change& change = changes[target->id];
      change.variable = target;
      change.only_counts = change.only_counts && increment;
      change.rises = change.rises || increment > 0;
      change.falls = change.falls || increment < 0;
    }
  });
  // To count from the one limit to the other would take years, so such a counter never wraps.
  constexpr Wide kStart = Wide{1} << 60;
  constexpr Wide kEnd = Wide{1} << 62;
  for (const auto& [id, change] : changes) {
    const Expr& variable = change.variable;
    if (!is_tracked(variable)) {
      ranges.assign(variable, 0);
      continue;
    }
    const Linear before = ranges.value(variable);
    const Linear during = ranges.anything(element_of(variable));
    const Interval start = ranges.facts.rough_interval(before);
    if (change.only_counts && element_of(variable) == DType::Int64 && Interval{-kEnd, kEnd}.contains(start)) {
      ranges.facts.bound_below(during, change.falls ? Linear(start.low - kStart) : before);
      ranges.facts.bound_above(during, change.rises ? Linear(start.high + kStart) : before);
    }
    ranges.assign(variable, during);
  }
}

void RangeWalker::walk_while(Stmt& stmt) {
  forget_what_changes(stmt.body);
  stmt.values[0] = rewrite(stmt.values[0]);
  const Ranges::Mark start = ranges.mark();
  ranges.assume(stmt.values[0], true);
  if (!is_false(stmt.values[0])) walk_aside(stmt.body);
  ranges.rewind(start);
}

void RangeWalker::walk_for(Stmt& stmt) {
  for (Expr& value : stmt.values) value = rewrite(value);
  const Expr& counter = stmt.targets[0];
  const Linear start = ranges.value(stmt.values[0]);
  const Linear stop = ranges.value(stmt.values[1]);
  const Linear step = ranges.value(stmt.values[2]);
  Stmt::Loop& loop = stmt.loop;
  if (loop.direction == 0)
    loop.direction = ranges.facts.prove_or_assume(step) ? 1 : ranges.facts.prove(-step) ? -1 : 0;
  loop.plain = loop.plain || (loop.direction != 0 && ranges.fits(stop + step, element_of(counter)));
  const bool may_pass_stop = integer_value(stmt.values[2]) != 1 && integer_value(stmt.values[2]) != -1;
  for (const Linear& value : {start, stop, step, may_pass_stop ? stop + step : stop})
    note_value(counter, value);

  forget_what_changes(stmt.body);
  const Linear current = ranges.anything(element_of(counter));
  if (loop.direction != 0) {
    ranges.facts.bound_below(current, loop.direction > 0 ? start : stop + 1);
    ranges.facts.bound_above(current, loop.direction > 0 ? stop - 1 : start);
  }
  ranges.assign(counter, current);
  std::vector<std::pair<Expr, Linear>> tags;
  walk_aside(stmt.body, [&] { tags = tags_left_by(stmt.body); });
  if (tags.empty() || loop.direction == 0 ||
      !ranges.facts.prove_or_assume((stop - start) * loop.direction - 1))
    return;
  for (const auto& [variable, value] : tags) ranges.assign(variable, value);
}

std::vector<std::pair<Expr, Linear>> RangeWalker::tags_left_by(const Block& loop_body) {
  std::vector<std::pair<Expr, Linear>> tags;
  for_each_stmt(loop_body, [&](const Stmt& stmt) {
    if (stmt.kind != Kind::Assign || element_of(stmt.targets[0]) != DType::Int32 ||
        !is_constant(stmt.values[0]))
      return;
    if (const Linear value = ranges.value(stmt.targets[0]); value.is_constant())
      tags.emplace_back(stmt.targets[0], value);
  });
  if (!tags.empty() && (jumps_in_loop(loop_body, Kind::Break) || jumps_in_loop(loop_body, Kind::Continue)))
    return {};
  return tags;
}

void RangeWalker::walk_program_nest(Stmt& stmt) {
  for (Expr& value : stmt.values) value = rewrite(value);
  forget_what_changes(stmt.body);
  for (std::size_t axis = 0; axis < stmt.targets.size(); ++axis) {
    const Linear begin = ranges.value(stmt.values[2 * axis]);
    const Linear end = ranges.value(stmt.values[2 * axis + 1]);
    const Linear index = ranges.anything(DType::Int64);
    ranges.facts.bound_below(index, begin);
    ranges.facts.bound_above(index, end - 1);
    ranges.assign(stmt.targets[axis], index);
  }
  walk_aside(stmt.body);
}

void RangeWalker::walk_parallel(Stmt& stmt) {
  if (module.is_program) return walk_program_nest(stmt);
  for (std::size_t axis = 0; axis < stmt.targets.size(); ++axis) {
    const Linear begin = ranges.value(stmt.values[2 * axis]);
    const Linear end = ranges.value(stmt.values[2 * axis + 1]);
    note_value(stmt.targets[axis], begin);
    note_value(stmt.targets[axis], end);
    ranges.assign(stmt.targets[axis], ranges.index_between(begin, end));
  }
  walk_parallel_bodies(stmt);
}

void RangeWalker::walk_parallel_bodies(Stmt& parallel) {
  walk_aside(parallel.body);
  walk_aside(parallel.orelse);
}

}  // namespace pyker::ir
