#include "ir/passes/program/kernels/gpu_forms.h"

#include "ir/analysis/program/cost.h"
#include "ir/analysis/program/liveness.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/passes/program/kernels/outline.h"
#include "ir/passes/program/kernels/rotate_buffers.h"
#include "ir/passes/program/kernels/split_reductions.h"
#include "ir/passes/program/passes.h"
#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/reductions.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// One work-group does so much in about the time of a launch.
constexpr double kWorkOfOneGroup = 60'000;
/// About as many as a large GPU runs at once.
constexpr double kManyItems = 131'072;

Expr number(double value) { return real(value, DType::Float64); }
Expr is_below(const Expr& value, double limit) { return binary(Op::Less, value, number(limit)); }
Expr is_at_least(const Expr& value, double limit) { return binary(Op::GreaterEqual, value, number(limit)); }

template <typename Visit>
void for_each_outermost_nest(const Block& block, Visit&& visit) {
  for (const Stmt& stmt : block) {
    if (stmt.kind == Kind::Parallel) {
      visit(stmt);
      continue;
    }
    for_each_outermost_nest(stmt.body, visit);
    for_each_outermost_nest(stmt.orelse, visit);
  }
}

class FormAdder {
 public:
  FormAdder(Module& module, const DeviceTraits& device)
      : module_(module),
        code_(module),
        dependences_(module),
        definitions_(dependences_.definitions),
        liveness_(module),
        device_(device) {}

  void run() {
    add(std::move(module_.body));
    module_.body = code_.finish();
  }

 private:
  /// The position of the first variable that the statement defines, and that was not there before it.
  int first_of(const Stmt& stmt) const {
    if (!stmt.targets.empty()) return definitions_.position(stmt.targets[0]);
    int first = definitions_.next_position();
    for_each_stmt(stmt.body, [&](const Stmt& inner) {
      for (const Expr& target : inner.targets) {
        if (definitions_.position(target) > latest_) first = std::min(first, definitions_.position(target));
      }
    });
    return first;
  }

  /// Only the variables from the position `first` on get new names.
  Block copy_of(Block block, int first) {
    Substitution kept;
    for_each_stmt(block, [&](const Stmt& inner) {
      for (const Expr& target : inner.targets) {
        if (definitions_.position(target) < first) kept[target->id] = target;
      }
    });
    return copy_with_new_names(module_, std::move(block), std::move(kept));
  }

  void add(Block block) {
    for (Stmt& stmt : block) {
      code_.span = stmt.span;
      if (stmt.kind == Kind::Parallel) {
        add_nest(std::move(stmt));
      } else if (is_loop(stmt)) {
        const IdSet& live = liveness_.live_at(stmt);
        add_loop(std::move(stmt), live);
      } else {
        add_plainly(std::move(stmt));
      }
    }
  }

  void add_plainly(Stmt stmt) {
    for (const Expr& target : stmt.targets) latest_ = std::max(latest_, definitions_.position(target));
    for (Block* inner : {&stmt.body, &stmt.orelse}) *inner = code_.capture([&] { add(std::move(*inner)); });
    code_.append(std::move(stmt));
  }

  void add_loop(Stmt loop, const IdSet& live) {
    const int first = first_of(loop);
    const Effects effects(module_, loop);
    const bool has_nests = contains(loop.body, Kind::Parallel);
    const bool may_be_kernel = !effects.has_invoke && !effects.has_exit && !device_.has_watchdog &&
                               (has_nests || contains(loop.body, Kind::Allocate));
    Block whole = may_be_kernel ? rotate_buffers(module_, loop, first, live, dependences_) : Block();
    if (whole.empty()) return add_plainly(std::move(loop));
    whole = copy_of(std::move(whole), first);
    remark(module_, loop.span, "Where its steps are small, it is all one kernel.");
    const Expr is_small = is_below(work_of_one_step(loop, definitions_, first),
                                   can_share_between_groups(loop, device_)
                                       ? kWorkOfOneGroup * static_cast<double>(device_.resident_groups) / 2
                                       : kWorkOfOneGroup);
    Block by_steps = code_.capture([&] { add_plainly(std::move(loop)); });
    code_.branch(is_small, std::move(whole), std::move(by_steps));
  }

  void add_nest(Stmt nest) {
    const int first = definitions_.position(nest.targets[0]);
    latest_ = std::max(latest_, first);
    for_each_stmt(nest.body, [&](const Stmt& stmt) {
      for (const Expr& target : stmt.targets) latest_ = std::max(latest_, definitions_.position(target));
    });
    if (device_.group_size == 1 || !contains(nest.body, Kind::Parallel) || !outer_totals(nest.body).empty())
      return code_.append(std::move(nest));
    const Expr outer = estimate_iterations(nest, definitions_, first);
    Expr inner = number(0);
    for_each_outermost_nest(nest.body, [&](const Stmt& each) {
      inner = binary(Op::Max, inner, estimate_iterations(each, definitions_, first));
    });
    const Orientation orientation = orientation_of(nest.body, nest.targets.back(), definitions_);
    const bool is_along_columns = orientation == Orientation::Columns;

    Stmt by_groups = std::move(copy_of({nest}, first)[0]);
    by_groups.id = Stmt::kByGroups;
    // Neighbouring work-items should read neighbouring elements, and there must be enough of them.
    const Expr suits_groups =
        binary(Op::Or,
               binary(Op::And, is_at_least(inner, orientation == Orientation::Rows ? 64 : 256),
                      is_below(outer, is_along_columns                   ? 2048
                                      : orientation == Orientation::Rows ? 1e18
                                                                         : kManyItems / 2)),
               binary(Op::And, is_at_least(inner, 8), is_below(outer, 1024)));
    const Stmt* reduction = lone_reduction(nest, definitions_);
    const Expr is_worth_parts =
        binary(Op::And, is_at_least(binary(Op::Multiply, outer, inner), 2 * kManyItems),
               is_along_columns ? binary(Op::And, is_below(outer, kManyItems / 2), is_at_least(inner, 256))
                                : binary(Op::And, is_below(outer, 512), is_at_least(inner, 16384)));
    Block in_parts;
    if (reduction != nullptr) {
      const Expr wanted = binary(Op::Divide, number(is_along_columns ? 2 * kManyItems : kManyItems / 64),
                                 binary(Op::Max, outer, number(1)));
      in_parts = split_reduction(module_, nest, definitions_, wanted, is_along_columns ? 8 : 1,
                                 is_along_columns ? 0 : Stmt::kByGroups);
    }
    Block whole =
        code_.capture([&] { code_.branch(suits_groups, {std::move(by_groups)}, {std::move(nest)}); });
    const Expr has_parts = in_parts.empty() ? boolean(false) : is_worth_parts;
    code_.branch(has_parts, std::move(in_parts), std::move(whole));
  }

  Module& module_;
  Builder code_;
  ProgramDependences dependences_;
  Definitions& definitions_;
  Liveness liveness_;
  DeviceTraits device_;
  /// The position of the last variable so far.
  int latest_ = -1;
};

}  // namespace

void add_device_forms(Module& module, const DeviceTraits& device) { FormAdder(module, device).run(); }

bool can_share_between_groups(const Stmt& loop, const DeviceTraits& device) {
  return device.resident_groups > 1 && contains(loop.body, Kind::Parallel) &&
         !contains(loop.body, Kind::Check);
}

Expr work_of_one_step(const Stmt& loop, Definitions& definitions, int first) {
  Expr work = number(0);
  Expr steps = number(0);
  const std::function<void(const Block&, const Expr&)> add = [&](const Block& block, const Expr& times) {
    for (const Stmt& stmt : block) {
      if (stmt.kind == Kind::Parallel) {
        work =
            binary(Op::Add, work, binary(Op::Multiply, times, estimate_work({&stmt, 1}, definitions, first)));
        steps = binary(Op::Add, steps, times);
        continue;
      }
      add(stmt.body,
          is_loop(stmt) ? binary(Op::Multiply, times, estimate_iterations(stmt, definitions, first)) : times);
      add(stmt.orelse, times);
    }
  };
  add(loop.body, number(1));
  return binary(Op::Divide, work, binary(Op::Max, steps, number(1)));
}

}  // namespace pyker::ir
