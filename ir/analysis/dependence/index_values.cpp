#include "ir/analysis/dependence/index_values.h"

#include "ir/analysis/ranges/wide_math.h"
#include "ir/traverse.h"

namespace pyker::ir {
namespace {

using Kind = Node::Kind;
using InputKind = abi::Input::Kind;

/// An unknown below this leaves room for sums and small factors.
constexpr std::int64_t kUsualLimit = std::int64_t{1} << 40;

bool is_whole(const Expr& expr) {
  return abi::is_integer(element_of(expr)) || element_of(expr) == DType::Bool;
}

Wide largest_in(Interval range) { return std::max(magnitude(range.low), magnitude(range.high)); }

}  // namespace

IndexValues::IndexValues(const Module& module, const abi::LaunchFacts& facts, std::vector<bool> is_stable,
                         Numbers numbers)
    : numbers(numbers), variables(module.variables.size()), facts_(facts), is_stable_(std::move(is_stable)) {
  for (int axis = 0; axis < abi::kMaxLaunchRank; ++axis) {
    const auto along = [&](InputKind kind) { return input({kind, 0, axis}); };
    const bool is_single = numbers == Numbers::Symbolic &&
                           evaluate(binary(Op::Equal, along(InputKind::GlobalSize), integer(1))) != 0;
    const Affine size = is_single ? 1 : number(along(InputKind::GlobalSize));
    const Wide first = module.is_loop ? 0 : evaluate(along(InputKind::GlobalOffset));
    ids.push_back(space.counter({first, first + space.range_of(size).high - 1}));
    if (!module.observes_group) continue;
    const Wide group_size = evaluate(along(InputKind::LocalSize));
    groups.push_back(space.quotient(ids.back() - first, group_size));
    local_ids_.push_back(space.remainder(ids.back() - first, group_size));
  }
}

Wide IndexValues::evaluate(const Expr& uniform) {
  if (const auto known = evaluated_.find(uniform); known != evaluated_.end()) return known->second;
  abi::Formula formula = to_formula(uniform);
  const abi::Scalar scalar = abi::evaluate(formula, facts_);
  const Wide value = wide_value(scalar);
  if (is_constant(uniform)) return value;
  guards.emplace_back(std::move(formula), scalar);
  return evaluated_[uniform] = value;
}

Affine IndexValues::uniform_number(const Expr& uniform) {
  const auto is_unknown = [](const Expr& node) {
    return node->kind == Kind::Host ||
           (node->kind == Kind::Input && node->input.kind != InputKind::LocalSize);
  };
  if (numbers == Numbers::Exact || !any_node(uniform, is_unknown)) return evaluate(uniform);
  const Wide place = unknowns_.try_emplace(uniform, unknowns_.size()).first->second;
  const Expr is_usual = binary(Op::Less, cast(DType::UInt64, uniform), integer(kUsualLimit, DType::UInt64));
  const Interval range = Interval::of(element_of(uniform));
  return space.opaque(evaluate(is_usual) != 0 ? range.meet({0, kUsualLimit}) : range, "uniform", {place});
}

Affine IndexValues::work_item_number(const Expr& query) {
  switch (query->query) {
    case Query::GlobalId: return ids[query->id];
    case Query::LocalId: return local_ids_.at(query->id);
    case Query::GroupId: return groups.at(query->id);
    default: return space.opaque({1, abi::kMaxLaunchRank}, "dimensions", {});
  }
}

const IndexValues::Held& IndexValues::held(const Expr& variable) {
  std::shared_ptr<const Held>& known = variables[variable->id];
  if (!known) known = std::make_shared<Held>(Held{space.opaque(Interval::of(element_of(variable)))});
  return *known;
}

void IndexValues::assign(const Expr& variable, const Expr& value) {
  if (element_of(variable) == DType::Bool) {
    variables[variable->id] = std::make_shared<Held>(Held{{}, truth(value)});
  } else if (is_whole(variable)) {
    assign(variable, number(value));
  }
}

void IndexValues::assign(const Expr& variable, Affine form) {
  if (!Interval::of(element_of(variable)).contains(space.range_of(form))) return forget(variable);
  variables[variable->id] = std::make_shared<Held>(Held{std::move(form)});
}

Affine IndexValues::number(const Expr& expr) {
  if (expr->uniform || expr->kind == Kind::Host) return uniform_number(expr);
  if (element_of(expr) == DType::Bool) {
    const Truth known = truth(expr);
    return space.one_of({{known.if_true, 1}, {known.if_false, 0}});
  }
  const Affine form = unwrapped(expr);
  const Interval type = Interval::of(element_of(expr));
  if (type.contains(space.range_of(form))) return form;
  return space.opaque(type, "wrapped", {form, type.low, type.high});
}

Affine IndexValues::unwrapped(const Expr& expr) {
  const auto& operands = expr->operands;
  switch (expr->kind) {
    case Kind::Variable: return held(expr).number;
    case Kind::WorkItem: return work_item_number(expr);
    case Kind::Load: return element(expr);
    case Kind::Operation: return operation(expr);
    case Kind::Cast:
      if (is_whole(operands[0])) return number(operands[0]);
      break;
    case Kind::Select: {
      const Truth test = truth(operands[0]);
      if (test.if_true.is_never()) return number(operands[2]);
      if (test.if_false.is_never()) return number(operands[1]);
      return space.one_of({{test.if_true, number(operands[1])}, {test.if_false, number(operands[2])}});
    }
    case Kind::Call:
      if (expr->builtin->spelling == "wrap_index") {
        const Affine index = number(operands[0]);
        return space.select(at_least(index, 0), index, index + number(operands[1]));
      }
      if (expr->builtin->spelling == "broadcast_index")
        return space.select(at_least(number(operands[1]), 2), number(operands[0]), 0);
      break;
    default: break;
  }
  return space.opaque(Interval::of(element_of(expr)));
}

Affine IndexValues::element(const Expr& load) {
  const Interval range = Interval::of(element_of(load));
  if (!is_stable_[load->id]) return space.opaque(range);
  std::vector<Affine> place{load->id};
  for (std::size_t index = 0; index < load->operands.size(); index += 2)
    place.push_back(number(load->operands[index]));
  return space.opaque(range, "load", std::move(place));
}

Affine IndexValues::product(const Affine& left, const Affine& right, DType type) {
  const Interval first = space.range_of(left);
  const Interval second = space.range_of(right);
  Interval range = Interval::of(type);
  // Beyond this, the products below could overflow.
  if (largest_in(first) <= (Wide{1} << 100) / (largest_in(second) + 1)) {
    if (left.is_constant()) return right * left.constant;
    if (right.is_constant()) return left * right.constant;
    if (const Interval exact = product_of(first, second); range.contains(exact)) range = exact;
  }
  return space.opaque(range, "product", {left, right, static_cast<int>(type)});
}

Affine IndexValues::operation(const Expr& expr) {
  const DType type = element_of(expr);
  const Affine left = number(expr->operands.front());
  const Affine right = expr->operands.size() > 1 ? number(expr->operands[1]) : Affine();
  const Wide known = right.is_constant() ? right.constant : 0;
  const bool is_short_shift = right.is_constant() && known >= 0 && known < Wide{8} * abi::size_of(type);
  switch (expr->op) {
    case Op::Negate: return left * -1;
    case Op::Invert: return left * -1 - 1;
    case Op::Abs: return space.select(at_least(left, 0), left, left * -1);
    case Op::Add: return left + right;
    case Op::Subtract: return left - right;
    case Op::Multiply: return product(left, right, type);
    case Op::Min: return space.select(at_least(right, left), left, right);
    case Op::Max: return space.select(at_least(left, right), left, right);
    case Op::FloorDivide:
    case Op::Modulo:
      if (known == 0) break;
      return expr->op == Op::Modulo ? space.remainder(left, known) : space.quotient(left, known);
    case Op::ShiftLeft:
    case Op::ShiftRight:
      if (!is_short_shift) break;
      return expr->op == Op::ShiftLeft ? product(left, Wide{1} << known, type)
                                       : space.quotient(left, Wide{1} << known);
    case Op::BitAnd:
      if (known > 0 && (known & (known + 1)) == 0) return space.remainder(left, known + 1);
      break;
    case Op::BitXor:
      // One bit, which is 1 or 0, is flipped.
      if (known <= 0 || (known & (known - 1)) != 0) break;
      return left + known - space.remainder(space.quotient(left, known), 2) * (2 * known);
    default: break;
  }
  return space.opaque(Interval::of(type), abi::name_of(expr->op), {left, right, static_cast<int>(type)});
}

Truth IndexValues::comparison(const Expr& expr) {
  const Affine left = number(expr->operands[0]);
  const Affine right = number(expr->operands[1]);
  const auto less = [&](const Affine& low, const Affine& high) { return space.condition(below(low, high)); };
  const Condition equals = space.condition(equal(left, right));
  const Condition differs = equals.is_never() ? Condition() : either(less(left, right), less(right, left));
  switch (expr->op) {
    case Op::Equal: return {equals, differs};
    case Op::NotEqual: return {differs, equals};
    case Op::Less: return {less(left, right), less(right, left + 1)};
    case Op::LessEqual: return {less(left, right + 1), less(right, left)};
    case Op::Greater: return {less(right, left), less(left, right + 1)};
    default: return {less(right, left + 1), less(left, right)};
  }
}

Truth IndexValues::truth(const Expr& expr) {
  if (expr->uniform || expr->kind == Kind::Host) {
    if (numbers == Numbers::Symbolic && !is_constant(expr)) return {};
    return evaluate(expr) != 0 ? Truth{{}, Condition::never()} : Truth{Condition::never(), {}};
  }
  const auto& operands = expr->operands;
  if (expr->kind == Kind::Variable) return variables[expr->id] ? variables[expr->id]->truth : Truth();
  if (expr->kind == Kind::Cast && abi::is_integer(element_of(operands[0])))
    return truth(binary(Op::NotEqual, operands[0], integer(0, element_of(operands[0]))));
  if (expr->kind != Kind::Operation) return {};
  if (abi::is_comparison(expr->op)) return is_whole(operands[0]) ? comparison(expr) : Truth();
  const Truth first = truth(operands[0]);
  if (expr->op == Op::Not) return {first.if_false, first.if_true};
  const Truth second = truth(operands.back());
  if (expr->op == Op::And || expr->op == Op::BitAnd)
    return {both(first.if_true, second.if_true), either(first.if_false, second.if_false)};
  if (expr->op == Op::Or || expr->op == Op::BitOr)
    return {either(first.if_true, second.if_true), both(first.if_false, second.if_false)};
  return {};
}

}  // namespace pyker::ir
