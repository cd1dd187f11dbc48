#include <algorithm>

#include "ir/analysis/ranges/demanded_bits.h"
#include "ir/analysis/ranges/range_walker.h"
#include "ir/analysis/usage.h"
#include "ir/builder.h"
#include "ir/overflow.h"
#include "ir/passes/lower/passes.h"
#include "ir/passes/lower/wide_modulo.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

/// Of the other operations, `plain` says something else.
bool is_plain_if_it_fits(const Expr& node) {
  return node->kind == Node::Kind::Cast ||
         is_operation(node, {Op::Add, Op::Subtract, Op::Multiply, Op::Negate});
}

Expr wrapping(const Expr& expr) {
  return rewrite_nodes(expr, [](const Expr& node) { return as_bounded(node, node->operands); });
}

/// Marks as plain the unbounded nodes that ranges and guards show to fit.
class Prover : public RangeWalker {
 public:
  Prover(Module& module, Assumptions& assumptions)
      : RangeWalker(module, assumptions), assumptions_(assumptions) {}

 private:
  Expr rewrite_node(const Expr& node) override {
    if (!node->unbounded || node->plain || !is_plain_if_it_fits(node)) return node;
    // An operand's range holds only once it is checked, and under a mask or a modulus it never is.
    if (std::ranges::any_of(node->operands, is_open_ring_operation)) return node;
    const bool fits = node->kind == Node::Kind::Cast
                          ? ranges.fits(ranges.value(node->operands[0]), element_of(node))
                          : ranges.cannot_wrap(node) || (node->op == Op::Multiply && guards_product(node));
    return fits ? as_plain(node) : node;
  }

  /// A uniform float64 that the integer's magnitude does not pass; null if there is none.
  Expr bound_on(const Expr& integer) {
    const Linear value = ranges.value(integer);
    const Expr lowest = ranges.facts.to_expr(ranges.facts.uniform_floor(value));
    const Expr highest = ranges.facts.to_expr(ranges.facts.uniform_ceiling(value));
    if (!lowest || !highest) return nullptr;
    return binary(Op::Max, unary(Op::Negate, cast(DType::Float64, lowest)), cast(DType::Float64, highest));
  }

  bool guards_product(const Expr& node) {
    // The check of a uniform product becomes a guard anyway.
    if (!assumptions_.available() || node->uniform) return false;
    const Expr first = bound_on(node->operands[0]);
    const Expr second = first ? bound_on(node->operands[1]) : nullptr;
    return second && assumptions_.assume(wrapping(binary(Op::Less, binary(Op::Multiply, first, second),
                                                         real(0x1p62, DType::Float64))));
  }

  Assumptions& assumptions_;
};

class Checker {
 public:
  Checker(Module& module, const Block& body) : code_(module), demands_(demands_on_assignments(body)) {}

  Block rewrite(const Block& block) {
    const std::vector<Expr> before = passed_;
    Block rewritten = code_.capture([&] {
      for (const Stmt& stmt : block) rewrite(stmt);
    });
    passed_ = before;
    return rewritten;
  }

 private:
  void rewrite(const Stmt& stmt) {
    code_.span = stmt.span;
    Stmt copy{stmt.kind, stmt.span, stmt.id, stmt.loop, stmt.targets};
    const auto found = demands_.find(&stmt);
    const Demand& demand = found != demands_.end() ? found->second : whole_;
    if (stmt.kind == Kind::While) passed_.clear();
    Block checks = code_.capture([&] {
      for (const Expr& value : stmt.values) copy.values.push_back(lower(value, demand));
    });
    if (is_loop(stmt)) passed_.clear();
    copy.body = rewrite(stmt.body);
    copy.orelse = rewrite(stmt.orelse);
    code_.span = stmt.span;
    if (stmt.kind == Kind::While) test_inside_loop(code_, copy, std::exchange(checks, {}));
    code_.append(std::move(checks));
    code_.append(std::move(copy));
    std::erase_if(passed_, [&](const Expr& condition) {
      const auto changes = [&](const Expr& target) { return reads(condition, target); };
      return !condition->uniform &&
             (!stmt.body.empty() || !stmt.orelse.empty() || std::ranges::any_of(stmt.targets, changes));
    });
  }

  /// An expression that may be repeated at little cost, and that no store can change.
  Expr cheap(const Expr& expr) {
    constexpr int kLargestRepeated = 8;
    const bool is_cheap = expr->size <= kLargestRepeated && !contains(expr, Node::Kind::Load) &&
                          !contains(expr, Node::Kind::Call);
    return is_cheap || expr->uniform ? expr : code_.let("operand", expr);
  }

  Expr lower(const Expr& node, const Demand& demand) {
    if (node->operands.empty()) return node;
    if (is_lazy(node)) return lower_lazily(node, demand);
    if (needs_residues(node)) {
      const Expr modulus = cheap(lower(node->operands[1], demand_on_operand(node, demand, 1)));
      const Expr dividend = lower_leaves(node->operands[0], demand_on_operand(node, demand, 0));
      return binary(Op::Modulo, congruent_value(code_, dividend, modulus), modulus);
    }
    std::vector<Expr> operands;
    operands.reserve(node->operands.size());
    for (const Expr& operand : node->operands)
      operands.push_back(lower(operand, demand_on_operand(node, demand, operands.size())));
    if (!node->unbounded || node->plain || is_false(demand.whole_if) || is_true(result_fits(node, operands)))
      return without_idle_mask(as_bounded(node, std::move(operands)));
    for (Expr& operand : operands) operand = cheap(operand);
    check(binary(Op::Or, unary(Op::Not, wrapping(demand.whole_if)), result_fits(node, operands)),
          element_of(node));
    const Expr result = as_bounded(node, operands);
    // Guards may use a uniform value on paths that have not passed its check.
    const bool is_plain = is_true(demand.whole_if) && is_plain_if_it_fits(node) && !node->uniform &&
                          result->operands == operands;
    return is_plain ? as_plain(result) : result;
  }

  static Expr without_idle_mask(const Expr& node) {
    if (!is_operation(node, Op::BitAnd) || element_of(node) != DType::UInt64) return node;
    return same(node->operands[1], integer(-1, DType::UInt64)) ? node->operands[0] : node;
  }

  /// The checks of an operand are made only if it is evaluated.
  Expr lower_lazily(const Expr& node, const Demand& demand) {
    std::vector<Expr> operands{lower(node->operands[0], demand_on_operand(node, demand, 0))};
    std::array<Block, 2> sides;
    for (std::size_t place = 1; place < node->operands.size(); ++place) {
      const std::vector<Expr> before = passed_;
      sides[is_operation(node, Op::Or) ? 1 : place - 1] = code_.capture(
          [&] { operands.push_back(lower(node->operands[place], demand_on_operand(node, demand, place))); });
      passed_ = before;
    }
    if (!sides[0].empty() || !sides[1].empty()) {
      operands[0] = cheap(operands[0]);
      code_.branch(operands[0], std::move(sides[0]), std::move(sides[1]));
    }
    return with_operands(node, std::move(operands));
  }

  bool needs_residues(const Expr& node) const {
    if (!node->unbounded || !is_operation(node, Op::Modulo) || !has_open_product(node->operands[0]) ||
        is_true(is_power_of_two(node->operands[1])))
      return false;
    // The host computes a buffer's length in 64 bits, and the kernel must agree with it.
    return !node->uniform || std::ranges::none_of(code_.module().buffers, [&](const Buffer& buffer) {
      const Expr plain = wrapping(node);
      return buffer.length && any_node(buffer.length, [&](const Expr& part) { return same(part, plain); });
    });
  }

  Expr lower_leaves(const Expr& node, const Demand& demand) {
    if (!is_open_ring_operation(node)) return cheap(lower(node, demand));
    std::vector<Expr> operands;
    for (const Expr& operand : node->operands) {
      const bool is_count = !operands.empty() && (node->op == Op::Power || node->op == Op::ShiftLeft);
      operands.push_back(is_count ? cheap(lower(operand, whole_)) : lower_leaves(operand, demand));
    }
    return with_operands(node, std::move(operands));
  }

  void check(const Expr& condition, DType type) {
    constexpr std::size_t kMostRemembered = 32;
    if (std::ranges::any_of(passed_, [&](const Expr& earlier) { return same(earlier, condition); })) return;
    code_.check(
        condition, "OverflowError",
        type == DType::Int64
            ? "this int does not fit in 64 bits with a sign: mask it, take a remainder, or compute in floats"
            : "this int has met one of 64 bits with no sign, so it must lie between 0 and 2**64: mask it");
    if (contains(condition, Node::Kind::Load)) return;
    if (passed_.size() == kMostRemembered) passed_.erase(passed_.begin());
    passed_.push_back(condition);
  }

  Builder code_;
  const Demand whole_ = Demand::whole();
  std::map<const Stmt*, Demand> demands_;
  /// The conditions that have been checked on the way here, and still hold.
  std::vector<Expr> passed_;
};

bool is_unbounded(const Expr& node) { return node->unbounded; }

}  // namespace

void check_overflow(Module& module, Assumptions& assumptions) {
  // A statement checks each length before its buffer is used.
  for (Buffer& buffer : module.buffers) {
    if (buffer.length) buffer.length = wrapping(buffer.length);
  }
  if (!any_node(module, is_unbounded)) return;
  Prover(module, assumptions).run();
  for_each_body(module, [&](Block& body) {
    if (any_node(body, is_unbounded)) body = Checker(module, body).rewrite(body);
  });
}

}  // namespace pyker::ir
