// The comparison operators, `in` and `is`, on values of every kind.
#include <fmt/core.h>

#include "frontend/library/library.h"
#include "frontend/lower/arithmetic.h"
#include "frontend/lower/array_expressions.h"
#include "frontend/lower/classes.h"
#include "frontend/lower/complex_numbers.h"
#include "frontend/lower/conversions.h"
#include "frontend/lower/operators.h"
#include "frontend/lower/sequences.h"

namespace pyker::frontend {
namespace {

using Kind = Value::Kind;
using syntax::Operator;

Value constant(bool value) { return python_bool(ir::boolean(value)); }
Value negated(Code& code, const Value& value) { return python_bool(ir::unary(Op::Not, truth(code, value))); }

Value identity(Code& code, const Value& left, const Value& right) {
  if (left.kind == Kind::Object || right.kind == Kind::Object) return constant(same(left, right));
  const auto is_bool = [](const Value& value) {
    return value.kind == Kind::Number && value.number.type() == NumberType{DType::Bool, true};
  };
  if (!is_bool(left) && !is_bool(right)) {
    code.refuse("in a kernel, 'is' can only compare with None, a bool, a type or a function",
                "compare values with == or !=");
  }
  return code.for_each_form({left, right}, [&](const std::vector<Value>& x) {
    return is_bool(x[0]) && is_bool(x[1])
               ? Value(compare_numbers(code, Operator::Equal, x[0].number, x[1].number))
               : constant(false);
  });
}

Value is_among(Code& code, const Value& item, const std::vector<Value>& options, std::size_t first = 0) {
  if (first == options.size()) return constant(false);
  return code.choose(
      truth(code, comparison(code, Operator::Equal, options[first], item)), [] { return constant(true); },
      [&] { return is_among(code, item, options, first + 1); });
}

Value is_in_range(Code& code, const Value& item, const Value& range) {
  const Expr value = code.cheap(to_index(code, item, "what is looked for in a range"));
  const auto part = [&](int index) { return code.cheap(range.elements[index].number.expr); };
  const Expr start = part(0), stop = part(1), step = part(2);
  const auto between = [&](Op from, Op to) {
    return ir::binary(Op::And, ir::binary(from, value, start), ir::binary(to, value, stop));
  };
  const Expr inside = ir::select(ir::binary(Op::Greater, step, ir::integer(0)),
                                 between(Op::GreaterEqual, Op::Less), between(Op::LessEqual, Op::Greater));
  if (ir::integer_value(step) == 1) return python_bool(inside);
  const Expr rest = ir::binary(Op::Modulo, ir::binary(Op::Subtract, value, start), step);
  return python_bool(ir::binary(Op::And, inside, ir::binary(Op::Equal, rest, ir::integer(0))));
}

Value membership(Code& code, const Value& item, const Value& holder) {
  if (auto result = call_special_method(code, holder, "__contains__", {item}))
    return python_bool(truth(code, *result));
  if (holder.kind == Kind::Tuple) return is_among(code, code.cheap(item), holder.elements);
  if (holder.is_special("range")) return is_in_range(code, item, holder);
  if (holder.is_array())
    return python_bool(
        truth(code, call_library(code, "numpy.any", {{comparison(code, Operator::Equal, holder, item)}})));
  if (holder.is_object(Object::Kind::String) && item.is_object(Object::Kind::String)) {
    return constant(holder.object.name.find(item.object.name) != std::string::npos);
  }
  code.refuse(fmt::format("a kernel cannot look for something in {}", describe(holder)),
              "use a tuple, a range or an array");
}

/// The first items that differ decide, and failing those the lengths.
Value compare_tuples(Code& code, Operator op, const std::vector<Value>& left, const std::vector<Value>& right,
                     std::size_t first = 0) {
  const bool orders = op != Operator::Equal && op != Operator::NotEqual;
  if (first == std::min(left.size(), right.size()) || (!orders && left.size() != right.size())) {
    return compare_numbers(code, op, python_int(std::ssize(left)), python_int(std::ssize(right)));
  }
  const Value one = code.cheap(left[first]);
  const Value other = code.cheap(right[first]);
  return code.choose(
      truth(code, comparison(code, Operator::Equal, one, other)),
      [&] { return compare_tuples(code, op, left, right, first + 1); },
      [&] { return orders ? comparison(code, op, one, other) : constant(op == Operator::NotEqual); });
}

std::optional<Value> compare_instances(Code& code, Operator op, const Value& left, const Value& right) {
  // In the order of syntax::Operator, each with the method that the right operand is asked for.
  constexpr std::pair<const char*, const char*> kMethods[] = {{"__eq__", "__eq__"}, {"__ne__", "__ne__"},
                                                              {"__lt__", "__gt__"}, {"__le__", "__ge__"},
                                                              {"__gt__", "__lt__"}, {"__ge__", "__le__"}};
  const auto [method, reflected] = kMethods[static_cast<int>(op) - static_cast<int>(Operator::Equal)];
  if (auto result = call_special_method(code, left, method, {right})) return result;
  if (auto result = call_reflected_method(code, left, right, reflected)) return result;
  if (left.kind != Kind::Instance && right.kind != Kind::Instance) return std::nullopt;
  if (op == Operator::NotEqual) return negated(code, comparison(code, Operator::Equal, left, right));
  if (left.kind != right.kind || left.object.handle != right.object.handle) return std::nullopt;
  const auto fields = compared_fields(code, left, method);
  if (!fields)
    code.refuse(fmt::format("the class {} has no {}", left.object.name, method), "compare its fields");
  return compare_tuples(code, op, fields->elements, compared_fields(code, right, method)->elements);
}

/// With the `__eq__` of a built-in type, an object equals itself and differs from None.
bool is_plainly_decided(const Code& code, const Value& value, const Value& other) {
  if (!value.is_object(Object::Kind::Namespace) || !(other.is_none() || same(value, other))) return false;
  return std::ranges::all_of(std::array{"__eq__", "__ne__"}, [&](const char* name) {
    const std::optional<Member> method = code.session.environment.method_of(value.object.handle, name);
    return !method || method->kind == Member::Kind::Plain;
  });
}

/// Refuses a comparison with `other` whose answer in Python cannot be told here.
void require_plain_equality(Code& code, const Value& value, const Value& other) {
  if (!is_plainly_decided(code, value, other)) refuse_own_methods(code, value, {"__eq__", "__ne__"});
  // NumPy makes a dtype of the other side, from many more spellings than a kernel knows.
  if (is_dtype(value) && !dtype_of(other) && (other.is_none() || other.is_object(Object::Kind::String)))
    code.refuse("a kernel cannot tell which dtype this stands for",
                "compare with a type, such as np.float32");
  // It may be a constant that a kernel lacks.
  if (value.is_scalar() && other.is_object(Object::Kind::Library))
    code.refuse(fmt::format("a kernel cannot compare a number with {}", describe(other)));
}

/// For two values that are known at compile time, or are of different kinds.
bool are_equal(Code& code, const Value& left, const Value& right) {
  require_plain_equality(code, left, right);
  require_plain_equality(code, right, left);
  return is_dtype(left) || is_dtype(right) ? dtype_of(left) == dtype_of(right) : same(left, right);
}

Value compare(Code& code, Operator op, const Value& left, const Value& right) {
  if (op == Operator::Is) return identity(code, left, right);
  if (op == Operator::In) return membership(code, left, right);
  if (op == Operator::IsNot || op == Operator::NotIn)
    return negated(code, compare(code, op == Operator::IsNot ? Operator::Is : Operator::In, left, right));
  if (left.is_numeric() && right.is_numeric()) {
    return code.for_each_type({left, right}, [&](const std::vector<Number>& x) {
      return Value(compare_numbers(code, op, x[0], x[1]));
    });
  }
  if (left.is_scalar() && right.is_scalar()) return complex_operation(code, op, left, right);
  if (auto result = compare_instances(code, op, left, right)) return *result;
  if (left.kind == Kind::Tuple && right.kind == Kind::Tuple)
    return compare_tuples(code, op, left.elements, right.elements);
  const auto is_numpy = [](const Value& value) {
    return value.is_array() || (value.is_scalar() && (value.kind == Kind::Mixed || !type_of(value).weak));
  };
  const auto as_operand = [&](const Value& value) {
    return value.kind == Kind::Tuple ? to_array(code, value) : value;
  };
  if (left.is_array() || right.is_array() || (is_numpy(left) && right.kind == Kind::Tuple) ||
      (is_numpy(right) && left.kind == Kind::Tuple)) {
    return elementwise(
        code, {as_operand(left), as_operand(right)},
        [op](Code& where, const std::vector<Value>& x) { return comparison(where, op, x[0], x[1]); });
  }
  const auto is_opaque = [](const Value& value) {
    return value.kind == Kind::Records || value.kind == Kind::Special;
  };
  if ((op != Operator::Equal && op != Operator::NotEqual) || is_opaque(left) || is_opaque(right)) {
    code.refuse(fmt::format("a kernel cannot apply '{}' to {} and {}", syntax::spelling(op), describe(left),
                            describe(right)));
  }
  return constant(are_equal(code, left, right) == (op == Operator::Equal));
}

}  // namespace

Value comparison(Code& code, Operator op, const Value& left, const Value& right) {
  return code.for_each_case({left, right},
                            [&](const std::vector<Value>& x) { return compare(code, op, x[0], x[1]); });
}

}  // namespace pyker::frontend
