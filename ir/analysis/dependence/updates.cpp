#include "ir/analysis/dependence/updates.h"

#include "ir/analysis/ranges/linear.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

std::optional<AtomicOp> atomic_for(Op op) {
  switch (op) {
    case Op::Add:
    case Op::Subtract: return AtomicOp::Add;
    case Op::Multiply: return AtomicOp::Multiply;
    case Op::Min: return AtomicOp::Min;
    case Op::Max: return AtomicOp::Max;
    case Op::And:
    case Op::BitAnd: return AtomicOp::And;
    case Op::Or:
    case Op::BitOr: return AtomicOp::Or;
    case Op::BitXor: return AtomicOp::Xor;
    default: return std::nullopt;
  }
}

bool is_nan_test(const Expr& expr) {
  return expr->kind == Node::Kind::Call && expr->builtin->spelling == "isnan";
}

class Matcher {
 public:
  Matcher(DType type, const std::function<bool(const Expr&)>& is_element)
      : type_(type), is_element_(is_element) {}

  /// The operand of the result has the type of `value`.
  std::optional<Update> match(const Expr& value) const {
    if (value->kind == Node::Kind::Select) return choice(value);
    if (value->kind == Node::Kind::Operation) return operation(value);
    if (value->kind != Node::Kind::Cast || !keeps_kind(value->operands[0])) return std::nullopt;
    std::optional<Update> update = match(value->operands[0]);
    if (!update || !keeps_element(update->op, element_of(value))) return std::nullopt;
    convert(*update, element_of(value));
    return update;
  }

 private:
  bool has_element(const Expr& expr) const { return any_node(expr, is_element_); }

  /// Rounding to an integer at each step does not commute.
  bool keeps_kind(const Expr& wide) const {
    return abi::is_float(element_of(wide)) == abi::is_float(type_) &&
           (element_of(wide) == DType::Bool) == (type_ == DType::Bool);
  }

  bool is_widened_element(const Expr& expr) const { return is_element_(before_widening(expr)); }

  /// Whether the running value may pass through `type`. Sums, products and bits need only all their bits.
  bool keeps_element(AtomicOp op, DType type) const {
    const bool is_extreme = op == AtomicOp::Min || op == AtomicOp::Max;
    return is_extreme ? converts_exactly(type_, type) : abi::size_of(type) >= abi::size_of(type_);
  }

  /// An integer that loses to every value of the element must not wrap into one that wins.
  void convert(Update& update, DType type) const {
    const DType wide = element_of(update.operand);
    const bool is_least = update.op == AtomicOp::Min;
    if (abi::is_integer(wide) && wide != type_ && (is_least || update.op == AtomicOp::Max)) {
      const Expr low = integer(static_cast<std::int64_t>(Interval::of(type_).low), wide);
      const Expr high = integer(static_cast<std::int64_t>(Interval::of(type_).high), wide);
      const Expr fits = is_least ? binary(Op::GreaterEqual, update.operand, low)
                                 : binary(Op::LessEqual, update.operand, high);
      update.fits = binary(Op::And, update.fits, fits);
      update.operand =
          is_least ? binary(Op::Min, update.operand, high) : binary(Op::Max, update.operand, low);
    }
    update.operand = cast(type, update.operand);
  }

  std::optional<Update> operation(const Expr& value) const {
    const std::optional<AtomicOp> op = atomic_for(value->op);
    if (!op) return std::nullopt;
    const bool is_first = has_element(value->operands[0]);
    const Expr& running = value->operands[is_first ? 0 : 1];
    Expr operand = value->operands[is_first ? 1 : 0];
    if (has_element(operand) || (!is_first && value->op == Op::Subtract)) return std::nullopt;
    if (value->op == Op::Subtract) operand = unary(Op::Negate, operand);
    const bool is_extreme = op == AtomicOp::Min || op == AtomicOp::Max;
    const bool minds_nan = is_extreme && !is_first && abi::is_float(type_);
    if (is_widened_element(running)) return Update{*op, operand, minds_nan};
    std::optional<Update> inner = match(running);
    // A NaN in the first of two operands would hide the second.
    if (!inner || inner->op != op || (is_extreme && abi::is_float(type_))) return std::nullopt;
    inner->operand = binary(value->op == Op::Subtract ? Op::Add : value->op, inner->operand, operand);
    return inner;
  }

  /// `x if x < element else element` and its like.
  std::optional<Update> choice(const Expr& value) const {
    Expr test = value->operands[0];
    const bool keeps_if_true = is_widened_element(value->operands[1]);
    const Expr& operand = value->operands[keeps_if_true ? 2 : 1];
    if (!is_widened_element(value->operands[keeps_if_true ? 1 : 2]) || has_element(operand))
      return std::nullopt;
    const bool spreads_nan = is_operation(test, Op::Or) && is_nan_test(test->operands[1]) &&
                             same(test->operands[1]->operands[0], value->operands[1]);
    if (spreads_nan) test = test->operands[0];
    const bool is_less = is_operation(test, {Op::Less, Op::LessEqual});
    if (!is_less && !is_operation(test, Op::Greater) && !is_operation(test, Op::GreaterEqual))
      return std::nullopt;
    const bool element_is_left = is_widened_element(test->operands[0]);
    const Expr& compared = test->operands[element_is_left ? 1 : 0];
    if (!is_widened_element(test->operands[element_is_left ? 0 : 1])) return std::nullopt;
    if (!same(before_widening(compared), before_widening(operand)) &&
        !(keeps_kind(compared) && same(cast(element_of(operand), compared), operand)))
      return std::nullopt;
    const bool takes_least = (is_less == element_is_left) == keeps_if_true;
    Update update{takes_least ? AtomicOp::Min : AtomicOp::Max, compared,
                  keeps_if_true && !spreads_nan && abi::is_float(element_of(compared))};
    if (!keeps_kind(compared) && !abi::is_float(type_)) return std::nullopt;
    convert(update, element_of(value));
    if (spreads_nan) update.op = takes_least ? AtomicOp::Minimum : AtomicOp::Maximum;
    return update;
  }

  DType type_;
  const std::function<bool(const Expr&)>& is_element_;
};

}  // namespace

std::optional<Update> match_update(const Expr& value, const std::function<bool(const Expr&)>& is_element) {
  return Matcher(element_of(value), is_element).match(value);
}

}  // namespace pyker::ir
