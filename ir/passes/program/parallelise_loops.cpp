#include <fmt/core.h>

#include "ir/analysis/program/cost.h"
#include "ir/analysis/program/effects.h"
#include "ir/analysis/program/liveness.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/passes/program/passes.h"
#include "ir/passes/program/private_arrays.h"
#include "ir/passes/program/producers.h"
#include "ir/passes/program/updates.h"
#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// With fewer iterations, it is better that the loops inside run in parallel.
constexpr std::int64_t kFewestOuterIterations = 16;

class Paralleliser {
 public:
  Paralleliser(Module& module, bool uses_atomics)
      : module_(module), uses_atomics_(uses_atomics), dependences_(module), liveness_(module) {}

  bool run() {
    std::set<int> chosen;
    for_each_stmt(module_.body, [&](const Stmt& stmt) {
      if (stmt.kind != Kind::For) return;
      const std::string obstacle = obstacle_to(stmt);
      if (obstacle.empty()) chosen.insert(stmt.targets[0]->id);
      if (stmt.loop.over_axis) return;
      std::erase_if(module_.remarks, [&](const Remark& each) {
        return each.span == stmt.span && each.text.starts_with("The loop ");
      });
      remark(module_, stmt.span,
             obstacle.empty() ? "The loop runs in parallel."
                              : fmt::format("The loop runs in order: {}.", obstacle));
    });
    rewrite_stmts(module_, module_.body, [&](Builder& code, Stmt&& stmt) {
      stmt.kind == Kind::For&& chosen.contains(stmt.targets[0]->id) ? add_parallel(code, std::move(stmt))
                                                                    : code.append(std::move(stmt));
    });
    return !chosen.empty();
  }

 private:
  const std::string& name_of(int variable) const { return module_.variables[variable].name; }

  /// The user's own `raise` or `assert`, whose message should be that of the first iteration to fail.
  bool raises(const Stmt& stmt) const {
    if (stmt.kind != Kind::Check) return false;
    const abi::ErrorSite& site = module_.error_sites[stmt.id];
    return site.exception == "AssertionError" ||
           (is_false(stmt.values[0]) && site.code.find("raise ") != std::string::npos);
  }

  /// The variable that one iteration hands to the next, other than as a reduction; else -1.
  int find_carried(const Stmt& loop, const Effects& effects) const {
    std::map<int, std::set<int>> ways;
    for_each_stmt(loop.body, [&](const Stmt& stmt) {
      for (const Expr& target : stmt.targets)
        ways[target->id].insert(stmt.kind == Kind::Accumulate ? stmt.id : -1);
    });
    for (const auto& [id, ops] : ways) {
      const bool is_reduction = ops.size() == 1 && *ops.begin() >= 0 && !effects.read.contains(id);
      if (!is_reduction && liveness_.live_at(loop).contains(id)) return id;
    }
    return -1;
  }

  /// Empty if there is none.
  std::string obstacle_to(const Stmt& loop) {
    if (loop.loop.direction == 0) return "the sign of its step is not known";
    Block closed{loop};
    closed[0].values.clear();
    if (has_exit(closed) || jumps_in_loop(loop.body, Kind::Break)) return "it may end early";
    Effects effects(module_, loop.body);
    if (effects.has_invoke) return "it calls the library, or uses a list or an attribute that changes";
    if (!loop.loop.is_prange && any_stmt(loop.body, [&](const Stmt& stmt) { return raises(stmt); }))
      return "it may raise";
    if (const int carried = find_carried(loop, effects); carried >= 0)
      return fmt::format("'{}' goes from one iteration to the next", name_of(carried));
    const int first = dependences_.definitions.position(loop.targets[0]);
    if (!can_make_arrays_private(loop.body, dependences_, first))
      return "its arrays differ from one iteration to the next";
    if (loop.loop.is_prange) ignore_commuting_atomics(effects);
    if (uses_atomics_) ignore_scatters(loop, effects, first);
    if (const auto write =
            dependences_.find_conflict_across(effects, effects, first, paired(loop.targets, loop.targets)))
      return fmt::format("one iteration may store an element of '{}' that another uses",
                         name_of(write->handle->id));
    const Expr count = estimate_iterations(loop, dependences_.definitions, first);
    if (is_constant(count) && count->constant.as_real() < kFewestOuterIterations &&
        contains(loop.body, Kind::Parallel))
      return "it is short, and the work inside it runs in parallel";
    return {};
  }

  /// The user's atomic additions to an array that the loop does nothing else with.
  void ignore_commuting_atomics(Effects& effects) const {
    const auto is_addition = [](const ElementAccess& access) {
      return access.is_write && access.stmt->kind == Kind::Atomic && access.stmt->targets.empty() &&
             static_cast<AtomicOp>(access.stmt->id) == AtomicOp::Add;
    };
    const std::vector<ElementAccess> all = effects.accesses;
    std::erase_if(effects.accesses, [&](const ElementAccess& access) {
      return std::ranges::all_of(all, [&](const ElementAccess& other) {
        return is_addition(other) || !dependences_.aliases.may_alias(access.handle, other.handle);
      });
    });
  }

  /// Null unless the statement adds a term to an element, in a type that has atomic operations.
  Expr term_added_by(const Stmt& stmt) const {
    if (stmt.kind != Kind::Store) return nullptr;
    const DType type = module_.buffers[stmt.values[0]->id].element;
    const std::optional<Update> update = update_of(stmt.values[0], stmt.values[1]);
    const bool is_addition = update && update->op == AtomicOp::Add && type == element_of(stmt.values[0]) &&
                             abi::size_of(type) >= 4;
    return is_addition ? update->term : nullptr;
  }

  void ignore_scatters(const Stmt& loop, Effects& effects, int first) {
    const std::vector<ElementAccess> all = effects.accesses;
    std::set<int>& scattered = scattered_[loop.targets[0]->id];
    for (const ElementAccess& write : all) {
      if (!write.is_write || effects.assigned.contains(write.handle->id)) continue;
      const auto only_adds = [&](const ElementAccess& other) {
        return !dependences_.aliases.may_alias(write.handle, other.handle) ||
               (same(write.handle, other.handle) && term_added_by(*other.stmt) &&
                same(other.element, other.stmt->values[0]));
      };
      const auto meets = [&](const ElementAccess& other) {
        return dependences_.may_conflict_across(write, other, first, paired(loop.targets, loop.targets));
      };
      if (std::ranges::all_of(all, only_adds) && std::ranges::any_of(all, meets))
        scattered.insert(write.handle->id);
    }
    std::erase_if(effects.accesses,
                  [&](const ElementAccess& access) { return scattered.contains(access.handle->id); });
  }

  void add_parallel(Builder& code, Stmt loop) {
    for_each_stmt(loop.body, [&](Stmt& stmt) {
      if (stmt.kind == Kind::Store && scattered_[loop.targets[0]->id].contains(handle_of(stmt.values[0])->id))
        stmt = {Kind::Atomic, stmt.span, static_cast<int>(AtomicOp::Add),
                {},           {},        {stmt.values[0], term_added_by(stmt)}};
    });
    const Expr start = code.let("start", loop.values[0]);
    const Expr step = loop.values[2]->uniform ? loop.values[2] : code.let("step", loop.values[2]);
    const Expr stop = code.let("stop", loop.values[1]);
    const bool goes_up = loop.loop.direction > 0;
    const Expr distance =
        binary(Op::Max, binary(Op::Subtract, goes_up ? stop : start, goes_up ? start : stop), integer(0));
    const Expr index = module_.add_variable(name_of(loop.targets[0]->id), DType::Int64);
    const int label = module_.add_label();
    leave_for_continues(loop.body, label);
    Block body = code.capture([&] {
      code.assign(loop.targets[0], plus(start, times(index, step)));
      code.scope(label, std::move(loop.body));
    });
    const Expr count =
        code.let("count", over_rounding_up(distance, goes_up ? step : unary(Op::Negate, step)));
    code.append({Kind::Parallel,
                 loop.span,
                 0,
                 {.is_prange = loop.loop.is_prange},
                 {index},
                 {integer(0), count},
                 std::move(body)});
  }

  static void leave_for_continues(Block& block, int label) {
    for (Stmt& stmt : block) {
      if (stmt.kind == Kind::Continue) stmt = {Kind::Leave, stmt.span, label};
      if (is_any_loop(stmt)) continue;
      leave_for_continues(stmt.body, label);
      leave_for_continues(stmt.orelse, label);
    }
  }

  Module& module_;
  bool uses_atomics_;
  /// By a loop's counter, the handles of the arrays whose additions must be atomic.
  std::map<int, std::set<int>> scattered_;
  ProgramDependences dependences_;
  Liveness liveness_;
};

}  // namespace

bool parallelise_loops(Module& module) { return Paralleliser(module, false).run(); }

bool parallelise_scatters(Module& module) { return Paralleliser(module, true).run(); }

}  // namespace pyker::ir
