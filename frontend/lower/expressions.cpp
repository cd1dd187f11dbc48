#include "frontend/lower/expressions.h"

#include <fmt/core.h>

#include "frontend/lower/arrays.h"
#include "frontend/lower/conversions.h"
#include "frontend/lower/functions.h"
#include "frontend/lower/join.h"
#include "frontend/lower/library.h"
#include "frontend/lower/operators.h"
#include "frontend/lower/unsupported.h"

namespace pyker::frontend {
namespace {

using Kind = syntax::Expr::Kind;
using syntax::Operator;

/// `tuple[index]`. An index that varies chooses among the elements.
Value tuple_element(Code& code, const std::vector<Value>& elements, const Value& index) {
  const auto count = static_cast<std::int64_t>(elements.size());
  const Expr place = code.cheap(to_index(code, index, "a tuple index"), "index");
  const auto known = ir::integer_value(place);
  if (count == 0 || (known && (*known < -count || *known >= count))) {
    code.refuse(fmt::format("this index is out of range for a tuple of {}", count));
  }
  if (known) return elements[*known < 0 ? *known + count : *known];
  constexpr std::int64_t kLongest = 256;
  if (count > kLongest) {
    code.refuse(fmt::format("a tuple of {} is too long to index as the kernel runs", count),
                "make it a NumPy array");
  }
  code.check(ir::binary(Op::And, ir::binary(Op::GreaterEqual, place, ir::integer(-count)),
                        ir::binary(Op::Less, place, ir::integer(count))),
             "IndexError", "tuple index {0} is out of range", {place});
  const Expr position = code.cheap(ir::binary(Op::Modulo, place, ir::integer(count)), "position");
  Value chosen = join(elements, [&](const std::vector<Expr>& leaves, const std::string&) {
    Expr result = leaves.back();
    for (std::int64_t each = count - 2; each >= 0; --each) {
      result = ir::select(ir::binary(Op::Equal, position, ir::integer(each)), leaves[each], result);
    }
    return result;
  });
  if (chosen.kind == Value::Kind::Conflict) {
    code.refuse(fmt::format("this may be {}, so the index must be a constant", chosen.object.name));
  }
  return chosen;
}

/// How an expression such as `config.size` is written.
std::string dotted_name(const syntax::Expr& expr) {
  if (expr.kind != Kind::Attribute || expr.operands[0].text.empty()) return expr.text;
  return dotted_name(expr.operands[0]) + "." + expr.text;
}

}  // namespace

Value Expressions::lower(const syntax::Expr& expr) {
  const AtSpan at(code, expr.span);
  return dispatch(expr);
}

Value Expressions::dispatch(const syntax::Expr& expr) {
  const auto& operands = expr.operands;
  switch (expr.kind) {
    case Kind::Name: return name(expr);
    case Kind::Integer:
      if (!expr.integer) code.refuse("this integer does not fit in 64 bits", "write it as a float");
      return wide_constant(*expr.integer);
    case Kind::Float: return Number{ir::real(expr.real, code.python_float_type()), true};
    case Kind::True:
    case Kind::False: return python_bool(ir::boolean(expr.kind == Kind::True));
    case Kind::None: return Value::none();
    case Kind::Attribute: return attribute(expr);
    case Kind::Subscript: return subscript(expr);
    case Kind::Call: return call(expr);
    case Kind::Tuple: return Value::tuple(lower_all(operands));
    case Kind::Unary:
      if (expr.ops[0] == Operator::Not) return python_bool(ir::unary(Op::Not, condition(operands[0])));
      return unary_operation(code, expr.ops[0], lower(operands[0]));
    case Kind::Binary: {
      const std::vector<Value> values = lower_all(operands);
      return binary_operation(code, expr.ops[0], values[0], values[1]);
    }
    case Kind::Boolean: return boolean(expr, 0, false);
    case Kind::Compare: return chain(expr, 0, lower(operands[0]), false);
    case Kind::Conditional:
      return code.choose(
          condition(operands[0]), [&] { return lower(operands[1]); }, [&] { return lower(operands[2]); });
    default: refuse_unsupported(expr);
  }
}

Expr Expressions::condition(const syntax::Expr& expr) {
  const AtSpan at(code, expr.span);
  if (expr.kind == Kind::Boolean) return boolean(expr, 0, true).number.expr;
  if (expr.kind == Kind::Compare) return chain(expr, 0, lower(expr.operands[0]), true).number.expr;
  return truth(code, dispatch(expr));
}

std::vector<Value> Expressions::lower_all(const std::vector<syntax::Expr>& exprs, std::size_t first) {
  std::vector<Value> values;
  values.reserve(exprs.size());
  for (std::size_t index = first; index < exprs.size(); ++index) {
    const bool is_keyword = exprs[index].kind == Kind::Keyword && !exprs[index].text.empty();
    const syntax::Expr& expr = is_keyword ? exprs[index].operands[0] : exprs[index];
    values.push_back(values.empty() ? lower(expr) : code.after(values, [&] { return lower(expr); }));
  }
  return values;
}

Value Expressions::name(const syntax::Expr& expr) {
  if (const auto number = locals_.find(expr.text)) return local(*number);
  const std::optional<Object> object = session_.environment.lookup(function_, expr.text);
  if (!object) code.refuse(fmt::format("name '{}' is not defined", expr.text));
  return session_.value_of(code, *object, expr.text);
}

Value Expressions::local(std::size_t number) {
  const std::string& name = locals_.name(number);
  Value value = bindings.get(number);
  if (value.kind == Value::Kind::Failed) throw AlreadyReported();
  if (value.kind == Value::Kind::Unset) {
    code.refuse(fmt::format("'{}' is read before it is given a value", name),
                "assign to it on an earlier line");
  }
  if (value.kind == Value::Kind::Conflict) {
    code.refuse(fmt::format("'{}' may be {} here, which a kernel cannot choose between as it runs", name,
                            value.object.name),
                "give each its own name, and do the work in each branch");
  }
  if (value.mixed.may_be_unset) {
    code.check(
        ir::binary(Op::NotEqual, value.mixed.tag, ir::integer(Mixed::kUnsetTag, DType::Int32)),
        "UnboundLocalError",
        fmt::format("cannot access local variable '{}' where it is not associated with a value", name));
    value.mixed.may_be_unset = false;
    if (value.mixed.types.size() == 1) return alternative(value.mixed, value.mixed.types[0]);
  }
  return value;
}

Value Expressions::attribute(const syntax::Expr& expr) {
  const Value holder = lower(expr.operands[0]);
  if (holder.kind == Value::Kind::Array) return array_attribute(code, holder.array, expr.text);
  if (holder.is_object(Object::Kind::Library))
    return library_value(code, holder.object.name + "." + expr.text);
  if (!holder.is_object(Object::Kind::Namespace)) {
    code.refuse(fmt::format("a kernel cannot use the attribute '{}' of {}", expr.text, describe(holder)));
  }
  const std::optional<Object> object = session_.environment.attribute(holder.object.handle, expr.text);
  if (!object) code.refuse(fmt::format("'{}' is not defined", dotted_name(expr)));
  return session_.value_of(code, *object, dotted_name(expr));
}

Value Expressions::subscript(const syntax::Expr& expr) {
  const std::vector<Value> values = lower_all(expr.operands);
  const Value& base = values[0];
  if (base.kind == Value::Kind::Tuple) return tuple_element(code, base.elements, values[1]);
  if (base.kind != Value::Kind::Array) code.refuse(fmt::format("{} cannot be indexed", describe(base)));
  Value view = base;
  view.array = index_array(code, base.array, values[1]);
  return view.array.rank() == 0 ? Value(Number{element_of(view.array)}) : view;
}

Value Expressions::call(const syntax::Expr& expr) {
  refuse_list_methods(expr.operands[0]);
  const Value callee = lower(expr.operands[0]);
  const bool is_library = callee.is_object(Object::Kind::Library);
  if (!is_library && !callee.is_object(Object::Kind::Function)) {
    code.refuse(fmt::format("{} cannot be called", describe(callee)));
  }
  // The name of a function that a kernel lacks says more than its arguments, which may be strings.
  if (callee.object.name == "builtins.print") call_library(code, callee.object.name, {});
  std::vector<std::string> keywords;
  for (const syntax::Expr& argument : expr.operands) {
    if (argument.kind != Kind::Keyword) continue;
    if (is_library) refuse(argument.span, "in a kernel, this function takes no keyword arguments");
    keywords.push_back(argument.text);
  }
  std::vector<Value> arguments = lower_all(expr.operands, 1);
  if (is_library) return call_library(code, callee.object.name, arguments);
  return call_function(session_, code, callee.object.handle, std::move(arguments), keywords);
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
  Value right = code.after(earlier, [&] { return lower(expr.operands[first + 1]); });
  if (!is_last) right = code.cheap(right);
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
