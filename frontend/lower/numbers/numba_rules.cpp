#include "frontend/lower/numbers/numba_rules.h"

#include <fmt/core.h>

#include <limits>

#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/expressions.h"
#include "frontend/lower/hidden_arguments.h"
#include "frontend/lower/numbers/arithmetic.h"
#include "frontend/lower/numbers/complex_numbers.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/values/operators.h"
#include "ir/traverse.h"

namespace pyker::frontend {
namespace {

using Kind = Value::Kind;
using Syntax = syntax::Expr::Kind;
using syntax::Operator;

bool is_bitwise(Operator op) {
  return op == Operator::BitAnd || op == Operator::BitOr || op == Operator::BitXor;
}
DType dtype_of_operand(const Value& value) {
  return value.is_array() ? value.array.dtype : type_of(value).dtype;
}

/// Empty unless the value is a number on every path.
std::optional<DType> unified_type(const Code& code, const Value& value) {
  if (value.kind != Kind::Mixed && value.kind != Kind::Choice)
    return value.is_scalar() ? std::optional(value.number.huge ? DType::UInt64 : type_of(value).dtype)
                             : std::nullopt;
  NumberType common{DType::Bool};
  for (const NumberType type : value.mixed.types) common = promote(code, common, {type.dtype});
  for (const Value& each : value.elements) {
    if (each.kind == Kind::Undefined) continue;
    const std::optional<DType> type = unified_type(code, each);
    if (!type) return std::nullopt;
    common = promote(code, common, {*type});
  }
  return common.dtype;
}

/// Gives each number in the value the one type that it has in Numba.
Value unified(Code& code, Value value) {
  const std::optional<DType> type = unified_type(code, value);
  if (!type) {
    if (value.kind != Kind::Tuple && value.kind != Kind::Choice) return value;
    for (Value& element : value.elements) element = unified(code, std::move(element));
    return value;
  }
  if (*type == DType::Float16) code.refuse("Numba has no float16", "convert it before the call");
  if (value.kind == Kind::Mixed && abi::is_float(*type)) {
    value = Number{to_element(code, value, *type)};
  } else if (value.kind != Kind::Number || value.number.huge || value.number.dtype() != *type) {
    value = code.for_each_case({value},
                               [&](const std::vector<Value>& x) { return cast_element(code, x[0], *type); });
  }
  value.number.weak = *type == DType::Bool;
  return value;
}

/// Python's compiler works these out before Numba sees them.
bool is_made_of_literals(const syntax::Expr& expr) {
  if (expr.kind == Syntax::Unary || expr.kind == Syntax::Binary)
    return std::ranges::all_of(expr.operands, is_made_of_literals);
  return expr.kind == Syntax::Integer || expr.kind == Syntax::Float || expr.kind == Syntax::Imaginary ||
         expr.kind == Syntax::True || expr.kind == Syntax::False;
}

/// Numba drops a branch by a global, a rank or a None, but knows nothing of the value of a local.
bool depends_on_local(const Expressions& expressions, const syntax::Expr& expr) {
  if (expr.kind == Syntax::Name) {
    const auto local = expressions.locals.find(expr.text);
    return local && expressions.bindings.get(*local).kind != Kind::Object;
  }
  const bool tests_identity =
      expr.kind == Syntax::Compare && (expr.ops[0] == Operator::Is || expr.ops[0] == Operator::IsNot);
  if (tests_identity || (expr.kind == Syntax::Attribute && expr.text == "ndim")) return false;
  const auto depends = [&](const syntax::Expr& operand) { return depends_on_local(expressions, operand); };
  return expr.kind == Syntax::Boolean ? std::ranges::all_of(expr.operands, depends)
                                      : std::ranges::any_of(expr.operands, depends);
}

DType widened(DType integer) { return abi::is_unsigned(integer) ? DType::UInt64 : DType::Int64; }

/// The type that both operands are converted to.
DType operation_type(const Code& code, Operator op, DType left, DType right) {
  if (op == Operator::Power && abi::is_float(left) && !is_inexact(right)) return left;
  if (is_inexact(left) || is_inexact(right)) return promote(code, {left}, {right}).dtype;
  if (op == Operator::Divide) return code.python_float_type();
  if (op == Operator::ShiftLeft || op == Operator::ShiftRight) return widened(left);
  if (is_bitwise(op) && left == DType::Bool && right == DType::Bool) return DType::Bool;
  return abi::is_unsigned(right) ? widened(left) : DType::Int64;
}

void check_divisor(Code& code, Operator op, Value& left, Value& right) {
  if (op != Operator::Divide && op != Operator::FloorDivide && op != Operator::Modulo) return;
  right = code.cheap(right);
  // A complex division raises under either error model.
  if (code.session.dialect == Dialect::Numba || right.kind == Kind::Complex)
    code.check(truth(code, right), "ZeroDivisionError",
               op == Operator::Modulo ? "modulo by zero" : "division by zero");
  if (op != Operator::FloorDivide || type_of(right).dtype != DType::Int64) return;
  // Numba gives 0 here, and NumPy the dividend.
  const Expr other_divisor = ir::binary(Op::NotEqual, right.number.expr, ir::integer(-1));
  if (ir::is_true(other_divisor)) return;
  left = code.cheap(left);
  const Expr other_dividend =
      ir::binary(Op::NotEqual, left.number.expr, ir::integer(std::numeric_limits<std::int64_t>::min()));
  code.check(ir::binary(Op::Or, other_divisor, other_dividend), "OverflowError",
             "the quotient does not fit in 64 bits");
}

Value scalar_operation(Code& code, Operator op, Value left, Value right) {
  const bool has_whole_exponent = op == Operator::Power && !is_inexact(type_of(right).dtype);
  const DType type = operation_type(code, op, type_of(left).dtype, type_of(right).dtype);
  left = cast_element(code, left, type);
  right = cast_element(code, right, type);
  check_divisor(code, op, left, right);
  if (has_whole_exponent && abi::is_float(type) && code.session.dialect == Dialect::Numba) {
    left = code.cheap(left);
    right = code.cheap(right);
    const Expr multiplies = ir::binary(Op::GreaterEqual, right.number.expr, ir::real(0, type));
    code.check(ir::binary(Op::Or, multiplies, truth(code, left)), "ZeroDivisionError", "division by zero");
  }
  return binary_operation(code, op, left, right);
}

/// An integer is negated or inverted in its own type, and only then widened.
Value numba_unary(Code& code, Operator op, const Value& operand) {
  if (operand.is_array() && !is_inexact(operand.array.dtype) && operand.array.dtype != DType::Bool) {
    std::vector<Value> operands{operand};
    match_ufunc_types(code, syntax::spelling(op), operands);
  }
  if (operand.kind != Kind::Number || abi::is_float(operand.number.dtype()))
    return unary_operation(code, op, operand);
  const DType type = operand.number.dtype();
  if (type == DType::Bool)
    return unary_operation(code, op,
                           cast_element(code, operand, op == Operator::Invert ? type : DType::Int64));
  return cast_element(code, unary_operation(code, op, operand), widened(type));
}

Value lower_by_kind(Expressions& expressions, const syntax::Expr& expr,
                    const std::function<Value()>& as_python) {
  Code& code = expressions.code;
  const auto& operands = expr.operands;
  if (is_made_of_literals(expr)) {
    const InDialect in_python(code.session, Dialect::Python);
    return as_python();
  }
  if (expr.kind == Syntax::Conditional) {
    return code.choose(
        numba_condition(expressions, operands[0]), [&] { return expressions.lower(operands[1]); },
        [&] { return expressions.lower(operands[2]); });
  }
  if (expr.kind != Syntax::Binary && (expr.kind != Syntax::Unary || expr.ops[0] == Operator::Not))
    return as_python();
  const std::vector<Value> values = expressions.lower_all(operands);
  if (is_never_reached(code, values)) return Value::of_kind(Kind::Undefined);
  if (expr.kind == Syntax::Binary) return numba_operation(code, expr.ops[0], values[0], values[1]);
  return code.for_each_case(
      values, [&](const std::vector<Value>& x) { return numba_unary(code, expr.ops[0], x[0]); });
}

}  // namespace

Value numba_expression(Expressions& expressions, const syntax::Expr& expr,
                       const std::function<Value()>& as_python) {
  return unified(expressions.code, lower_by_kind(expressions, expr, as_python));
}

Expr numba_condition(Expressions& expressions, const syntax::Expr& expr) {
  Code& code = expressions.code;
  const Expr holds = specialised(code, truth(code, expressions.lower(expr)));
  return ir::is_constant(holds) && depends_on_local(expressions, expr) ? code.let("condition", holds) : holds;
}

Value numba_operation(Code& code, Operator op, const Value& left, const Value& right) {
  return code.for_each_case({unified(code, left), unified(code, right)}, [&](std::vector<Value> x) {
    if (op != Operator::MatMul && x[0].is_scalar() && x[1].is_scalar())
      return scalar_operation(code, op, x[0], x[1]);
    const bool are_masks = is_bitwise(op) && dtype_of_operand(x[0].is_array() ? x[0] : x[1]) == DType::Bool;
    if ((x[0].is_array() || x[1].is_array()) && !are_masks) match_ufunc_types(code, syntax::spelling(op), x);
    return binary_operation(code, op, x[0], x[1]);
  });
}

Number numba_comparison(Code& code, Operator op, const Number& left, const Number& right) {
  // Unlike NumPy, Numba compares a uint64 and a signed integer as floats.
  const bool are_integers = abi::is_integer(left.dtype()) && abi::is_integer(right.dtype());
  const auto is_exact_float = [](const Number& number) {
    constexpr std::int64_t kLimit = std::int64_t{1} << 53;
    const std::optional<std::int64_t> value = ir::integer_value(number.expr);
    return abi::size_of(number.dtype()) < 8 || (value && *value > -kLimit && *value < kLimit);
  };
  if (!are_integers || abi::is_signed(left.dtype()) == abi::is_signed(right.dtype()) ||
      is_exact_float(left) || is_exact_float(right))
    return compare_numbers(code, op, left, right);
  return compare_numbers(code, op, {ir::cast(DType::Float64, left.expr)},
                         {ir::cast(DType::Float64, right.expr)});
}

void match_ufunc_types(Code& code, std::string_view name, std::vector<Value>& operands) {
  std::optional<DType> inexact;
  std::vector<DType> integers;
  for (const Value& operand : operands) {
    if (!operand.is_scalar() && !operand.is_array()) continue;
    const DType type = dtype_of_operand(operand);
    if (is_inexact(type)) {
      inexact = promote(code, {inexact.value_or(type)}, {type}).dtype;
    } else {
      integers.push_back(type);
    }
  }
  // Beside a float, Numba takes any integer for one of that size.
  if (inexact) {
    for (Value& operand : operands) {
      if ((operand.is_scalar() || operand.is_array()) && !is_inexact(dtype_of_operand(operand)))
        operand = operand.is_array() ? to_array(code, operand, abi::part_of(*inexact))
                                     : cast_element(code, operand, abi::part_of(*inexact));
    }
    return;
  }
  const auto count = [&](DType type) { return std::ranges::count(integers, type); };
  if (count(DType::UInt64) == std::ssize(integers) || (count(DType::UInt64) == 0 && count(DType::Int64) > 0))
    return;
  code.refuse(fmt::format("in an @njit function, a kernel cannot give what Numba gives for '{}' of {}", name,
                          abi::name_of(integers.front())),
              "convert the operands to np.int64 first, or remove the decorator");
}

Value dispatch_by_types(Code& code, const std::vector<Value>& arguments, const Code::ValueFunction& call) {
  const auto varies = [](const Value& part) { return part.kind == Kind::Mixed || part.kind == Kind::Choice; };
  for (const Value& argument : arguments) {
    if (argument.kind == Kind::Tuple && any_part(argument, varies)) {
      code.refuse(
          "the types in this tuple depend on the path taken, and so would those in the @njit function",
          "pass its items one by one");
    }
  }
  return code.for_each_form(arguments, [&](std::vector<Value> forms) {
    // Numba takes any Python int for an int64.
    for (Value& form : forms) {
      for_each_part(form, [&](Value& part) {
        if (part.kind == Kind::Number && part.number.type() == NumberType{DType::UInt64, true})
          part = python_int(to_operand(code, part.number, DType::Int64));
      });
    }
    return call(forms);
  });
}

bool may_fill_uint64(const std::vector<Value>& arguments, const ir::Function& function) {
  const auto is_narrow = [](const Value& part) {
    const bool has_dtype = part.kind == Kind::Number || part.is_array();
    return has_dtype && abi::is_unsigned(dtype_of_operand(part)) && dtype_of_operand(part) != DType::UInt64;
  };
  const auto scrambles = [](const Expr& node) {
    return ir::is_operation(node, Op::Multiply) && ir::element_of(node) == DType::UInt64;
  };
  return !any_part(Value::tuple(arguments), is_narrow) || ir::any_node(function.body, scrambles);
}

Value boxed(Code& code, Value value, bool keeps_uint64) {
  value = unified(code, std::move(value));
  if (value.kind == Kind::Number) {
    const DType type = value.number.dtype();
    if (type == DType::UInt64 && keeps_uint64 && !ir::is_constant(value.number.expr))
      return Number{value.number.expr, true};
    if (abi::is_integer(type)) return to_python_int(code, value.number);
    return Number{
        type == DType::Bool ? value.number.expr : ir::cast(code.python_float_type(), value.number.expr),
        true};
  }
  if (value.kind == Kind::Choice)
    return code.for_each_case({value},
                              [&](const std::vector<Value>& x) { return boxed(code, x[0], keeps_uint64); });
  if (value.kind == Kind::Tuple || value.kind == Kind::Complex) {
    for (Value& element : value.elements) element = boxed(code, std::move(element), keeps_uint64);
  }
  return value;
}

}  // namespace pyker::frontend
