// The comparison operators, `in` and `is`, on values of every kind.
#include <fmt/core.h>

#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/lower/numbers/arithmetic.h"
#include "frontend/lower/numbers/complex_numbers.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/numbers/mixed_operands.h"
#include "frontend/lower/numbers/numba_rules.h"
#include "frontend/lower/objects/classes.h"
#include "frontend/lower/values/operators.h"
#include "frontend/lower/values/sequences.h"
#include "frontend/program/lists.h"

namespace pyker::frontend {
namespace {

using Kind = Value::Kind;
using syntax::Operator;

bool is_dtype(const Value& value) { return value.is_object(Object::Kind::DType); }

Value constant(bool value) { return python_bool(ir::boolean(value)); }
Value negated(Code& code, const Value& value) { return python_bool(ir::unary(Op::Not, truth(code, value))); }

bool are_one_object(const Code& code, const Value& left, const Value& right) {
  // Each time that a def or a lambda runs, it makes a new function.
  if (left.definition != nullptr && left.definition == right.definition)
    code.refuse("a kernel cannot tell whether two functions that it has made are one",
                "compare a number that stands for each");
  return same(left, right);
}

/// Whether the value has just been loaded or computed, so that nothing else can be the same object.
bool is_new(const Value& value) {
  if (value.kind != Kind::Number || value.number.expr->uniform) return false;
  const Expr& expr = ir::before_widening(value.number.expr);
  return expr->kind == ir::Node::Kind::Load ||
         (expr->kind == ir::Node::Kind::Operation && expr->op != Op::Min && expr->op != Op::Max);
}

/// Whether the two have the same types and the same numbers, with a NaN like any other.
Expr look_alike(Code& code, const Value& left, const Value& right) {
  const auto of_forms = [&](const std::vector<Value>& x) -> Value {
    if (!same_form(x[0], x[1]) || (x[0].kind == Kind::Number && type_of(x[0]) != type_of(x[1])))
      return constant(false);
    Expr all = ir::boolean(true);
    if (x[0].kind == Kind::Number) {
      const Expr &one = x[0].number.expr, &other = x[1].number.expr;
      all = ir::binary(Op::Or, ir::binary(Op::Equal, one, other),
                       ir::binary(Op::And, is_nan(one), is_nan(other)));
    }
    for (std::size_t index = 0; index < x[0].elements.size(); ++index)
      all = ir::binary(Op::And, all, look_alike(code, x[0].elements[index], x[1].elements[index]));
    return python_bool(all);
  };
  return code.for_each_form({left, right}, of_forms).number.expr;
}

/// Python's containers take an object as equal to itself without asking it. For two items that differ by
/// `==`, this is whether they could be one object all the same, which a kernel does not keep track of.
Expr could_be_one(Code& code, const Value& left, const Value& right) {
  if (follows_numba(code)) return ir::boolean(false);
  const auto of_forms = [&](const std::vector<Value>& x) -> Value {
    if (x[0].kind != Kind::Number) return python_bool(look_alike(code, x[0], x[1]));
    if (x[1].kind != Kind::Number || type_of(x[0]) != type_of(x[1])) return constant(false);
    return python_bool(ir::binary(Op::And, is_nan(x[0].number.expr), is_nan(x[1].number.expr)));
  };
  return code.for_each_form({left, right}, of_forms).number.expr;
}

void raise_if_identity_decides(Code& code, const Expr& decides) {
  code.check(ir::unary(Op::Not, decides), "ValueError",
             "the answer depends on whether two NaNs, or two values that hold them, are one object, which a "
             "kernel cannot tell; compare the numbers with ==");
}

Value identity(Code& code, const Value& left, const Value& right) {
  if (same(left, right) && left.is_object(Object::Kind::String))
    code.refuse("a kernel cannot tell whether two equal strings are one object",
                "compare them with == or !=");
  if (left.kind == Kind::Object || right.kind == Kind::Object)
    return constant(are_one_object(code, left, right));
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

Value is_in_tuple(Code& code, const Value& written, const std::vector<Value>& options) {
  const Value item = code.cheap(written);
  Value found = is_among(code, item, options);
  Expr doubt = ir::boolean(false);
  for (const Value& option : options) {
    if (!is_new(written) && !is_new(option))
      doubt = ir::binary(Op::Or, doubt, could_be_one(code, option, item));
  }
  if (ir::is_false(doubt)) return found;
  found = code.cheap(found);
  raise_if_identity_decides(code, ir::binary(Op::And, doubt, ir::unary(Op::Not, truth(code, found))));
  return found;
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
  const Expr rest = ir::binary(Op::Modulo, ir::unbounded(Op::Subtract, {value, start}), step);
  return python_bool(ir::binary(Op::And, inside, ir::binary(Op::Equal, rest, ir::integer(0))));
}

Value membership(Code& code, const Value& item, const Value& holder) {
  if (auto result = call_special_method(code, holder, "__contains__", {item}))
    return python_bool(truth(code, *result));
  if (holder.kind == Kind::Tuple || holder.is_special(Special::FixedList))
    return is_in_tuple(code, item, holder.elements);
  if (holder.is_special(Special::List)) return call_list_method(code, "__contains__", {holder, item});
  if (holder.is_special(Special::Range)) return is_in_range(code, item, holder);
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
  const Expr equal = code.cheap(truth(code, comparison(code, Operator::Equal, one, other)), "equal");
  const auto by_rest = [&] { return compare_tuples(code, op, left, right, first + 1); };
  const auto by_these = [&] {
    return orders ? comparison(code, op, one, other) : constant(op == Operator::NotEqual);
  };
  const Expr doubt = ir::is_true(equal) || is_new(left[first]) || is_new(right[first])
                         ? ir::boolean(false)
                         : code.cheap(could_be_one(code, one, other), "alike");
  if (ir::is_false(doubt)) return code.choose(equal, by_rest, by_these);
  // A NaN is neither less nor greater, so two objects would make only `!=` true.
  Value result = code.cheap(code.choose(ir::binary(Op::Or, equal, doubt), by_rest, by_these));
  const Expr differs = ir::binary(Op::NotEqual, truth(code, result), ir::boolean(op == Operator::NotEqual));
  raise_if_identity_decides(
      code, ir::binary(Op::And, ir::binary(Op::And, doubt, ir::unary(Op::Not, equal)), differs));
  return result;
}

/// In the order of syntax::Operator, each with the operator that the right operand is asked for.
constexpr std::pair<const char*, Operator> kComparisons[] = {
    {"__eq__", Operator::Equal},        {"__ne__", Operator::NotEqual}, {"__lt__", Operator::Greater},
    {"__le__", Operator::GreaterEqual}, {"__gt__", Operator::Less},     {"__ge__", Operator::LessEqual}};

const auto& row_of(Operator op) {
  return kComparisons[static_cast<int>(op) - static_cast<int>(Operator::Equal)];
}

/// What the class of `self` answers. Empty for NotImplemented.
std::optional<Value> ask_class(Code& code, Operator op, const Value& self, const Value& other,
                               bool is_reflected) {
  const char* method = row_of(op).first;
  if (special_method(code, self, method))
    return is_reflected ? call_reflected_method(code, other, self, method)
                        : call_special_method(code, self, method, {other});
  if (self.kind == Kind::Tuple && other.kind == Kind::Tuple)
    return compare_tuples(code, op, self.elements, other.elements);
  if (self.kind != Kind::Instance) return std::nullopt;
  if (op == Operator::NotEqual) {
    const std::optional<Value> equal = ask_class(code, Operator::Equal, self, other, is_reflected);
    return equal ? std::optional(negated(code, *equal)) : std::nullopt;
  }
  const auto fields = have_one_class(self, other) ? compared_fields(code, self, method) : std::nullopt;
  if (!fields) return std::nullopt;
  return compare_tuples(code, op, fields->elements, compared_fields(code, other, method).value().elements);
}

/// A subclass is asked before its base.
std::optional<Value> compare_by_classes(Code& code, Operator op, const Value& left, const Value& right) {
  const auto ask_right = [&] { return ask_class(code, row_of(op).second, right, left, true); };
  const bool right_goes_first = has_derived_class(code, right, left);
  if (auto result = right_goes_first ? ask_right() : std::nullopt) return result;
  if (auto result = ask_class(code, op, left, right, false)) return result;
  if (auto result = right_goes_first ? std::nullopt : ask_right()) return result;
  if (!have_one_class(left, right)) return std::nullopt;
  code.refuse(fmt::format("the class {} has no {}", left.object.name,
                          row_of(op == Operator::NotEqual ? Operator::Equal : op).first),
              "compare its fields");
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
  // The other may be a constant that a kernel lacks.
  if (value.is_scalar() && (other.is_object(Object::Kind::Library) || is_dtype(other)))
    code.refuse(fmt::format("a kernel cannot compare a number with {}", describe(other)));
}

/// Compares two values that are known at compile time, or are of different kinds.
bool are_equal(Code& code, const Value& left, const Value& right) {
  require_plain_equality(code, left, right);
  require_plain_equality(code, right, left);
  return is_dtype(left) || is_dtype(right) ? dtype_of(left) == dtype_of(right)
                                           : are_one_object(code, left, right);
}

Value compare(Code& code, Operator op, const Value& left, const Value& right) {
  if (op == Operator::Is) return identity(code, left, right);
  if (op == Operator::In) return membership(code, left, right);
  if (op == Operator::IsNot || op == Operator::NotIn)
    return negated(code, compare(code, op == Operator::IsNot ? Operator::Is : Operator::In, left, right));
  if (left.is_numeric() && right.is_numeric()) {
    return apply_operator(code, left, right, [&](const std::vector<Number>& x) {
      return Value((follows_numba(code) ? numba_comparison : compare_numbers)(code, op, x[0], x[1]));
    });
  }
  if (left.is_scalar() && right.is_scalar()) return complex_operation(code, op, left, right);
  if (auto result = compare_by_classes(code, op, left, right)) return *result;
  if (left.is_special(Special::FixedList) && right.is_special(Special::FixedList))
    return compare_tuples(code, op, left.elements, right.elements);
  const auto is_numpy = [](const Value& value) {
    return value.is_array() || (value.is_scalar() && (value.kind == Kind::Mixed || !type_of(value).weak));
  };
  const auto as_operand = [&](const Value& value) {
    return value.kind == Kind::Tuple || value.is_list() ? to_array(code, value) : value;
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
