#include <algorithm>
#include <optional>

#include "ir/analysis/ranges/range_walker.h"
#include "ir/passes/simplify/passes.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

class Simplifier : public RangeWalker {
 public:
  Simplifier(Module& module, Assumptions& assumptions)
      : RangeWalker(module, assumptions), assumptions(assumptions) {}

 protected:
  /// True if `first >= 0` holds, false if `second >= 0` does, and nothing if neither is known to.
  virtual std::optional<bool> either(const Linear& first, const Linear& second) {
    if (ranges.facts.prove(first)) return true;
    return ranges.facts.prove(second) ? std::optional(false) : std::nullopt;
  }

  Expr rewrite_check(const Expr& condition) override {
    const Expr simplified = rewrite(condition);
    return assumptions.available() ? hoist(simplified) : simplified;
  }

  Expr rewrite_node(const Expr& node) override {
    if (node->type.lanes != 1) return node;
    if (node->kind == Node::Kind::Call && node->builtin->spelling == "wrap_index") return simplify_wrap(node);
    if (node->kind == Node::Kind::Call && node->builtin->spelling == "broadcast_index") {
      const Linear spare = ranges.value(node->operands[1]) - 1 - ranges.value(node->operands[0]);
      return ranges.facts.prove_or_assume(spare) ? node->operands[0] : node;
    }
    if (node->kind == Node::Kind::Call && node->builtin->spelling == abi::kTrueDivide)
      return simplify_quotient(node);
    if (node->kind == Node::Kind::Variable && abi::is_integer(element_of(node))) {
      const Linear value = ranges.value(node);
      return value.is_constant() ? integer(static_cast<std::int64_t>(value.constant()), element_of(node))
                                 : node;
    }
    if (node->kind != Node::Kind::Operation || !abi::is_integer(element_of(node->operands[0]))) return node;
    return abi::is_comparison(node->op) ? simplify_comparison(node) : simplify_arithmetic(node);
  }

  Assumptions& assumptions;

 private:
  bool holds(const Linear& goal) { return either(goal, Linear::unknown()).has_value(); }

  /// What is left of a check's condition once guards have taken on all they can.
  Expr hoist(const Expr& condition) {
    if (is_operation(condition, Op::And))
      return map_operands(condition, [&](const Expr& part) { return hoist(part); });
    if (condition->uniform) return assumptions.assume_no_error(condition) ? boolean(true) : condition;
    const std::vector<Linear> goals = ranges.goals(condition, true);
    const auto hoisted = [&](const Linear& goal) { return ranges.facts.prove_or_assume(goal, true); };
    return !goals.empty() && std::ranges::all_of(goals, hoisted) ? boolean(true) : condition;
  }

  Expr simplify_wrap(const Expr& node) {
    const Expr& index = node->operands[0];
    const Linear value = ranges.value(index);
    const auto from_start = ranges.facts.prove_or_assume(value) ? true : either(value, -value - 1);
    if (!from_start) return node;
    return *from_start ? index : plain_binary(Op::Add, node->operands[1], index);
  }

  Expr simplify_quotient(const Expr& node) {
    const auto converts_exactly = [&](const Expr& operand) {
      constexpr Wide kLimit = Wide{1} << 53;
      const Linear value = ranges.value(operand);
      return ranges.facts.prove(kLimit - value) && ranges.facts.prove(value + kLimit);
    };
    if (!std::ranges::all_of(node->operands, converts_exactly)) return node;
    return binary(Op::Divide, cast(DType::Float64, node->operands[0]),
                  cast(DType::Float64, node->operands[1]));
  }

  Expr simplify_comparison(const Expr& node) {
    if (node->op != Op::Equal && node->op != Op::NotEqual) {
      const Linear if_true = ranges.goals(node, true).front();
      const auto outcome = either(if_true, -if_true - 1);
      return outcome ? boolean(*outcome) : node;
    }
    const Linear excess = ranges.value(node->operands[0]) - ranges.value(node->operands[1]);
    if (excess == 0) return boolean(node->op == Op::Equal);
    return either(excess - 1, -excess - 1) ? boolean(node->op == Op::NotEqual) : node;
  }

  Expr simplify_arithmetic(const Expr& node) {
    const Expr& first = node->operands.front();
    const Linear left = ranges.value(first);
    const Linear right = ranges.value(node->operands.back());
    Facts& facts = ranges.facts;
    bool is_plain = false;
    switch (node->op) {
      case Op::Add:
      case Op::Subtract:
      case Op::Multiply:
      case Op::Negate: is_plain = node->plain || ranges.cannot_wrap(node); break;
      case Op::Abs: return facts.prove(left) ? first : node;
      case Op::Min:
      case Op::Max: {
        // A slice's bounds are clamped to its axis, and seldom lie outside it.
        if (module.is_program && facts.prove_or_assume(node->op == Op::Min ? right - left : left - right))
          return first;
        const auto first_is_less = either(right - left, left - right);
        return !first_is_less ? node : node->operands[*first_is_less == (node->op == Op::Min) ? 0 : 1];
      }
      case Op::Modulo:
        if (holds(right - 1 - left) && holds(left)) return first;
        [[fallthrough]];
      case Op::FloorDivide:
        // A guard for a uniform division would gain nothing: the host does it.
        is_plain = node->uniform ? facts.prove(right - 1) && facts.prove(left)
                                 : facts.prove_or_assume(right - 1) && facts.prove_or_assume(left);
        break;
      case Op::ShiftLeft:
      case Op::ShiftRight:
        is_plain = facts.prove(right) && facts.prove(8 * abi::size_of(element_of(node)) - 1 - right);
        break;
      default: break;
    }
    return is_plain ? as_plain(node) : node;
  }
};

/// Simplifies a copy of the Parallel loop's body, shrinking the box of indices whenever that decides a test.
class InteriorFinder : public Simplifier {
 public:
  InteriorFinder(Module& module, Assumptions& assumptions, Block copy)
      : Simplifier(module, assumptions), interior_(std::move(copy)) {}

 private:
  /// One side of the box: the index `axis` is at least `limit`, or it is below it.
  struct Face {
    std::size_t axis;
    bool from_below;
    Expr limit;
    Linear fact;
    int unlikeliness;
  };

  void walk_parallel_bodies(Stmt& parallel) override {
    bounds_ = box_ = parallel.values;
    for (const Expr& index : parallel.targets) indices_.push_back(ranges.value(index));
    walk_aside(interior_);
    if (faces_.empty()) return;
    parallel.orelse = std::move(interior_);
    parallel.values.insert(parallel.values.end(), box_.begin(), box_.end());
  }

  std::optional<bool> either(const Linear& first, const Linear& second) override {
    if (const auto known = Simplifier::either(first, second)) return known;
    const std::optional<Face> for_first = face_for(first);
    const std::optional<Face> for_second = face_for(second);
    if (!for_first && !for_second) return std::nullopt;
    const bool first_wins = for_first && (!for_second || for_first->unlikeliness <= for_second->unlikeliness);
    build(first_wins ? *for_first : *for_second);
    return first_wins;
  }

  /// A face inside which `goal >= 0`, and which leaves the middle of a typical launch inside.
  std::optional<Face> face_for(const Linear& goal) {
    constexpr Interval kSafe{-(Wide{1} << 62), Wide{1} << 62};
    std::optional<Face> best;
    for (const Linear& bound : ranges.facts.lower_bounds(goal, Level::Index)) {
      if (Facts::level_of(bound) != Level::Index) continue;
      const auto [symbol, coefficient] = bound.leading();
      const Linear index = Linear::of_symbol(symbol);
      const Linear rest = bound - index * coefficient;
      const Expr slack = ranges.facts.to_expr(rest);
      if (!slack || !kSafe.contains(ranges.facts.rough_interval(rest))) continue;
      const auto axis = static_cast<std::size_t>(std::ranges::find(indices_, index) - indices_.begin());
      const Expr steps = binary(Op::FloorDivide, slack, integer(std::abs(coefficient)));
      const Expr limit = coefficient > 0 ? unary(Op::Negate, steps) : binary(Op::Add, steps, integer(1));
      const Expr middle =
          binary(Op::FloorDivide, binary(Op::Add, bounds_[2 * axis], bounds_[2 * axis + 1]), integer(2));
      const int unlikeliness =
          assumptions.unlikeliness(binary(coefficient > 0 ? Op::GreaterEqual : Op::Less, middle, limit));
      if (unlikeliness < (best ? best->unlikeliness : Assumptions::kNever)) {
        best = Face{axis, coefficient > 0, limit, bound, unlikeliness};
      }
    }
    return best;
  }

  void build(const Face& face) {
    ranges.facts.path.push_back(face.fact);
    if (std::ranges::find(faces_, face.fact) != faces_.end()) return;
    faces_.push_back(face.fact);
    Expr& side = box_[2 * face.axis + (face.from_below ? 0 : 1)];
    side = binary(face.from_below ? Op::Max : Op::Min, side, face.limit);
  }

  Block interior_;
  std::vector<Linear> indices_;
  std::vector<Expr> bounds_;
  std::vector<Expr> box_;
  std::vector<Linear> faces_;
};

}  // namespace

void simplify_by_ranges(Module& module, Assumptions& assumptions) { Simplifier(module, assumptions).run(); }

void peel_interior(Module& module, Assumptions& assumptions) {
  // The copy comes first: a walker knows only the variables that the module had when it was made.
  Block copy = copy_with_new_names(module, module.body.front().body);
  InteriorFinder(module, assumptions, std::move(copy)).run();
}

}  // namespace pyker::ir
