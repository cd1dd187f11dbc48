#include "ir/passes/program/kernels/cpu_loops.h"

#include "ir/analysis/program/cost.h"
#include "ir/analysis/program/effects.h"
#include "ir/analysis/uniformity/simd_profitability.h"
#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/heap.h"
#include "ir/passes/program/kernels/outline.h"
#include "ir/passes/program/kernels/strip_mine.h"
#include "ir/passes/schedule/index_arithmetic.h"
#include "ir/reductions.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

constexpr int kLanes = 16;
/// With less work, the rows that SIMD lanes walk down are in the cache anyway.
constexpr double kLeastWorkForStrips = 4e6;
constexpr std::int64_t kJammed = 4;
constexpr int kMostJammedCost = 16;
constexpr int kMostSelectedCost = 16;

class LoopOrderer {
 public:
  LoopOrderer(Module& module, Definitions& definitions)
      : module_(module), code_(module), definitions_(definitions) {}

  CpuLoops run(Stmt nest, const Expr& work) {
    code_.span = nest.span;
    const Effects effects(module_, nest.body);
    // In lanes, a failed check would keep the iterations just before it from storing.
    may_use_lanes_ = nest.loop.is_prange || !effects.has_check || !effects.has_visible_write;
    const bool has_strips = add_in_best_order(std::move(nest), work);
    return {code_.finish(), has_strips, goes_across_};
  }

 private:
  /// Gives whether it has a form that goes through strips of its last axis.
  bool add_in_best_order(Stmt nest, const Expr& work) {
    const bool may_lead = may_use_lanes_ && any_stmt(nest.body, is_any_loop);
    const bool leads =
        may_lead && !any_stmt(nest.body, [&](const Stmt& inner) { return walks_along_rows(inner); });
    const Orientation orientation = orientation_of(nest.body, nest.targets.back(), definitions_);
    const Expr count = minus(nest.values.back(), nest.values.end()[-2]);
    Block strips;
    if (leads && orientation == Orientation::Columns && integer_value(count).value_or(kLanes) >= kLanes) {
      Stmt copy = copy_of(nest);
      if (strip_mine(module_, copy, definitions_))
        strips = code_.capture([&] { add_nest(std::move(copy), false); });
    }
    const bool has_strips = !strips.empty();
    const Expr is_large =
        binary(Op::And, binary(Op::GreaterEqual, work, real(kLeastWorkForStrips, DType::Float64)),
               binary(Op::GreaterEqual, count, integer(std::int64_t{4} * kLanes)));
    const bool goes_across = leads && should_go_across(nest.body, orientation);
    goes_across_ = goes_across_ || goes_across;
    Block across;
    if (may_lead && !goes_across && orientation == Orientation::None && lanes_share_loads(nest))
      across = code_.capture([&] { add_nest(copy_of(nest), true); });
    Block plain = code_.capture([&] {
      Block usual = code_.capture([&] {
        const bool jams = !goes_across && orientation == Orientation::Rows && reduces_rows(nest);
        jams ? add_jammed(std::move(nest)) : add_nest(std::move(nest), goes_across);
      });
      const Expr fills_lanes =
          across.empty() ? boolean(false) : binary(Op::GreaterEqual, count, integer(kLanes));
      code_.branch(fills_lanes, std::move(across), std::move(usual));
    });
    code_.branch(has_strips ? is_large : boolean(false), std::move(strips), std::move(plain));
    return has_strips;
  }

  /// Whether each iteration reduces the same elements, as in a sum over all pairs. One pass then serves all
  /// lanes. A float32 sum would lose too much from left to right.
  bool lanes_share_loads(const Stmt& nest) const {
    const int first = definitions_.position(nest.targets[0]);
    const auto is_obstacle = [&](const Stmt& stmt) {
      if (stmt.kind == Kind::Accumulate) return element_of(stmt.targets[0]) == DType::Float32;
      if (!is_any_loop(stmt)) return stmt.kind == Kind::Allocate;
      return stmt.kind == Kind::While || any_stmt(stmt.body, is_write) ||
             std::ranges::any_of(stmt.values,
                                 [&](const Expr& bound) { return definitions_.varies_from(bound, first); });
    };
    return integer_value(nest.values.back()).value_or(kLanes) >= kLanes && !any_stmt(nest.body, is_obstacle);
  }

  /// Whether it is a nest whose last index only steps to neighbours in memory, so that its lanes need no
  /// gather.
  bool walks_along_rows(const Stmt& nest) const {
    if (nest.kind != Kind::Parallel || integer_value(nest.values.back()).value_or(kLanes) < kLanes)
      return false;
    if (any_stmt(nest.body, is_any_loop))
      return orientation_of(nest.body, nest.targets.back(), definitions_) == Orientation::Columns;
    bool steps = false;
    bool jumps = false;
    for_each_node(nest.body, [&](const Expr& node) {
      for (int axis = 0; node->kind == Node::Kind::Load && axis < rank_of(node); ++axis) {
        if (!definitions_.depends_on(index_of(node, axis), nest.targets.back())) continue;
        (order_of(node, axis) == 1 ? steps : jumps) = true;
      }
    });
    return steps && !jumps && !contains(nest.body, Kind::Check);
  }

  /// Whether all its inner loops are cheap reductions, of the same length in each iteration.
  bool reduces_rows(const Stmt& nest) const {
    const int first = definitions_.position(nest.targets[0]);
    const auto is_obstacle = [&](const Stmt& stmt) {
      if (stmt.kind != Kind::Parallel) return stmt.kind == Kind::Allocate || !stmt.body.empty();
      const auto varies = [&](const Expr& bound) { return definitions_.varies_from(bound, first); };
      const auto is_plain = [](const Stmt& inner) {
        return inner.kind == Kind::Assign || inner.kind == Kind::Accumulate;
      };
      return stmt.targets.size() > 1 || std::ranges::any_of(stmt.values, varies) ||
             integer_value(stmt.values[1]).has_value() || !std::ranges::all_of(stmt.body, is_plain);
    };
    return cost_of(nest.body) <= kMostJammedCost && !contains(nest.body, Kind::Check) &&
           !contains(nest.body, Kind::If) && std::ranges::none_of(nest.body, is_obstacle);
  }

  /// Unroll and jam: a few rows go through their loops together, so the processor fetches them all at once.
  void add_jammed(Stmt nest) {
    const Expr begin = nest.values.end()[-2];
    const Expr groups = over(binary(Op::Max, minus(nest.values.back(), begin), integer(0)), integer(kJammed));
    Stmt jammed = copy_of(nest);
    const Expr group = jammed.targets.back();
    const Block row = std::exchange(jammed.body, {});
    std::vector<Block> rows;
    for (std::int64_t step = 0; step < kJammed; ++step) {
      Substitution names{{group->id, plus(plus(begin, times(group, integer(kJammed))), integer(step))}};
      for (const auto& [total, op] : outer_totals(row)) names[total->id] = total;
      rows.push_back(copy_with_new_names(module_, row, std::move(names)));
    }
    for (std::size_t place = 0; place < row.size(); ++place) {
      jammed.body.push_back(std::move(rows[0][place]));
      for (Block& other : std::span(rows).subspan(1)) {
        Stmt& stmt = other[place];
        if (stmt.kind != Kind::Parallel) {
          jammed.body.push_back(std::move(stmt));
          continue;
        }
        Stmt& loop = jammed.body.back();
        rewrite_values(stmt.body, [&](const Expr& value) {
          return substitute(value, {{stmt.targets[0]->id, loop.targets[0]}});
        });
        std::ranges::move(stmt.body, std::back_inserter(loop.body));
      }
    }
    definitions_.add(jammed.body);
    jammed.values.end()[-2] = integer(0);
    jammed.values.back() = groups;
    add_nest(std::move(jammed), false);
    nest.values.end()[-2] = plus(begin, times(groups, integer(kJammed)));
    add_nest(std::move(nest), false);
  }

  Stmt copy_of(const Stmt& nest) {
    Substitution kept;
    for (const auto& [total, op] : outer_totals(nest.body)) kept[total->id] = total;
    Block copy = copy_with_new_names(module_, {nest}, std::move(kept));
    definitions_.add(copy);
    return std::move(copy[0]);
  }

  /// Whether the lanes should be neighbouring iterations of the nest, rather than of the loops inside it.
  bool should_go_across(const Block& body, Orientation orientation) const {
    if (contains(body, Kind::Allocate)) return false;
    const bool inner_loops_vectorise = !any_stmt(body, [](const Stmt& stmt) {
      return is_loop(stmt) || (stmt.kind == Kind::Parallel && contains(stmt.body, Kind::Check));
    });
    return orientation == Orientation::Columns || !inner_loops_vectorise;
  }

  void add(Block block) {
    for (Stmt& stmt : block) {
      code_.span = stmt.span;
      if (stmt.kind == Kind::Parallel) {
        const bool has_loops = any_stmt(stmt.body, is_any_loop);
        const Expr work =
            has_loops ? estimate_work({&stmt, 1}, definitions_, definitions_.position(stmt.targets[0]))
                      : nullptr;
        has_loops ? void(add_in_best_order(std::move(stmt), work)) : add_nest(std::move(stmt), false);
        goes_across_ = false;
        continue;
      }
      for (Block* inner : {&stmt.body, &stmt.orelse}) *inner = code_.capture([&] { add(std::move(*inner)); });
      code_.append(std::move(stmt));
    }
  }

  void add_nest(Stmt nest, bool goes_across) {
    if (nest.targets.empty()) return add(std::move(nest.body));
    const Expr index = nest.targets.front();
    const Expr begin = nest.values[0];
    const Expr end = nest.values[1];
    if (nest.targets.size() > 1) {
      nest.targets.erase(nest.targets.begin());
      nest.values.erase(nest.values.begin(), nest.values.begin() + 2);
      code_.for_loop(index, begin, end, integer(1),
                     code_.capture([&] { add_nest(std::move(nest), goes_across); }));
      return;
    }
    if (!any_stmt(nest.body, is_any_loop)) return add_innermost(index, begin, end, std::move(nest.body));
    goes_across ? serialise_nests(module_, nest.body)
                : void(nest.body = code_.capture([&] { add(std::move(nest.body)); }));
    code_.for_loop(index, begin, end, integer(1), std::move(nest.body)).loop.lanes =
        goes_across ? lanes_for(end) : 1;
  }

  static int lanes_for(const Expr& end) { return integer_value(end).value_or(kLanes) <= 4 ? 4 : kLanes; }

  /// The number that `node` wraps into an axis, if that is the index plus something fixed.
  Expr wrapped_by(const Expr& node, const Expr& index) {
    const bool wraps = is_operation(node, Op::Modulo) ||
                       (node->kind == Node::Kind::Call && node->builtin->spelling == "wrap_index");
    if (!wraps || element_of(node) != DType::Int64) return nullptr;
    const int first = definitions_.position(index);
    const Expr rest =
        definitions_.expression_of(definitions_.affine(node->operands[0]) - definitions_.affine(index));
    if (definitions_.varies_from(rest, first) || definitions_.varies_from(node->operands[1], first))
      return nullptr;
    // A small modulus would leave runs of a few elements.
    if (node->kind == Node::Kind::Operation && integer_value(node->operands[1]).value_or(kLanes) < kLanes)
      return nullptr;
    return definitions_.before(rest, first);
  }

  /// If-conversion: LLVM vectorises few reductions that stand in a branch.
  void select_terms(Block& body) {
    rewrite_stmts(module_, body, [](Builder& code, Stmt&& stmt) {
      const auto accumulates = [](const Stmt& inner) { return inner.kind == Kind::Accumulate; };
      if (stmt.kind != Kind::If || !stmt.orelse.empty() || !std::ranges::all_of(stmt.body, accumulates) ||
          cost_of(stmt.body) > kMostSelectedCost)
        return code.append(std::move(stmt));
      const Expr condition = code.let("condition", stmt.values[0]);
      for (Stmt& each : stmt.body) {
        const Expr nothing = identity_of(static_cast<AtomicOp>(each.id), element_of(each.targets[0]));
        each.values[0] = select(condition, each.values[0], nothing);
      }
      code.append(std::move(stmt.body));
    });
  }

  /// Index-set splitting: between two places where an index wraps round its axis, it only steps.
  void add_innermost(const Expr& index, const Expr& begin, const Expr& end, Block body) {
    select_terms(body);
    const int lanes = may_use_lanes_ && any_node(body, is_inexact) ? lanes_for(end) : 1;
    const Expr from = module_.add_variable("from", DType::Int64);
    Expr to = end;
    ExprMap<Expr> stepping;
    Block preparation = code_.capture([&] {
      rewrite_nodes(body, [&](const Expr& node) {
        const Expr rest = wrapped_by(node, index);
        if (!rest) return node;
        Expr& known = stepping[node];
        if (known) return known;
        const Expr length = definitions_.before(node->operands[1], definitions_.position(index));
        const Expr unwrapped = code_.let("unwrapped", binary(Op::Add, from, rest));
        const bool is_modulo = node->kind == Node::Kind::Operation;
        const Expr first = code_.let("wrapped", is_modulo ? binary(Op::Modulo, unwrapped, length)
                                                          : with_operands(node, {unwrapped, length}));
        const Expr steps = is_modulo ? binary(Op::Subtract, length, first)
                                     : select(binary(Op::Less, unwrapped, integer(0)),
                                              unary(Op::Negate, unwrapped), minus(end, from));
        to =
            code_.let("to", plus(from, binary(Op::Min, minus(to, from), binary(Op::Max, steps, integer(1)))));
        return known = plus(index, code_.let("shift", binary(Op::Subtract, first, from)));
      });
    });
    if (stepping.empty()) {
      code_.for_loop(index, begin, end, integer(1), std::move(body)).loop.lanes = lanes;
      return;
    }
    code_.assign(from, begin);
    code_.while_loop(binary(Op::Less, from, end), code_.capture([&] {
      code_.append(std::move(preparation));
      code_.for_loop(index, code_.let("first", from), to, integer(1), std::move(body)).loop.lanes = lanes;
      code_.assign(from, to);
    }));
  }

  Module& module_;
  Builder code_;
  Definitions& definitions_;
  bool may_use_lanes_ = true;
  bool goes_across_ = false;
};

}  // namespace

CpuLoops order_loops_for_cpu(Module& module, Stmt nest, const Expr& work, Definitions& definitions) {
  return LoopOrderer(module, definitions).run(std::move(nest), work);
}

}  // namespace pyker::ir
