#include "ir/passes/simd/vectorise.h"

#include <algorithm>
#include <map>

#include "ir/analysis/uniformity/simd_profitability.h"
#include "ir/analysis/usage.h"
#include "ir/passes/lower/passes.h"
#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/passes/simd/vector_values.h"
#include "ir/reductions.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;
using Shape = ShapeAnalysis::Shape;

std::vector<Reduction> reductions_in(const Module& module, const Stmt& loop) {
  const std::map<int, int> assigned = count_assignments(loop.body);
  std::vector<Reduction> found = module.reductions;
  std::erase_if(found, [&](const Reduction& each) {
    return std::ranges::none_of(each.running,
                                [&](const Expr& total) { return assigned.contains(total->id); });
  });
  return found;
}

std::vector<Expr> totals_of(const std::vector<Reduction>& reductions) {
  std::vector<Expr> totals;
  for (const Reduction& each : reductions)
    totals.insert(totals.end(), each.running.begin(), each.running.end());
  return totals;
}

/// Whether running it with no lane costs less than testing for one.
bool is_cheap(const Block& block) {
  constexpr int kMostNodes = 24;
  int nodes = 0;
  return std::ranges::all_of(block, [&](const Stmt& stmt) {
    return stmt.kind == Kind::Assign && (nodes += stmt.values[0]->size) <= kMostNodes &&
           !may_fault(stmt.values[0]) && !contains(stmt.values[0], Node::Kind::Call);
  });
}

/// A statement runs only while some lane does.
class Vectoriser {
 public:
  Vectoriser(Module& module, const Stmt& loop, bool masks_end)
      : module_(module),
        loop_(loop),
        lanes_(loop.loop.lanes),
        masks_end_(masks_end),
        reductions_(reductions_in(module, loop)),
        code_(module, loop.span),
        analysis_(module, loop, totals_of(reductions_)),
        active_(module.add_variable("active", {DType::Bool, lanes_})),
        values_(code_, analysis_, active_) {}

  Block run() {
    for (const Reduction& reduction : reductions_) {
      const std::vector<Expr> identities = identity_of(reduction);
      for (std::size_t index = 0; index < identities.size(); ++index)
        code_.assign(values_.vector(reduction.running[index]), splat(identities[index], lanes_));
    }
    const Expr& counter = loop_.targets[0];
    const Expr& start = loop_.values[0];
    const Expr step = integer(lanes_, element_of(counter));
    const Expr& end = loop_.values[1];
    const Expr whole = masks_end_ ? end : minus(end, modulo(minus(end, start), step));
    const Expr stop = same(whole, end) ? end : code_.let("whole", whole);
    Block body = code_.capture([&] {
      const Expr left = cast(DType::Int32, binary(Op::Min, minus(stop, counter), step));
      code_.assign(active_, masks_end_ ? binary(Op::Less, ramp({DType::Int32, lanes_}), splat(left, lanes_))
                                       : splat(boolean(true), lanes_));
      add(loop_.body);
    });
    code_.span = loop_.span;
    code_.for_loop(counter, start, stop, step, std::move(body)).loop = {1, true};
    for (const Reduction& reduction : reductions_) add_up_lanes(reduction);
    if (stop != end) add_rest(stop);
    return code_.finish();
  }

 private:
  Expr no_lanes() const { return splat(boolean(false), lanes_); }
  Expr running_and(const Expr& test) const { return binary(Op::And, active_, test); }
  void add_to(const Expr& mask, const Expr& more) { code_.assign(mask, binary(Op::Or, mask, more)); }

  void add_rest(const Expr& start) {
    Substitution kept;
    for (const Expr& total : totals_of(reductions_)) kept[total->id] = total;
    Block rest = copy_with_new_names(module_, {loop_}, std::move(kept));
    rest[0].values[0] = start;
    code_.append(std::move(rest));
  }

  void add_up_lanes(const Reduction& reduction) {
    const Expr lane = module_.add_variable("lane", DType::Int32);
    const auto number = [](int value) { return integer(value, DType::Int32); };
    Block body = code_.capture([&] {
      std::vector<Expr> values = transformed(reduction.running, [&](const Expr& total) {
        return code_.let("value", extract_lane(values_.vector(total), lane));
      });
      values = combined(reduction, reduction.running, values);
      for (Expr& value : values) value = code_.let("next", lower_arithmetic(value));
      for (std::size_t index = 0; index < values.size(); ++index)
        code_.assign(reduction.running[index], values[index]);
    });
    code_.for_loop(lane, number(0), number(lanes_), number(1), std::move(body)).loop = {1, true};
  }

  void add(const Block& block) {
    for (auto next = block.begin(); next != block.end();) {
      const bool is_first = next == block.begin();
      Block part = code_.capture([&] {
        do {
          add(*next);
        } while (!analysis_.loses_lanes(*next++) && next != block.end());
      });
      code_.branch(is_first ? boolean(true) : any_lane(active_), std::move(part));
    }
  }

  void add(const Stmt& stmt) {
    code_.span = stmt.span;
    if (stmt.kind == Kind::Assign) return add_assignment(stmt);
    if (stmt.kind == Kind::Store) return values_.store(stmt.values[0], stmt.values[1]);
    if (const Stmt* target = analysis_.masked_target(stmt)) {
      if (const Expr parked = (stmt.kind == Kind::Continue ? skipping_ : leaving_)[target])
        add_to(parked, active_);
      return code_.assign(active_, no_lanes());
    }
    if (analysis_.diverges(stmt)) return stmt.kind == Kind::If ? add_branch(stmt) : add_region(stmt);
    Stmt copy{stmt.kind, stmt.span, stmt.id, stmt.loop, stmt.targets, stmt.values};
    for (Expr& value : copy.values) {
      if (stmt.kind == Kind::Report) value = extract_lane(values_.vector(value), first_lane(active_));
    }
    copy.body = code_.capture([&] { add(stmt.body); });
    copy.orelse = code_.capture([&] { add(stmt.orelse); });
    code_.append(std::move(copy));
  }

  /// The value in the form that the variable has.
  Expr value_for(const Expr& variable, const Expr& value) {
    return analysis_.shape_of(variable) == Shape::Varying ? values_.vector(value) : value;
  }

  void add_assignment(const Stmt& stmt) {
    const Expr target = value_for(stmt.targets[0], stmt.targets[0]);
    const Expr value = value_for(stmt.targets[0], stmt.values[0]);
    code_.assign(target, analysis_.keeps_inactive_lanes(stmt) ? select(active_, value, target) : value);
  }

  void add_branch(const Stmt& stmt) {
    const Expr test = code_.let("test", values_.vector(stmt.values[0]));
    if (stmt.orelse.empty() && always_jumps(stmt.body) && !analysis_.loses_lanes(stmt)) {
      // An error, after which no lane goes on.
      return code_.branch(any_lane(running_and(test)), code_.capture([&] {
        code_.assign(active_, running_and(test));
        add(stmt.body);
      }));
    }
    const Expr entry = code_.let("entry", active_);
    const auto add_side = [&](const Block& side, const Expr& condition) {
      code_.assign(active_, binary(Op::And, entry, condition));
      code_.branch(is_cheap(side) ? boolean(true) : any_lane(active_), code_.capture([&] { add(side); }));
    };
    add_side(stmt.body, test);
    if (!analysis_.loses_lanes(stmt)) {
      if (!stmt.orelse.empty()) add_side(stmt.orelse, unary(Op::Not, test));
      return code_.assign(active_, entry);
    }
    const Expr through = code_.let("through", active_);
    add_side(stmt.orelse, unary(Op::Not, test));
    add_to(active_, through);
  }

  /// A loop or a Scope. Unless some lanes jump beyond it, those that entered are the ones that come out.
  void add_region(const Stmt& stmt) {
    const bool counts_leavers = analysis_.loses_lanes(stmt);
    const Expr others =
        counts_leavers ? leaving_[&stmt] = code_.let("left", no_lanes()) : code_.let("entry", active_);
    stmt.kind == Kind::Scope ? add(stmt.body) : add_loop(stmt);
    counts_leavers ? add_to(active_, others) : code_.assign(active_, others);
  }

  void add_loop(const Stmt& loop) {
    const bool counts = loop.kind == Kind::For;
    const Expr counter = counts ? loop.targets[0] : nullptr;
    if (counts) code_.assign(value_for(counter, counter), value_for(counter, loop.values[0]));
    const Expr test = counts
                          ? binary(loop.loop.direction > 0 ? Op::Less : Op::Greater, counter, loop.values[1])
                          : loop.values[0];
    const auto end_unless = [&](const Expr& condition) {
      code_.jump_if(unary(Op::Not, condition), Kind::Break);
    };
    code_.while_loop(boolean(true), code_.capture([&] {
      if (analysis_.shape_of(test) == Shape::Uniform) {
        end_unless(test);
      } else {
        const Expr goes_on = code_.let("goes_on", values_.vector(test));
        if (const Expr left = leaving_[&loop]) add_to(left, running_and(unary(Op::Not, goes_on)));
        code_.assign(active_, running_and(goes_on));
        end_unless(any_lane(active_));
      }
      const bool skips = jumps_in_loop(loop.body, Kind::Continue);
      if (skips) skipping_[&loop] = code_.let("skipped", no_lanes());
      add(loop.body);
      if (skips) add_to(active_, skipping_[&loop]);
      if (std::ranges::any_of(loop.body, [&](const Stmt& stmt) { return analysis_.loses_lanes(stmt); }))
        end_unless(any_lane(active_));
      if (counts)
        code_.assign(value_for(counter, counter), value_for(counter, plus(counter, loop.values[2])));
    }));
  }

  Module& module_;
  const Stmt& loop_;
  int lanes_;
  bool masks_end_;
  std::vector<Reduction> reductions_;
  Builder code_;
  ShapeAnalysis analysis_;
  Expr active_;
  VectorValues values_;
  /// The lanes that wait for the end of a loop or a Scope, and for the next iteration; null if not needed.
  std::map<const Stmt*, Expr> leaving_;
  std::map<const Stmt*, Expr> skipping_;
};

Block vectorise(Module& module, Block block, bool masks_every_end) {
  Builder code(module);
  for (Stmt& stmt : block) {
    if (stmt.loop.lanes == 1 || !can_vectorise(module, stmt)) {
      stmt.body = vectorise(module, std::move(stmt.body), masks_every_end);
      stmt.orelse = vectorise(module, std::move(stmt.orelse), masks_every_end);
      code.append(std::move(stmt));
      continue;
    }
    code.append(Vectoriser(module, stmt, masks_every_end || any_node(stmt.body, is_inexact)).run());
    for (Buffer& buffer : module.buffers) {
      if (buffer.space == Buffer::Space::Private)
        buffer.length = times(buffer.length, integer(stmt.loop.lanes));
    }
  }
  return code.finish();
}

}  // namespace

void vectorise(Module& module, bool masks_every_end) {
  module.body = vectorise(module, std::move(module.body), masks_every_end);
}

}  // namespace pyker::ir
