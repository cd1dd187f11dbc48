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
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

constexpr int kLanes = 16;
/// With less work, the rows that SIMD lanes walk down are in the cache anyway.
constexpr double kLeastWorkForStrips = 4e6;

class LoopOrderer {
 public:
  LoopOrderer(Module& module, Definitions& definitions) : module_(module), code_(module), definitions_(definitions) {}

  CpuLoops run(Stmt nest, const Expr& work) {
    code_.span = nest.span;
    const Effects effects(module_, nest.body);
    // In lanes, a failed check would keep the iterations just before it from storing.
    may_use_lanes_ = nest.loop.is_prange || !effects.has_check || !effects.has_visible_write;
    const Expr index = nest.targets.back();
    const Orientation orientation = orientation_of(nest.body, index, definitions_);
    const bool has_few_columns = integer_value(nest.values.back()).value_or(kLanes) < kLanes;
    Block strips;
    if (orientation == Orientation::Columns && may_use_lanes_ && !has_few_columns) {
      Stmt copy = copy_of(nest);
      if (strip_mine(module_, copy, definitions_)) strips = code_.capture([&] { add_nest(std::move(copy), false); });
    }
    const bool has_strips = !strips.empty();
    const Expr count = minus(nest.values.back(), nest.values.end()[-2]);
    const Expr is_large = binary(Op::And, binary(Op::GreaterEqual, work, real(kLeastWorkForStrips, DType::Float64)),
                                 binary(Op::GreaterEqual, count, integer(4 * kLanes)));
    const bool goes_across = any_stmt(nest.body, is_any_loop) && should_go_across(nest.body, orientation);
    Block plain = code_.capture([&] { add_nest(std::move(nest), goes_across); });
    code_.branch(has_strips ? is_large : boolean(false), std::move(strips), std::move(plain));
    return {code_.finish(), has_strips};
  }

 private:
  Stmt copy_of(const Stmt& nest) {
    Substitution kept;
    for (const auto& [total, op] : outer_totals(nest.body)) kept[total->id] = total;
    Block copy = copy_with_new_names(module_, {nest}, std::move(kept));
    definitions_.add(copy);
    return std::move(copy[0]);
  }

  /// Whether the lanes should be neighbouring iterations of the nest, rather than of the loops inside it.
  bool should_go_across(const Block& body, Orientation orientation) const {
    if (!may_use_lanes_ || contains(body, Kind::Allocate)) return false;
    const bool inner_loops_vectorise = !any_stmt(body, [](const Stmt& stmt) {
      return is_loop(stmt) || (stmt.kind == Kind::Parallel && contains(stmt.body, Kind::Check));
    });
    return orientation == Orientation::Columns || !inner_loops_vectorise;
  }

  void add(Block block) {
    for (Stmt& stmt : block) {
      code_.span = stmt.span;
      if (stmt.kind == Kind::Parallel) {
        add_nest(std::move(stmt), false);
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
      code_.for_loop(index, begin, end, integer(1), code_.capture([&] { add_nest(std::move(nest), goes_across); }));
      return;
    }
    if (!any_stmt(nest.body, is_any_loop)) return add_innermost(index, begin, end, std::move(nest.body));
    goes_across ? serialise_nests(module_, nest.body) : void(nest.body = code_.capture([&] { add(std::move(nest.body)); }));
    code_.for_loop(index, begin, end, integer(1), std::move(nest.body)).loop.lanes = goes_across ? lanes_for(end) : 1;
  }

  static int lanes_for(const Expr& end) { return integer_value(end).value_or(kLanes) <= 4 ? 4 : kLanes; }

  /// The number that `node` wraps into an axis, if that is the index plus something fixed.
  Expr wrapped_by(const Expr& node, const Expr& index) {
    const bool wraps = is_operation(node, Op::Modulo) || (node->kind == Node::Kind::Call && node->builtin->spelling == "wrap_index");
    if (!wraps || element_of(node) != DType::Int64) return nullptr;
    const int first = definitions_.position(index);
    const Expr rest = definitions_.expression_of(definitions_.affine(node->operands[0]) - definitions_.affine(index));
    if (definitions_.varies_from(rest, first) || definitions_.varies_from(node->operands[1], first)) return nullptr;
    // A small modulus would leave runs of a few elements.
    if (node->kind == Node::Kind::Operation && integer_value(node->operands[1]).value_or(kLanes) < kLanes) return nullptr;
    return definitions_.before(rest, first);
  }

  /// Index-set splitting: between two places where an index wraps round its axis, it only steps.
  void add_innermost(const Expr& index, const Expr& begin, const Expr& end, Block body) {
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
        const Expr first = code_.let("wrapped", is_modulo ? binary(Op::Modulo, unwrapped, length) : with_operands(node, {unwrapped, length}));
        const Expr steps = is_modulo ? binary(Op::Subtract, length, first)
                                     : select(binary(Op::Less, unwrapped, integer(0)), unary(Op::Negate, unwrapped), minus(end, from));
        to = code_.let("to", plus(from, binary(Op::Min, minus(to, from), binary(Op::Max, steps, integer(1)))));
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
};

}  // namespace

CpuLoops order_loops_for_cpu(Module& module, Stmt nest, const Expr& work, Definitions& definitions) {
  return LoopOrderer(module, definitions).run(std::move(nest), work);
}

}  // namespace pyker::ir
