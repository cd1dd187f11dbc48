#include "frontend/lower/values/operators.h"

#include <fmt/core.h>

#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/budget.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/lower/hidden_arguments.h"
#include "frontend/lower/numbers/arithmetic.h"
#include "frontend/lower/numbers/complex_numbers.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/numbers/mixed_operands.h"
#include "frontend/lower/numbers/numba_rules.h"
#include "frontend/lower/objects/classes.h"
#include "frontend/program/lists.h"
#include "frontend/program/texts.h"

namespace pyker::frontend {
namespace {

using Kind = Value::Kind;
using syntax::Operator;

/// In the order of syntax::Operator.
constexpr const char* kMethodStems[] = {"add", "sub", "mul",    "matmul", "truediv", "floordiv",
                                        "mod", "pow", "lshift", "rshift", "and",     "or",
                                        "xor", "pos", "neg",    "invert"};

std::string method_name(Operator op, const char* prefix = "") {
  return fmt::format("__{}{}__", prefix, kMethodStems[static_cast<int>(op)]);
}

Value tuple_operation(Code& code, Operator op, const Value& left, const Value& right) {
  const Value& tuple = left.kind == Kind::Tuple ? left : right;
  const Value& other = left.kind == Kind::Tuple ? right : left;
  std::vector<Value> elements;
  if (op == Operator::Add) {
    elements = left.elements;
    elements.insert(elements.end(), right.elements.begin(), right.elements.end());
    return Value::tuple(std::move(elements));
  }
  constexpr std::int64_t kLongest = 1024;
  const auto count = ir::integer_value(to_index(code, other, "a count of repeats"));
  if (!count || *count > kLongest / std::max<std::int64_t>(std::ssize(tuple.elements), 1)) {
    code.refuse(
        fmt::format("a tuple can be repeated only a constant number of times, to at most {} items", kLongest),
        "use np.full(...)");
  }
  // The repeats of a new array are one array.
  Value once = materialised(code, tuple);
  disown(once, Sharing::Name);
  check_size(code, once.elements, std::max<std::int64_t>(*count, 0));
  for (std::int64_t copy = 0; copy < *count; ++copy)
    elements.insert(elements.end(), once.elements.begin(), once.elements.end());
  return Value::tuple(std::move(elements));
}

Value array_operation(Code& code, Operator op, Value left, Value right) {
  for (Value* operand : {&left, &right}) {
    if (code.is_in_program() && (operand->is_special(Special::Range) || operand->is_special(Special::List)))
      *operand = call_library(code, "numpy.array", {{*operand}});
    if (operand->kind == Kind::Tuple || operand->is_list()) *operand = to_array(code, *operand);
  }
  if (op == Operator::MatMul) return call_library(code, "numpy.matmul", {{left, right}});
  // A Python complex on the left of one float64 would be computed as Python's, and could raise.
  if (left.kind == Kind::Complex && right.array.dtype == DType::Float64)
    left = to_complex(code, left, {DType::Complex128, false});
  const bool takes_root = op == Operator::Power && abi::is_float(left.array.dtype) && left.is_array() &&
                          right.kind == Kind::Number && right.number.weak &&
                          ir::is_constant(right.number.expr) && right.number.expr->constant.as_real() == 0.5;
  if (takes_root) return call_library(code, "numpy.sqrt", {{left}});
  return elementwise(code, {left, right}, [op](Code& where, const std::vector<Value>& x) {
    return binary_operation(where, op, x[0], x[1]);
  });
}

/// A subclass that overrides the reflected method is asked first, and the class of both sides only once.
std::optional<Value> call_operator_methods(Code& code, Operator op, const Value& left, const Value& right) {
  const std::string reflected = method_name(op, "r");
  const auto overrides = [&] {
    const std::optional<Value> own = special_method(code, right, reflected);
    const std::optional<Value> inherited = special_method(code, left, reflected);
    return own && !(inherited && same(*own, *inherited));
  };
  const bool right_goes_first = has_derived_class(code, right, left) && overrides();
  if (auto result = right_goes_first ? call_reflected_method(code, left, right, reflected) : std::nullopt)
    return result;
  if (auto result = call_special_method(code, left, method_name(op), {right})) return result;
  if (right_goes_first || have_one_class(left, right)) return std::nullopt;
  return call_reflected_method(code, left, right, reflected);
}

Value operation_on(Code& code, Operator op, const Value& left, const Value& right) {
  if (op != Operator::MatMul && left.is_numeric() && right.is_numeric()) {
    const bool mixes_bits = op == Operator::Multiply || op == Operator::BitXor;
    return apply_operator(
        code, mixes_bits ? as_hash_state(left, right) : left, mixes_bits ? as_hash_state(right, left) : right,
        [&](const std::vector<Number>& x) { return Value(arithmetic(code, op, x[0], x[1])); });
  }
  if (op != Operator::MatMul && left.is_scalar() && right.is_scalar())
    return complex_operation(code, op, left, right);
  if (auto result = call_operator_methods(code, op, left, right)) return *result;
  // A NumPy integer repeats a tuple only if the class has no multiplication of its own.
  if (op == Operator::Multiply && left.is_numeric() && right.kind == Kind::Tuple &&
      (left.kind == Kind::Mixed || !left.number.weak) &&
      (special_method(code, right, "__mul__") || special_method(code, right, "__rmul__"))) {
    code.refuse(
        fmt::format("with {} on the left, NumPy would make an array of {}", describe(left), describe(right)),
        "put the number on the right");
  }
  const auto is_array_like = [&](const Value& value) {
    return value.is_array() || value.is_scalar() || value.kind == Kind::Tuple || value.is_list() ||
           (code.is_in_program() && value.is_special(Special::Range));
  };
  if ((left.is_array() || right.is_array()) && is_array_like(left) && is_array_like(right))
    return array_operation(code, op, left, right);
  if (op == Operator::Add && left.is_list() && right.is_list())
    return call_list_method(code, "__add__", {left, right});
  // With one of NumPy's numbers on the left, a list would become an array.
  if (op == Operator::Multiply && (left.is_list() || (right.is_list() && left.number.weak)))
    return call_list_method(code, "__mul__",
                            left.is_list() ? std::vector{left, right} : std::vector{right, left});
  const int tuples = (left.kind == Kind::Tuple ? 1 : 0) + (right.kind == Kind::Tuple ? 1 : 0);
  if ((op == Operator::Add && tuples == 2) || (op == Operator::Multiply && tuples == 1))
    return tuple_operation(code, op, left, right);
  if (op == Operator::Modulo && left.is_object(Object::Kind::String) && code.is_in_program())
    return formatted_by(code, kByPercent, left, right);
  if (op == Operator::Add && left.is_object(Object::Kind::String) && right.is_object(Object::Kind::String)) {
    constexpr std::size_t kLongestString = 65'536;
    if (left.object.name.size() + right.object.name.size() > kLongestString)
      code.refuse(fmt::format("a kernel cannot join strings to more than {} bytes", kLongestString));
    return Value::string(left.object.name + right.object.name);
  }
  code.refuse(fmt::format("a kernel cannot apply '{}' to {} and {}", syntax::spelling(op), describe(left),
                          describe(right)),
              left.kind == Kind::Instance
                  ? fmt::format("give {} the method {}", left.object.name, method_name(op))
              : left.is_object(Object::Kind::String) ? "use an f-string"
                                                     : "");
}

/// NumPy's "same_kind" rule.
bool can_cast(DType from, DType to) {
  const auto kind = [](DType type) {
    return type == DType::Bool      ? 0
           : abi::is_unsigned(type) ? 1
           : abi::is_signed(type)   ? 2
           : abi::is_float(type)    ? 3
                                    : 4;
  };
  return kind(from) <= kind(to);
}

}  // namespace

Value unary_operation(Code& code, Operator op, const Value& operand) {
  return code.for_each_form({operand}, [&](const std::vector<Value>& forms) -> Value {
    Value value = forms[0];
    if (value.kind == Kind::Number) return unary_arithmetic(code, op, value.number);
    if (auto result = call_special_method(code, value, method_name(op), {})) return *result;
    if (value.is_array())
      return elementwise(code, {value}, [op](Code& where, const std::vector<Value>& x) {
        return unary_operation(where, op, x[0]);
      });
    if (value.kind != Kind::Complex || op == Operator::Invert)
      code.refuse(fmt::format("'{}' does not work on {}", syntax::spelling(op), describe(value)));
    for (Value& part : value.elements) part = unary_arithmetic(code, op, part.number);
    return value;
  });
}

Value binary_operation(Code& code, Operator op, const Value& left, const Value& right) {
  if (const std::optional<Value> constant = specialised_operand(code, op, right))
    return binary_operation(code, op, left, *constant);
  require_fitting_result(code, op, left, right);
  if (left.kind == Kind::Number && right.kind == Kind::Number && op != Operator::MatMul)
    return arithmetic(code, op, left.number, right.number);
  return code.for_each_case({left, right},
                            [&](const std::vector<Value>& x) { return operation_on(code, op, x[0], x[1]); });
}

void store_in_place(Code& code, const Value& target, const Value& result, const std::string& operation) {
  if (!result.is_array() && !result.is_scalar())
    code.refuse(fmt::format("{} gives {}", operation, describe(result)));
  const DType dtype = result.is_array() ? result.array.dtype : type_of(result).dtype;
  if (!can_cast(dtype, target.array.dtype) || result.array.rank() > target.array.rank()) {
    code.refuse(fmt::format("{} gives {} of {}, which does not fit in {} of {}", operation, describe(result),
                            abi::name_of(dtype), describe(target), abi::name_of(target.array.dtype)),
                "assign the result instead, as in a[:] = a + b");
  }
  assign_array(code, target.array, result);
}

Value augmented_operation(Code& code, Operator op, const Value& left, const Value& right) {
  const bool is_numbas = follows_numba(code);
  if (left.is_scalar()) return (is_numbas ? numba_operation : binary_operation)(code, op, left, right);
  return code.for_each_case({left, right}, [&](const std::vector<Value>& x) {
    if (auto result = call_special_method(code, x[0], method_name(op, "i"), {x[1]})) return *result;
    // An array's reflected operator goes before the list's own.
    if (x[0].is_list() && !x[1].is_array()) {
      if (op != Operator::Add) code.refuse("a kernel can update a list only with +=");
      call_list_method(code, "extend", x);
      return x[0];
    }
    Value result = (is_numbas ? numba_operation : binary_operation)(code, op, x[0], x[1]);
    if (!x[0].is_array() || x[0].array.is_expression()) return result;
    store_in_place(code, x[0], result, fmt::format("{}=", syntax::spelling(op)));
    return x[0];
  });
}

}  // namespace pyker::frontend
