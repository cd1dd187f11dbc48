#include "frontend/lower/code_builder.h"

#include <fmt/core.h>

#include "frontend/diagnostic.h"
#include "frontend/limits.h"
#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/budget.h"
#include "frontend/lower/hidden_arguments.h"
#include "frontend/lower/session.h"
#include "frontend/lower/values/bindings.h"
#include "frontend/lower/values/join.h"
#include "ir/analysis/usage.h"
#include "ir/traverse.h"

namespace pyker::frontend {
namespace {

/// Each combination of arrays gets loops of its own, so a few operations could take minutes to compile.
void refuse_many_arrays(const Code& code, const std::vector<Value>& operands) {
  constexpr std::ptrdiff_t kMostCombinations = 128;
  std::ptrdiff_t combinations = 1;
  for (const Value& operand : operands) {
    if (operand.kind != Value::Kind::Choice) continue;
    combinations *= std::max<std::ptrdiff_t>(1, std::ranges::count_if(operand.elements, &Value::is_array));
    if (combinations > kMostCombinations) {
      code.refuse("this could work on too many different arrays, depending on the path taken",
                  "keep one array under each name, and update it in place, as in a[:] = ...");
    }
  }
}

/// As with a sum of arrays that starts as 0, or with what is made from one. Code seldom suits both ranks.
bool varies_in_rank(const Value& value, const Value& choice) {
  return std::ranges::any_of(choice.elements, [&](const Value& each) {
    return each.is_array() &&
           (value.is_scalar() || (value.is_array() && value.array.rank() != each.array.rank()));
  });
}

}  // namespace

Code::Code(Session& session, bool is_prelude)
    : Builder(session.module),
      session(session),
      options(session.options),
      is_prelude(is_prelude),
      ints_wrap(is_prelude || options.fastmath.wrap) {}

void Code::refuse(std::string message, std::string note) const {
  frontend::refuse(span, std::move(message), std::move(note));
}

void Code::refuse_attribute(std::string message, const std::string& note) const {
  throw MissingAttribute({Diagnostic(span, std::move(message), std::vector(note.empty() ? 0 : 1, note))});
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

Expr Code::kept_if_handle(const Expr& leaf, const std::string& suffix) {
  return is_in_program() && suffix.ends_with(kHandleSuffix) ? let("array", leaf) : leaf;
}

Value Code::snapshot(const Value& value, const std::string& name) {
  return detached(materialised(*this, value, name), name);
}

Value Code::detached(const Value& value, const std::string& name) {
  return map_leaves(value, [&](const Expr& leaf, const std::string& suffix) {
    if (leaf->uniform) return leaf;
    Expr copy = let(name + suffix, leaf);
    module().variables[copy->id].is_temporary =
        options.keeps_structure && leaf->kind == ir::Node::Kind::Variable;
    return copy;
  });
}

Value Code::after(std::vector<Value>& earlier, const std::function<Value()>& lower) {
  if (earlier.size() > 1) check_size(*this, earlier);
  Value later;
  const int assigned = assignments;
  const std::size_t buffers = module().buffers.size();
  const Pinning pinning(bindings, earlier);
  ir::Block effects = capture([&] { later = lower(); });
  if (assignments != assigned || (!effects.empty() && ir::may_change_memory(module(), effects, buffers))) {
    for (Value& value : earlier) value = snapshot(value);
  }
  append(std::move(effects));
  return later;
}

Value Code::choose(Expr condition, const std::function<Value()>& if_true,
                   const std::function<Value()>& if_false) {
  take_steps(*this);
  condition = specialised_test(*this, condition);
  if (ir::is_constant(condition)) return ir::is_true(condition) ? if_true() : if_false();
  const int assigned = assignments;
  const std::size_t buffers = module().buffers.size();
  const Bindings::State before = bindings != nullptr ? bindings->state : Bindings::State();
  std::vector<Value> sides(2);
  std::vector<ir::Block> blocks(2);
  std::vector<Bindings::State> ends(2);
  for (const int side : {0, 1}) {
    blocks[side] = capture([&] { sides[side] = side == 0 ? if_true() : if_false(); });
    if (bindings != nullptr) ends[side] = std::exchange(bindings->state, before);
  }
  // If either side assigns, the names' own variables may change on both, where they meet.
  for (int side = 0; side < 2 && assignments != assigned; ++side) {
    blocks[side] = capture([&] {
      append(std::move(blocks[side]));
      sides[side] = snapshot(sides[side]);
    });
  }
  if (!before.differences(ends[0]).empty() || !before.differences(ends[1]).empty()) {
    std::vector<ir::Block> copies;
    bindings->state = bindings->merge({ends.data(), &ends[1]}, nullptr, copies);
    for (const int side : {0, 1})
      blocks[side].insert(blocks[side].end(), copies[side].begin(), copies[side].end());
  }
  constexpr int kLargestRepeated = 60;
  if (assignments != assigned || ir::may_change_memory(module(), blocks[0], buffers) ||
      ir::may_change_memory(module(), blocks[1], buffers) ||
      (!condition->uniform && condition->size > kLargestRepeated &&
       !(blocks[0].empty() && blocks[1].empty()))) {
    condition = let("condition", condition);
  }
  branch(condition, std::move(blocks[0]), std::move(blocks[1]));
  const Combine pick = [&](const std::vector<Expr>& leaves, const std::string& suffix) {
    return kept_if_handle(ir::select(condition, leaves[0], leaves[1]), suffix);
  };
  return join(sides, pick);
}

Value Code::one_of(std::size_t count, const std::function<Expr(std::size_t)>& is_taken,
                   const std::function<Value(std::size_t)>& lower, std::size_t first) {
  if (first + 1 == count) return lower(first);
  return choose(
      is_taken(first), [&] { return lower(first); },
      [&] { return one_of(count, is_taken, lower, first + 1); });
}

Value Code::for_each_case(const std::vector<Value>& operands, const ValueFunction& lower, bool any_may_fail) {
  require_stack(span);
  const auto found = std::ranges::find(operands, Value::Kind::Choice, &Value::kind);
  if (found == operands.end()) return lower(operands);
  refuse_many_arrays(*this, operands);
  const Value choice = cheap(*found);
  std::vector<std::size_t> cases;
  for (std::size_t index = 0; index < choice.elements.size(); ++index) {
    if (choice.elements[index].kind != Value::Kind::Undefined) cases.push_back(index);
  }
  std::optional<CompileError> refusal;
  bool any_works = false;
  const auto lower_case = [&](std::size_t place) {
    std::vector<Value> chosen = operands;
    const Value& value = chosen[found - operands.begin()] = choice.elements[cases[place]];
    try {
      Value result;
      append(capture([&] { result = for_each_case(chosen, lower, any_may_fail); }));
      any_works = true;
      return result;
    } catch (const LimitError&) {
      throw;
    } catch (const CompileError& error) {
      const bool is_stand_in = value.is_none() || (is_in_program() && varies_in_rank(value, choice));
      if (!is_stand_in && !(any_may_fail && dynamic_cast<const MissingAttribute*>(&error) != nullptr)) throw;
      refusal = error;
      check(ir::boolean(false), any_may_fail ? "AttributeError" : "TypeError",
            error.diagnostics().front().message);
      return Value::of_kind(Value::Kind::Undefined);
    }
  };
  Value result = one_of(
      cases.size(), [&](std::size_t place) { return has_case(choice, cases[place]); }, lower_case);
  if (!any_works) throw CompileError(refusal->diagnostics());
  return result;
}

Value Code::for_each_form(const std::vector<Value>& operands, const ValueFunction& lower) {
  return for_each_case(operands, [&](const std::vector<Value>& cases) {
    const auto found = std::ranges::find(cases, Value::Kind::Mixed, &Value::kind);
    if (found == cases.end()) return lower(cases);
    std::vector<Value> chosen;
    chosen.reserve(cases.size());
    for (const Value& operand : cases) chosen.push_back(cheap(operand));
    Value& operand = chosen[found - cases.begin()];
    const Mixed mixed = operand.mixed;
    return one_of(
        mixed.types.size(), [&](std::size_t index) { return has_type(mixed, mixed.types[index]); },
        [&](std::size_t index) {
          operand = alternative(mixed, mixed.types[index]);
          return for_each_form(chosen, lower);
        });
  });
}

Value Code::for_each_type(const std::vector<Value>& operands, const NumberFunction& lower) {
  return for_each_form(operands, [&](const std::vector<Value>& forms) {
    std::vector<Number> numbers;
    for (const Value& form : forms) {
      if (!form.is_numeric()) refuse(fmt::format("a real number is needed here, not {}", describe(form)));
      numbers.push_back(form.number);
    }
    return lower(numbers);
  });
}

Expr Code::for_each_type(const Value& operand, const std::function<Expr(const Number&)>& lower) {
  if (operand.kind == Value::Kind::Number) return lower(operand.number);
  const auto lower_one = [&](const std::vector<Number>& numbers) { return Value(Number{lower(numbers[0])}); };
  return for_each_type({operand}, lower_one).number.expr;
}

}  // namespace pyker::frontend
