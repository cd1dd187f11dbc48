#include "ir/analysis/ranges/demanded_bits.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "ir/overflow.h"

namespace pyker::ir {
namespace {

using Kind = Stmt::Kind;

bool is_word(const Expr& expr) {
  return expr->type == Type(DType::Int64) || expr->type == Type(DType::UInt64);
}

bool is_nothing(const Demand& demand) { return demand.low_bits == 0 && is_false(demand.whole_if); }

std::optional<std::uint64_t> natural_constant(const Expr& expr) {
  if (!is_constant(expr) || (element_of(expr) == DType::Int64 && expr->constant.as_integer() < 0))
    return std::nullopt;
  return static_cast<std::uint64_t>(expr->constant.as_integer());
}

std::optional<int> exponent_of_two(const Expr& expr) {
  const auto value = natural_constant(expr);
  return value && std::has_single_bit(*value) ? std::optional(std::countr_zero(*value)) : std::nullopt;
}

Demand shifted(const Demand& demand, std::optional<std::uint64_t> count) {
  if (!count || *count > static_cast<std::uint64_t>(64 - demand.low_bits)) return Demand::whole();
  return {demand.low_bits + static_cast<int>(*count), demand.whole_if};
}

Demand through_shift(const Demand& demand, const Expr& count) {
  if (is_constant(count)) return shifted(demand, natural_constant(count));
  const Expr passes_word = binary(Op::Greater, count, integer(64 - demand.low_bits, element_of(count)));
  return {64, binary(Op::Or, demand.whole_if, passes_word)};
}

/// One operand of `&` is taken for the mask, which must be whole for the result to be.
Demand through_mask(const Expr& node, const Demand& demand, std::size_t place) {
  const auto rank = [](const Expr& operand) {
    return std::tuple(!is_constant(operand), is_open_ring_operation(operand), !operand->uniform,
                      operand->size);
  };
  const std::size_t mask_place = rank(node->operands[0]) < rank(node->operands[1]) ? 0 : 1;
  if (place == mask_place) return demand;
  const Expr& mask = node->operands[mask_place];
  if (const auto bits = natural_constant(mask))
    return {std::min(demand.low_bits, static_cast<int>(std::bit_width(*bits)))};
  if (element_of(node) == DType::UInt64) return {demand.low_bits};
  return {demand.low_bits, binary(Op::And, demand.whole_if, binary(Op::Less, mask, integer(0)))};
}

Demand through_modulo(const Expr& node, const Demand& demand) {
  const Expr& dividend = node->operands[0];
  const Expr& modulus = node->operands[1];
  if (const auto bits = exponent_of_two(modulus)) return {std::min(demand.low_bits, *bits)};
  const bool may_have_wrapped = dividend->kind == Node::Kind::Variable || has_open_product(dividend);
  if (!modulus->uniform || !may_have_wrapped) return Demand::whole();
  return {64, unary(Op::Not, is_power_of_two(modulus))};
}

bool implies(const Expr& first, const Expr& second) {
  if (is_false(first) || is_true(second) || same(first, second)) return true;
  if (is_operation(first, Op::Or))
    return std::ranges::all_of(first->operands, [&](const Expr& part) { return implies(part, second); });
  return is_operation(second, Op::Or) &&
         std::ranges::any_of(second->operands, [&](const Expr& part) { return implies(first, part); });
}

/// Goes backwards through a body, with the demand on each variable that is yet to be read.
class Analysis {
 public:
  std::map<const Stmt*, Demand> run(const Block& body) {
    do {
      has_grown_ = false;
      before(body, {});
    } while (has_grown_);
    return std::move(demands_);
  }

 private:
  using State = std::map<int, Demand>;
  struct Loop {
    const State& after;
    const State& next_iteration;
  };

  /// Returns whether `known` has grown.
  static bool add(Demand& known, const Demand& more) {
    constexpr int kLargestCondition = 64;
    const bool is_covered = implies(more.whole_if, known.whole_if);
    if (is_covered && more.low_bits <= known.low_bits) return false;
    known.low_bits = std::max(known.low_bits, more.low_bits);
    if (!is_covered) known.whole_if = binary(Op::Or, known.whole_if, more.whole_if);
    // Only a uniform condition means the same at an earlier statement.
    if (!known.whole_if->uniform || known.whole_if->size > kLargestCondition) known = Demand::whole();
    return true;
  }

  static bool add(State& known, const State& more) {
    bool has_grown = false;
    for (const auto& [id, demand] : more) has_grown = add(known[id], demand) || has_grown;
    return has_grown;
  }

  static void use(State& state, const Expr& expr, const Demand& demand) {
    if (expr->uniform || is_nothing(demand)) return;
    if (expr->kind == Node::Kind::Variable && is_word(expr)) add(state[expr->id], demand);
    for (std::size_t place = 0; place < expr->operands.size(); ++place)
      use(state, expr->operands[place], demand_on_operand(expr, demand, place));
  }

  State before(const Block& block, State state) {
    for (auto stmt = block.rbegin(); stmt != block.rend(); ++stmt) pass(*stmt, state);
    return state;
  }

  void pass(const Stmt& stmt, State& state) {
    Demand on_values = whole_;
    switch (stmt.kind) {
      case Kind::Assign:
        if (is_word(stmt.targets[0])) on_values = demands_[&stmt] = state[stmt.targets[0]->id];
        break;
      case Kind::If: {
        const State other = before(stmt.orelse, state);
        state = before(stmt.body, std::move(state));
        add(state, other);
        break;
      }
      case Kind::While:
      case Kind::For:
      case Kind::Parallel: pass_loop(stmt, state); break;
      case Kind::Scope:
        after_scopes_[stmt.id] = state;
        state = before(stmt.body, std::move(state));
        after_scopes_.erase(stmt.id);
        break;
      case Kind::Leave: state = after_scopes_.at(stmt.id); break;
      case Kind::Break: state = loops_.back().after; break;
      case Kind::Continue: state = loops_.back().next_iteration; break;
      case Kind::Return: state.clear(); break;
      default: break;
    }
    for (const Expr& target : stmt.targets) state.erase(target->id);
    for (const Expr& value : stmt.values) use(state, value, on_values);
  }

  void pass_loop(const Stmt& loop, State& state) {
    State& head = heads_[&loop];
    add(head, state);
    for (const Expr& value : loop.values) use(head, value, whole_);
    loops_.push_back({state, head});
    const State at_start = before(loop.body, head);
    loops_.pop_back();
    has_grown_ = add(head, at_start) || has_grown_;
    state = head;
  }

  const Demand whole_ = Demand::whole();
  std::map<const Stmt*, Demand> demands_;
  std::map<const Stmt*, State> heads_;
  std::map<int, State> after_scopes_;
  std::vector<Loop> loops_;
  bool has_grown_ = false;
};

}  // namespace

Demand demand_on_operand(const Expr& node, const Demand& demand, std::size_t place) {
  if (is_nothing(demand) || (node->kind == Node::Kind::Select && place > 0)) return demand;
  // A cast that wraps keeps the bits of an int that is signed on only some paths. One to NumPy's has a Check.
  if (node->kind == Node::Kind::Cast && is_word(node) && is_word(node->operands[0])) return demand;
  if (!node->unbounded) return is_true(demand.whole_if) ? demand : Demand::whole();
  const Expr& last = node->operands.back();
  switch (node->op) {
    case Op::Abs: return Demand::whole();
    case Op::BitAnd: return through_mask(node, demand, place);
    case Op::Power:
    case Op::ShiftLeft: return place == 0 ? demand : Demand::whole();
    case Op::ShiftRight: return place == 0 ? through_shift(demand, last) : Demand::whole();
    case Op::FloorDivide: return place == 0 ? shifted(demand, exponent_of_two(last)) : Demand::whole();
    case Op::Modulo: return place == 0 ? through_modulo(node, demand) : Demand::whole();
    default: return demand;
  }
}

std::map<const Stmt*, Demand> demands_on_assignments(const Block& body) { return Analysis().run(body); }

bool is_open_ring_operation(const Expr& node) {
  constexpr Op kRing[] = {Op::Negate, Op::Add, Op::Subtract, Op::Multiply, Op::Power, Op::ShiftLeft};
  return node->unbounded && !node->plain &&
         (node->kind == Node::Kind::Cast || std::ranges::count(kRing, node->op) > 0);
}

bool has_open_product(const Expr& node) {
  if (!is_open_ring_operation(node)) return false;
  return element_of(node) == DType::UInt64 || node->kind == Node::Kind::Cast || node->op == Op::Multiply ||
         node->op == Op::Power || node->op == Op::ShiftLeft ||
         std::ranges::any_of(node->operands, has_open_product);
}

}  // namespace pyker::ir
