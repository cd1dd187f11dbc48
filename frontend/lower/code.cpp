#include "frontend/lower/code.h"

#include <fmt/core.h>

#include "frontend/diagnostic.h"
#include "frontend/lower/join.h"
#include "ir/analysis/usage.h"
#include "ir/traverse.h"

namespace pyker::frontend {

void Code::refuse(std::string message, std::string note) const {
  frontend::refuse(span, std::move(message), std::move(note));
}

Expr Code::cheap(const Expr& expr, const std::string& name) {
  constexpr int kLargestRepeated = 8;
  constexpr int kLargestUniform = 200;
  if (expr->uniform ? expr->size <= kLargestUniform
                    : expr->size <= kLargestRepeated && !ir::contains(expr, ir::Node::Kind::Load) &&
                          !ir::contains(expr, ir::Node::Kind::Call)) {
    return expr;
  }
  // The variable keeps the narrower type, so that it stays plain which values it can have.
  return ir::cast(ir::element_of(expr), let(name, ir::before_widening(expr)));
}

Number Code::cheap(Number number) {
  number.expr = cheap(number.expr);
  return number;
}

Value Code::cheap(const Value& value) {
  return map_leaves(
      value, [&](const Expr& leaf, const std::string& suffix) { return cheap(leaf, "value" + suffix); });
}

Value Code::snapshot(const Value& value, const std::string& name) {
  return map_leaves(value, [&](const Expr& leaf, const std::string& suffix) {
    return leaf->uniform ? leaf : let(name + suffix, leaf);
  });
}

Value Code::after(std::vector<Value>& earlier, const std::function<Value()>& lower) {
  Value later;
  ir::Block effects = capture([&] { later = lower(); });
  if (!effects.empty() && ir::may_change_memory(module(), effects)) {
    for (Value& value : earlier) value = snapshot(value);
  }
  append(std::move(effects));
  return later;
}

Value Code::choose(Expr condition, const std::function<Value()>& if_true,
                   const std::function<Value()>& if_false, bool keeps_types) {
  if (ir::is_constant(condition)) return ir::is_true(condition) ? if_true() : if_false();
  std::vector<Value> sides(2);
  ir::Block first = capture([&] { sides[0] = if_true(); });
  ir::Block second = capture([&] { sides[1] = if_false(); });
  constexpr int kLargestRepeated = 60;
  if (ir::may_change_memory(module(), first) || ir::may_change_memory(module(), second) ||
      (!condition->uniform && condition->size > kLargestRepeated && !(first.empty() && second.empty()))) {
    condition = let("condition", condition);
  }
  branch(condition, std::move(first), std::move(second));
  const Combine pick = [&](const std::vector<Expr>& leaves, const std::string&) {
    return ir::select(condition, leaves[0], leaves[1]);
  };
  Value joined = keeps_types ? join_exactly(sides, pick) : join(sides, pick);
  if (joined.kind == Value::Kind::Conflict) {
    refuse(fmt::format("this may be {}, which a kernel cannot choose between as it runs", joined.object.name),
           "use an if statement, and do the work in each branch");
  }
  return joined;
}

Value Code::for_each_type(const std::vector<Value>& operands, const NumberFunction& lower) {
  std::vector<Number> numbers;
  for (const Value& operand : operands) {
    if (!operand.is_numeric()) refuse(fmt::format("a number is needed here, not {}", describe(operand)));
    if (operand.kind == Value::Kind::Number) numbers.push_back(operand.number);
  }
  if (numbers.size() == operands.size()) return lower(numbers);
  std::vector<Value> repeatable;
  repeatable.reserve(operands.size());
  for (const Value& operand : operands) repeatable.push_back(cheap(operand));
  return distribute(repeatable, {}, 0, lower);
}

Expr Code::for_each_type(const Value& operand, const std::function<Expr(const Number&)>& lower) {
  const auto lower_one = [&](const std::vector<Number>& numbers) { return Value(Number{lower(numbers[0])}); };
  return for_each_type({operand}, lower_one).number.expr;
}

Value Code::distribute(const std::vector<Value>& operands, std::vector<Number> chosen, std::size_t first_type,
                       const NumberFunction& lower) {
  if (chosen.size() == operands.size()) return lower(chosen);
  const Value& operand = operands[chosen.size()];
  const auto with = [&](Number number) {
    std::vector<Number> longer = chosen;
    longer.push_back(std::move(number));
    return distribute(operands, std::move(longer), 0, lower);
  };
  if (operand.kind == Value::Kind::Number) return with(operand.number);
  const NumberType type = operand.mixed.types[first_type];
  const auto as_this_type = [&] { return with(alternative(operand.mixed, type)); };
  if (first_type + 1 == operand.mixed.types.size()) return as_this_type();
  return choose(
      has_type(operand.mixed, type), as_this_type,
      [&] { return distribute(operands, chosen, first_type + 1, lower); }, true);
}

}  // namespace pyker::frontend
