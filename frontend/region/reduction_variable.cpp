#include "frontend/region/reduction_variable.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "frontend/lower/arrays/views.h"
#include "frontend/lower/numbers/complex_numbers.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/session.h"
#include "frontend/lower/values/bindings.h"
#include "frontend/lower/values/join.h"
#include "frontend/lower/values/operators.h"
#include "ir/reductions.h"

namespace pyker::frontend {
namespace {

using ir::AtomicOp;
using Carry = Carried::Kind;
using Form = PartialResult::Form;
using Kind = Value::Kind;

constexpr NumberType kPythonInt{DType::Int64, true};
/// As a 64-bit mask leaves one.
constexpr NumberType kUnsignedInt{DType::UInt64, true};

/// The kernel's own, since no function inside the loop may mention a reduced name.
const Locals& locals_of(const Code& code) {
  return code.session.locals_of(*code.session.call_stack[0].first, {});
}

/// Empty unless it is a number on every path.
std::vector<NumberType> types_of(const Value& value) {
  if (value.kind == Kind::Mixed) return value.mixed.types;
  if (value.is_scalar()) return {type_of(value)};
  std::vector<NumberType> types;
  for (const Value& each : value.elements) {
    const std::vector<NumberType> own = types_of(each);
    if (value.kind != Kind::Choice || own.empty()) return {};
    types.insert(types.end(), own.begin(), own.end());
  }
  return types;
}

template <typename Types>
NumberType promote_all(const Code& code, const Types& types) {
  NumberType common = *types.begin();
  for (const NumberType type : types) common = type == common ? common : promote(code, common, type);
  return common;
}

/// Refuses a value that is no number.
NumberType common_type(const Code& code, const Carried& carried, const Value& value) {
  const std::vector<NumberType> types = types_of(value);
  if (!types.empty()) return promote_all(code, types);
  refuse(
      carried.span,
      fmt::format(
          "a parallel loop can reduce only numbers and arrays, and keeps their shapes, but '{}' is {} here",
          carried.name, describe(value)),
      value.is_array() ? "start from an array of the result's shape and dtype, such as np.zeros(n)"
                       : "give each of its numbers a name of its own");
}

}  // namespace

void set_flag(Code& code, const std::string& flag) {
  if (const auto local = locals_of(code).find(flag))
    code.bindings->assign(*local, python_bool(ir::boolean(true)));
}

Value value_of_local(const Code& code, const std::string& name) {
  const std::optional<std::size_t> local = locals_of(code).find(name);
  if (!local || code.bindings->get(*local).kind == Kind::Failed) throw AlreadyReported();
  return code.bindings->get(*local);
}

ReductionVariable::ReductionVariable(const Code& code, const Carried& carried, Value first, Terms& terms)
    : carried_(carried),
      first_(std::move(first)),
      first_type_(common_type(code, carried, first_)),
      known_(terms),
      terms_(terms) {}

bool ReductionVariable::is_extreme() const {
  return carried_.kind == Carry::Min || carried_.kind == Carry::Max;
}
bool ReductionVariable::is_truth() const { return carried_.kind == Carry::And || carried_.kind == Carry::Or; }

AtomicOp ReductionVariable::op() const {
  // In the order of Carried::Kind.
  constexpr std::array kFolds{AtomicOp::Add,     AtomicOp::Multiply, AtomicOp::And, AtomicOp::Or,
                              AtomicOp::Xor,     AtomicOp::Min,      AtomicOp::Max, AtomicOp::Minimum,
                              AtomicOp::Maximum, AtomicOp::And,      AtomicOp::Or};
  return kFolds[static_cast<int>(carried_.kind)];
}

bool ReductionVariable::has_new_terms() const {
  return terms_ != known_ && ((!is_extreme() && !is_truth()) || compares_as(terms_) || compares_as(known_));
}

bool ReductionVariable::may_need_order() const {
  return std::ranges::count(partials_, Form::Ranged, &PartialResult::form) > 0;
}

std::string ReductionVariable::flag_for(NumberType type) const {
  return fmt::format("{}.met{}", name(), type.tag());
}

std::vector<std::string> ReductionVariable::flags() const {
  if (is_truth()) return {flag_for(first_type_)};
  std::vector<std::string> names;
  for (const PartialResult& partial : partials_) {
    if (partial.type != first_type_) names.push_back(flag_for(partial.type));
  }
  return names;
}

Value ReductionVariable::start(Code& code) {
  if (!is_extreme() && !is_truth()) return start_partials(code);
  if (!compares_as(known_)) return first_;
  return Number{to_operand(code, first_.number, known_.types.begin()->dtype)};
}

Form ReductionVariable::form_for(const Code& code, NumberType type, NumberType widest) const {
  const bool is_sum = carried_.kind == Carry::Sum;
  if (!is_sum && carried_.kind != Carry::Product) return Form::Plain;
  if (is_inexact(type.dtype)) return is_sum || code.options.fastmath.reassociate ? Form::Plain : Form::Ranged;
  const auto refuse_order = [&](const char* what) {
    refuse(carried_.span,
           fmt::format("'{}' {} {} until a term makes it {}, so the order of the iterations matters", name(),
                       what, describe(type), describe(widest)),
           fmt::format("start from np.{}({})", abi::name_of(widest.dtype), is_sum ? 0 : 1));
  };
  const Form exact = is_sum ? Form::Wide : Form::Checked;
  if (!type.weak) {
    if (type == widest) return Form::Plain;
    if (abi::size_of(type.dtype) < 8) refuse_order("wraps as");
    return exact;
  }
  // Python raises if it does not fit when it meets NumPy's integer.
  if (!is_inexact(widest.dtype) && !widest.weak && widest.dtype != DType::Int64) {
    if (!is_sum) refuse_order("is");
    return Form::Bounded;
  }
  const bool may_wrap = code.options.fastmath.wrap && !is_inexact(widest.dtype);
  return may_wrap || (is_sum && known_.are_small) ? Form::Plain : exact;
}

Value ReductionVariable::start_partials(Code& code) {
  if (known_.types.empty()) return python_int(0);
  const NumberType widest = promote_all(code, known_.types);
  for (const NumberType type : known_.types) {
    partials_.emplace_back(code.module(), name(), op(), type, form_for(code, type, widest),
                           abi::part_of(widest.dtype) == DType::Float64);
  }
  gathers_ = partials_.size() == 1 && partials_[0].form == Form::Plain;
  if (!gathers_) return python_int(0);
  // NumPy's int64 adds and multiplies with no checks.
  const bool weak = widest.weak && (widest != kPythonInt || carried_.kind > Carry::Product);
  const Number identity{ir::identity_of(op(), abi::part_of(widest.dtype)), weak};
  if (!abi::is_complex(widest.dtype)) return identity;
  return Value::complex(identity, Number{ir::identity_of(AtomicOp::Add, identity.dtype()), weak});
}

NumberType ReductionVariable::type_with(const Code& code, NumberType term) const {
  // NumPy's float64 is a Python float too, so Python's complex numbers take it themselves.
  if (first_type_.weak && abi::is_complex(first_type_.dtype) && term.dtype == DType::Float64)
    term.weak = true;
  const NumberType type = promote(code, first_type_, term);
  if (type == kPythonInt && term == kUnsignedInt && carried_.kind != Carry::Product &&
      carried_.kind <= Carry::BitXor)
    return term;
  if (carried_.kind == Carry::Sum || carried_.kind == Carry::Product)
    return type == NumberType{DType::Bool, true} ? kPythonInt : type;
  if (abi::is_complex(type.dtype))
    refuse(carried_.span, "a parallel loop can only add and multiply complex numbers");
  if (carried_.kind == Carry::Minimum || carried_.kind == Carry::Maximum) return {type.dtype};
  if (is_inexact(type.dtype))
    refuse(carried_.span,
           fmt::format("& | and ^ do not work on {} and {}", describe(first_type_), describe(term)),
           "they need integers that have a common type");
  return type;
}

Value ReductionVariable::take(Code& code, const Value& term, bool is_subtracted) {
  if (!is_truth() && !is_extreme()) {
    const bool is_element = term.is_array() && term.array.rank() == 0;
    return accumulate(code, is_element ? load_element(code, term) : term, is_subtracted);
  }
  for (const NumberType type : types_of(term)) terms_.types.insert(type);
  if (is_truth()) {
    leave_conditional(code);
    set_flag(code, flag_for(first_type_));
  }
  return term;
}

Value ReductionVariable::accumulate(Code& code, const Value& term, bool is_subtracted) {
  // As a case of a Choice, this makes it a TypeError at run time.
  if (term.is_none()) code.refuse(fmt::format("'{}' cannot be combined with None", name()));
  const NumberType common = common_type(code, carried_, term);
  const bool is_zero = term.kind == Kind::Number && !term.number.huge && ir::is_false(term.number.expr);
  if (carried_.kind == Carry::Sum && is_zero && type_with(code, common) == first_type_) return term;

  for (const NumberType type : types_of(term)) terms_.types.insert(type_with(code, type));
  if (term.kind == Kind::Mixed || type_with(code, common) == kPythonInt || common == kUnsignedInt) {
    terms_.are_small = terms_.are_small && term.kind == Kind::Number && !term.number.huge &&
                       surely_fits(term.number.expr, DType::Int16);
  }
  if (has_new_terms()) return python_int(0);
  if (gathers_) {
    set_flag(code, flag_for(partials_[0].type));
    return abi::is_complex(partials_[0].type.dtype) ? to_complex(code, term, partials_[0].type) : term;
  }
  return code.for_each_form({term}, [&](const std::vector<Value>& forms) {
    const NumberType type = type_with(code, type_of(forms[0]));
    std::ranges::find(partials_, type, &PartialResult::type)->contribute(code, forms[0], is_subtracted);
    set_flag(code, flag_for(type));
    return Value(python_int(0));
  });
}

void ReductionVariable::enter_conditional(const Code& code) {
  earlier_values_ = code.bindings->state;
  earlier_assignments_ = code.assignments;
  const Locals& locals = locals_of(code);
  for (std::size_t local = 0; local < locals.size(); ++local) {
    for_each_part(code.bindings->get(local), [&](const Value& part) {
      if (part.is_array()) earlier_buffers_.insert(part.array.buffer);
    });
  }
}

void ReductionVariable::leave_conditional(const Code& code) const {
  if (code.assignments == earlier_assignments_) return;
  for (const std::size_t local : earlier_values_.differences(code.bindings->state)) {
    const auto earlier = earlier_values_.at(local);
    if (earlier && any_part(*earlier, [](const Value& part) { return part.kind == Kind::Instance; }))
      throw CompileError({set_by_order(carried_, locals_of(code).name(local))});
  }
}

void ReductionVariable::finish(Code& code, Results& results) const {
  code.span = carried_.span;
  const Value value = value_of_local(code, name());
  if (is_extreme()) return finish_extreme(code, results, value);
  if (is_truth()) return finish_truth(code, results, value);
  if (gathers_) partials_[0].contribute(code, value);
  for (const PartialResult& partial : partials_) {
    results.fold(partial, partial.type == first_type_
                              ? ir::boolean(true)
                              : value_of_local(code, flag_for(partial.type)).number.expr);
  }
}

bool ReductionVariable::compares_as(const Terms& terms) const {
  if (!is_extreme() || terms.types.size() != 1 || !carried_.companions.empty()) return false;
  const NumberType type = *terms.types.begin();
  // A term that ties with the rounded value could not be told from it.
  const bool hides_ties = carried_.later_wins && type.dtype != DType::Float64;
  return first_.kind == Kind::Number && first_type_.weak && !type.weak && abi::is_float(type.dtype) &&
         !hides_ties;
}

/// Only terms compete across iterations, so the key has a type that holds those, whatever the first value's.
Expr ReductionVariable::key_of(Code& code, const Value& value, const Expr& is_better) const {
  const auto any_term = [&](const auto& test) { return std::ranges::any_of(terms_.types, test); };
  DType key =
      any_term([](NumberType type) { return type.dtype == DType::UInt64; }) ? DType::UInt64 : DType::Int64;
  if (any_term([](NumberType type) { return is_inexact(type.dtype); })) {
    key = any_term([](NumberType type) { return !ir::converts_exactly(type.dtype, DType::Float32); })
              ? code.python_float_type()
              : DType::Float32;
    if (any_term([](NumberType type) { return type.dtype == DType::Float64; })) key = DType::Float64;
  }
  return code.for_each_type(value, [&](const Number& number) {
    refuse_huge(code, number);
    Expr converted = ir::cast(key, number.expr);
    if (!terms_.types.contains(number.type()) || ir::converts_exactly(number.dtype(), key) ||
        abi::is_float(number.dtype()))
      return converted;
    const Expr is_exact = key == DType::UInt64
                              ? ir::binary(Op::GreaterEqual, number.expr, ir::integer(0, number.dtype()))
                              : ir::binary(Op::Less, ir::unary(Op::Abs, converted),
                                           ir::real(key == DType::Float64 ? 0x1p53 : 0x1p24, key));
    code.check(
        ir::binary(Op::Or, ir::unary(Op::Not, is_better), is_exact), "OverflowError",
        fmt::format("no one type holds all that '{}' is compared with: convert the terms to one", name()));
    return converted;
  });
}

void ReductionVariable::finish_extreme(Code& code, Results& results, const Value& value) const {
  const NumberType type = common_type(code, carried_, value);
  if (value.kind != Kind::Mixed && carried_.companions.empty()) {
    const PartialResult partial(code.module(), name(), op(), type);
    partial.contribute(code, value);
    return results.fold(partial);
  }
  std::vector<std::string> names{name()};
  std::vector<Value> values{value};
  for (const std::string& companion : carried_.companions) {
    names.push_back(companion);
    values.push_back(value_of_local(code, companion));
  }
  Expr is_better;
  if (carried_.companions.empty()) {
    const auto beats = op() == AtomicOp::Min ? syntax::Operator::Less : syntax::Operator::Greater;
    // A value of another type is a term, even if it only ties.
    is_better = code.for_each_type(value, [&](const Number& number) {
      return number.type() != first_type_ ? ir::boolean(true)
                                          : truth(code, comparison(code, beats, number, first_));
    });
  } else {
    is_better = is_set(values[1]);
  }
  is_better = code.cheap(is_better, "is_better");
  const Expr order = ir::item_number();
  results.choose(names, values, op(), carried_.later_wins ? order : ir::unary(Op::Negate, order),
                 key_of(code, value, is_better), is_better);
}

void ReductionVariable::finish_truth(Code& code, Results& results, const Value& value) const {
  const NumberType type = common_type(code, carried_, value);
  const bool has_one_type = std::ranges::all_of(terms_.types, [&](NumberType term) { return term == type; });
  if (type.dtype == DType::Bool && (has_one_type || carried_.later_wins)) {
    const PartialResult partial(code.module(), name(), op(), type);
    partial.contribute(code, value);
    if (value.kind != Kind::Mixed || !first_type_.weak) return results.fold(partial);
    // Python's own bool stays as it is until another value takes its place.
    const Expr differs = ir::binary(Op::NotEqual, truth(code, value), first_.number.expr);
    return results.fold(partial, ir::binary(Op::Or, has_type(value.mixed, type), differs));
  }
  if (carried_.later_wins) {
    code.refuse(
        fmt::format("with numbers, `and` and `or` give one of their operands, so '{}' must come first",
                    name()),
        "or make the other operand a bool");
  }
  // The first value that decides it wins, and failing that the last.
  const Expr order = ir::item_number();
  const Expr decides = ir::binary(Op::Equal, truth(code, value), ir::boolean(carried_.kind == Carry::Or));
  results.choose({name()}, {value}, AtomicOp::Max, ir::select(decides, ir::unary(Op::Negate, order), order),
                 ir::cast(DType::Int32, decides), value_of_local(code, flag_for(first_type_)).number.expr);
}

}  // namespace pyker::frontend
