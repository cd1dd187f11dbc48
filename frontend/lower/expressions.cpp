#include "frontend/lower/expressions.h"

#include <fmt/core.h>

#include <span>

#include "frontend/limits.h"
#include "frontend/lower/budget.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/lower/desugar.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/numbers/numba_rules.h"
#include "frontend/lower/unsupported.h"
#include "frontend/lower/values/attributes.h"
#include "frontend/lower/values/join.h"
#include "frontend/lower/values/operators.h"
#include "frontend/lower/values/sequences.h"
#include "frontend/lower/values/subscripts.h"
#include "frontend/program/lists.h"
#include "frontend/program/texts.h"

namespace pyker::frontend {
namespace {

using Kind = syntax::Expr::Kind;
using syntax::Operator;

/// How an expression such as `config.size` is written.
std::string dotted_name(const syntax::Expr& expr) {
  if (expr.kind != Kind::Attribute || expr.operands[0].text.empty()) return expr.text;
  return dotted_name(expr.operands[0]) + "." + expr.text;
}

/// The value of a name on the paths that have set it.
Value where_set(Code& code, Value value, const std::string& name, bool is_captured) {
  if (value.kind != Value::Kind::Mixed && value.kind != Value::Kind::Choice) return value;
  code.check(is_set(value), is_captured ? "NameError" : "UnboundLocalError",
             fmt::format("cannot access {} variable '{}' where it is not associated with a value",
                         is_captured ? "free" : "local", name));
  if (std::exchange(value.mixed.may_be_unset, false) && value.mixed.types.size() == 1)
    return alternative(value.mixed, value.mixed.types[0]);
  const auto unset = std::ranges::find(value.elements, Value::Kind::Unset, &Value::kind);
  if (unset == value.elements.end()) return value;
  unset->kind = Value::Kind::Undefined;
  const auto is_defined = [](const Value& each) { return each.kind != Value::Kind::Undefined; };
  return std::ranges::count_if(value.elements, is_defined) == 1
             ? *std::ranges::find_if(value.elements, is_defined)
             : value;
}

}  // namespace

bool is_never_reached(const Code& code, const std::vector<Value>& values) {
  // The prelude makes such values on purpose, for names that it sets later.
  return !code.is_prelude && std::ranges::count(values, Value::Kind::Undefined, &Value::kind) > 0;
}

Value Expressions::lower(const syntax::Expr& expr) {
  const AtSpan at(code, expr.span);
  const std::size_t mark = shared_.size();
  const int assignments = code.assignments;
  require_stack(code.span);
  Value value =
      follows_numba(code) ? numba_expression(*this, expr, [&] { return dispatch(expr); }) : dispatch(expr);
  take_steps(code, check_size(code, {&value, 1}));
  if (value.kind == Value::Kind::Number) value.number.expr = shallow(code, value.number.expr);
  if (code.assignments != assignments) {
    std::vector<std::size_t> reading;
    capture(value, reading);
  }
  if (shared_.size() > mark) unshare(mark, assignments, value);
  return value;
}

Value Expressions::lower_sequence(const syntax::Expr& expr) {
  const AtSpan at(code, expr.span);
  if (expr.kind == Kind::List && code.is_in_program()) return list_as_tuple(tuple(expr, true).elements);
  if (expr.kind == Kind::List || expr.kind == Kind::Tuple) return tuple(expr, true);
  if (expr.kind != Kind::ListComprehension) return lower(expr);
  return code.is_in_program() && !code.is_prelude ? with_effects_done(generator(expr)) : generator(expr);
}

Value Expressions::lower_kept(const syntax::Expr& expr) {
  return expr.kind == Kind::ListComprehension && code.is_in_program() ? lower(expr) : lower_sequence(expr);
}

Value Expressions::dispatch(const syntax::Expr& expr) {
  const auto& operands = expr.operands;
  switch (expr.kind) {
    case Kind::Name: return name(expr);
    case Kind::Integer:
      if (!expr.integer) code.refuse("this integer does not fit in 64 bits", "write it as a float");
      return wide_constant(*expr.integer);
    case Kind::Float: return Number{ir::real(expr.real, code.python_float_type()), true};
    case Kind::Imaginary:
      return Value::complex({ir::real(0, code.python_float_type()), true},
                            {ir::real(expr.real, code.python_float_type()), true});
    case Kind::True:
    case Kind::False: return python_bool(ir::boolean(expr.kind == Kind::True));
    case Kind::Absent:
    case Kind::None: return Value::none();
    case Kind::Ellipsis: return Value::library("builtins.Ellipsis");
    case Kind::String: return Value::string(expr.text);
    case Kind::FormattedString:
      if (!expr.text.empty()) code.refuse("a kernel cannot use a template string", "use an f-string");
      return Value::special(Special::FormattedString, lower_all(operands));
    case Kind::FormattedValue: {
      Value field = Value::special(Special::FormattedField, lower_all(operands));
      // The text is made now, so it must not show later stores.
      Value& shown = field.elements[0];
      shown = code.is_in_program() ? as_it_is_now(code, shown)
              : shown.is_array()   ? call_library(code, "ndarray.copy", {{shown}})
                                   : shown;
      field.elements.push_back(Value::string(expr.text));
      return field;
    }
    case Kind::Attribute: return attribute(expr);
    case Kind::Subscript: {
      std::vector<Value> base{lower_kept(operands[0])};
      const Value index = code.after(base, [&] { return lower(operands[1]); });
      if (is_never_reached(code, {base[0], index})) return Value::of_kind(Value::Kind::Undefined);
      return get_item(code, base[0], index);
    }
    case Kind::Slice: return Value::special(Special::Slice, lower_all(operands));
    case Kind::Call: return call(expr);
    case Kind::Tuple: return tuple(expr, false);
    case Kind::Unary:
      if (expr.ops[0] == Operator::Not) return python_bool(ir::unary(Op::Not, condition(operands[0])));
      return unary_operation(code, expr.ops[0], lower(operands[0]));
    case Kind::Binary: {
      const std::vector<Value> values = lower_all(operands);
      if (is_never_reached(code, values)) return Value::of_kind(Value::Kind::Undefined);
      return binary_operation(code, expr.ops[0], values[0], values[1]);
    }
    case Kind::Boolean: return boolean(expr, 0, false);
    case Kind::Compare: return chain(expr, 0, lower(operands[0]), false);
    case Kind::Conditional:
      return code.choose(
          condition(operands[0]), [&] { return lower(operands[1]); }, [&] { return lower(operands[2]); });
    case Kind::Named: return named(expr);
    case Kind::Lambda:
      return closure(session_.definition_for(
          &expr, [&] { return function_returning("<lambda>", expr.parameters, operands[0]); }));
    case Kind::Generator: return generator(expr);
    case Kind::List:
      if (!code.is_in_program()) refuse_unsupported(expr);
      return make_list(code, tuple(expr, false).elements);
    case Kind::ListComprehension:
      if (!code.is_in_program()) refuse_unsupported(expr);
      return collect(code, generator(expr));
    default: refuse_unsupported(expr);
  }
}

Expr Expressions::condition(const syntax::Expr& expr) {
  const AtSpan at(code, expr.span);
  const std::size_t mark = shared_.size();
  const int assignments = code.assignments;
  take_steps(code);
  Expr holds = expr.kind == Kind::Boolean   ? boolean(expr, 0, true).number.expr
               : expr.kind == Kind::Compare ? chain(expr, 0, lower(expr.operands[0]), true).number.expr
                                            : truth(code, dispatch(expr));
  if (shared_.size() > mark) unshare(mark, assignments, Value::none());
  return holds;
}

std::vector<Value> Expressions::lower_all(const std::vector<syntax::Expr>& exprs) {
  std::vector<Value> values;
  values.reserve(exprs.size());
  for (const syntax::Expr& expr : exprs)
    values.push_back(values.empty() ? lower(expr) : code.after(values, [&] { return lower(expr); }));
  return values;
}

Value Expressions::tuple(const syntax::Expr& expr, bool takes_sequences) {
  require_stack(code.span);
  std::vector<Value> items;
  for (const syntax::Expr& item : expr.operands) {
    if (item.kind != Kind::Starred) {
      items.push_back(
          code.after(items, [&] { return takes_sequences ? lower_sequence(item) : lower(item); }));
      continue;
    }
    Value more =
        code.after(items, [&] { return Value::tuple(unpack(code, lower_sequence(item.operands[0]))); });
    std::ranges::move(more.elements, std::back_inserter(items));
  }
  return Value::tuple(std::move(items));
}

Value Expressions::name(const syntax::Expr& expr) {
  if (const auto number = locals.find(expr.text)) return local(*number);
  if (expr.text.find('.') != std::string::npos) return library_value(code, expr.text);
  if (function_ == kPrelude) return prelude_global(expr.text);
  const std::optional<Object> object = session_.environment.lookup(function_, expr.text);
  if (!object) {
    std::vector<std::string> names = locals.names();
    for (std::string& each : session_.environment.names_in(function_)) names.push_back(std::move(each));
    code.refuse(fmt::format("name '{}' is not defined", expr.text), did_you_mean(expr.text, names));
  }
  if (object->kind == Object::Kind::Unsupported && (expr.text == "NotImplemented" || expr.text == "Ellipsis"))
    return Value::library("builtins." + expr.text);
  return session_.value_of(code, *object, expr.text);
}

Value Expressions::local(std::size_t number) {
  const Value::Kind kind = bindings.get(number).kind;
  if (kind == Value::Kind::Number) return bindings.get(number);
  if (kind == Value::Kind::Failed) throw AlreadyReported();
  const std::string& name = locals.name(number);
  if (kind == Value::Kind::Unset) {
    code.refuse(fmt::format("'{}' is read before it is given a value", name),
                "assign to it on an earlier line");
  }
  if (bindings.get(number).is_special(Special::Recursion)) {
    code.refuse(fmt::format("'{}' calls itself, and a kernel cannot recurse", name), "rewrite it as a loop");
  }
  Value value = where_set(code, share({number}), name, locals.is_captured(number));
  std::vector<std::size_t> reading{number};
  capture(value, reading);
  return value;
}

Value Expressions::attribute(const syntax::Expr& expr) {
  if (auto value = expr.text == "value" ? enum_part(expr.operands[0], &Object::has_enum_value) : std::nullopt)
    return *value;
  const auto path = field_path(expr);
  if (!path) return get_attribute(code, lower(expr.operands[0]), expr.text, dotted_name(expr));
  Value field = share(*path);
  std::vector<std::size_t> reading{path->local};
  capture(field, reading);
  return field;
}

Value Expressions::named(const syntax::Expr& expr) {
  const std::optional<std::size_t> target = locals.find(expr.operands[0].text);
  if (!target) code.refuse("a kernel cannot use ':=' here", "assign on a line of its own");
  bind(*target, lower(expr.operands[1]));
  ++code.assignments;
  return local(*target);
}

Arguments Expressions::arguments_of(const syntax::Expr& call, std::vector<Value>& earlier,
                                    bool takes_sequences, const std::vector<const syntax::Expr*>& left_out) {
  const std::size_t first = earlier.size();
  std::vector<std::string> keywords;
  for (const syntax::Expr& argument : std::span(call.operands).subspan(1)) {
    const bool is_keyword = argument.kind == Kind::Keyword && !argument.text.empty();
    if (argument.kind == Kind::Starred && keywords.empty()) {
      Value more = code.after(
          earlier, [&] { return Value::tuple(unpack(code, lower_sequence(argument.operands[0]))); });
      std::ranges::move(more.elements, std::back_inserter(earlier));
      continue;
    }
    if (is_keyword) keywords.push_back(argument.text);
    const syntax::Expr& given = is_keyword ? argument.operands[0] : argument;
    if (std::ranges::count(left_out, &given) > 0) {
      earlier.push_back(Value::none());
      continue;
    }
    earlier.push_back(
        code.after(earlier, [&] { return takes_sequences ? lower_sequence(given) : lower(given); }));
  }
  return {{std::make_move_iterator(earlier.begin() + static_cast<std::ptrdiff_t>(first)),
           std::make_move_iterator(earlier.end())},
          std::move(keywords)};
}

Value Expressions::call(const syntax::Expr& expr) {
  const auto is_librarys = [&](const syntax::Expr& callee) {
    if (callee.kind != Kind::Attribute || callee.text != "append" || callee.operands[0].kind != Kind::Name ||
        locals.find(callee.operands[0].text) || function_ == kPrelude)
      return false;
    const std::optional<Object> holder = session_.environment.lookup(function_, callee.operands[0].text);
    return holder && holder->kind == Object::Kind::Library;
  };
  if (!code.is_in_program() && !is_librarys(expr.operands[0])) refuse_list_methods(expr.operands[0]);
  const std::optional<Value> method = method_of_owned(expr.operands[0]);
  std::vector<Value> earlier{method ? *method : lower(expr.operands[0])};
  if (std::optional<Value> result = call_in_place(expr, earlier[0], method.has_value())) return *result;
  if (earlier[0].is_library("builtins.int") && expr.operands.size() == 2) {
    if (auto value = enum_part(expr.operands[1], &Object::has_enum_int)) return *value;
  }
  const Value& function = earlier[0].is_special(Special::Method) ? earlier[0].elements[0] : earlier[0];
  const bool keeps_iterables = function.is_library("builtins.zip") ||
                               function.is_library("builtins.enumerate") ||
                               function.is_library("builtins.reversed");
  const bool takes_sequences = takes_lists(function) && !(keeps_iterables && code.is_in_program());
  const bool may_stop_early = function.is_library("builtins.any") || function.is_library("builtins.all");
  const int assignments = code.assignments;
  Arguments arguments = arguments_of(expr, earlier, takes_sequences);
  if (is_never_reached(code, arguments.values)) return Value::of_kind(Value::Kind::Undefined);
  if (may_stop_early && expr.operands.size() == 2 && expr.operands[1].kind == Kind::ListComprehension)
    arguments.values[0] = with_effects_done(arguments.values[0]);
  if (code.assignments != assignments) {
    std::vector<std::size_t> reading;
    capture(earlier[0], reading);
    for (Value& argument : arguments.values) capture(argument, reading);
  }
  return call_value(code, earlier[0], std::move(arguments));
}

Value Expressions::boolean(const syntax::Expr& expr, std::size_t first, bool as_bool) {
  const syntax::Expr& operand = expr.operands[first];
  const bool is_last = first + 1 == expr.operands.size();
  Value left = as_bool ? python_bool(condition(operand)) : lower(operand);
  if (is_last) return left;
  if (!as_bool) left = code.cheap(left);
  const bool is_and = expr.ops[0] == Operator::And;
  const std::function<Value()> rest = [&] { return boolean(expr, first + 1, as_bool); };
  const std::function<Value()> decided = [&] {
    return as_bool ? Value(python_bool(ir::boolean(!is_and))) : left;
  };
  return code.choose(truth(code, left), is_and ? rest : decided, is_and ? decided : rest);
}

Value Expressions::chain(const syntax::Expr& expr, std::size_t first, Value left, bool as_bool) {
  const bool is_last = first + 1 == expr.ops.size();
  std::vector<Value> earlier{std::move(left)};
  const bool looks_in = is_last && (expr.ops[first] == Operator::In || expr.ops[first] == Operator::NotIn);
  const syntax::Expr& operand = expr.operands[first + 1];
  Value right = code.after(earlier, [&] {
    return looks_in && (operand.kind == Kind::List || operand.kind == Kind::Set) ? tuple(operand, false)
                                                                                 : lower(operand);
  });
  if (!is_last) right = code.cheap(right);
  if (is_never_reached(code, {earlier[0], right})) return python_bool(ir::boolean(false));
  Value outcome = comparison(code, expr.ops[first], earlier[0], right);
  if (as_bool) outcome = python_bool(truth(code, outcome));
  if (is_last) return outcome;
  return code.choose(
      truth(code, outcome), [&] { return chain(expr, first + 1, right, as_bool); },
      [&] {
        return code.for_each_type({outcome}, [](const std::vector<Number>& type) {
          return Value(Number{ir::boolean(false), type[0].weak});
        });
      });
}

}  // namespace pyker::frontend
