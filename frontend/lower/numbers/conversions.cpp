#include "frontend/lower/numbers/conversions.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "frontend/lower/builtins/prelude.h"
#include "frontend/lower/flow/functions.h"
#include "frontend/lower/numbers/python_ints.h"
#include "frontend/lower/objects/classes.h"
#include "frontend/lower/values/join.h"
#include "frontend/lower/values/sequences.h"
#include "ir/analysis/ranges/wide_math.h"

namespace pyker::frontend {
namespace {

using ir::Interval;

int category(DType type) { return type == DType::Bool ? 0 : abi::is_integer(type) ? 1 : 2; }

DType promote_numpy(DType left, DType right) {
  if (ir::converts_exactly(left, right)) return right;
  if (ir::converts_exactly(right, left)) return left;
  if (ir::converts_exactly(left, DType::Float32) && ir::converts_exactly(right, DType::Float32) &&
      (abi::is_float(left) || abi::is_float(right)))
    return DType::Float32;
  const int unsigned_bytes = abi::size_of(abi::is_unsigned(left) ? left : right);
  if (abi::is_float(left) || abi::is_float(right) || unsigned_bytes == 8) return DType::Float64;
  return abi::integer_type(2 * unsigned_bytes, true);
}

Expr huge_as(Code& code, ir::Wide value, DType type) {
  if (abi::is_float(type)) return ir::real(static_cast<double>(value), type);
  if (type == DType::Bool) return ir::boolean(true);
  if (!Interval::of(type).contains({value, value})) {
    code.refuse(fmt::format("this integer does not fit in {}", describe(NumberType{type, false})),
                "a constant of this size may only meet a float, a uint64 or another int");
  }
  return ir::integer(static_cast<std::int64_t>(value), type);
}

/// An integer as another type of integer, raising where it does not fit.
Expr checked_integer(Code& code, const Expr& integer, DType type) {
  if (surely_fits(integer, type)) return ir::cast(type, integer);
  const Expr value = code.cheap(integer);
  const DType from = ir::element_of(value);
  const Interval source = Interval::of(from);
  const Interval target = Interval::of(type);
  const auto limit = [&](ir::Wide bound) { return ir::integer(static_cast<std::int64_t>(bound), from); };
  Expr fits = ir::boolean(true);
  if (source.low < target.low) fits = ir::binary(Op::GreaterEqual, value, limit(target.low));
  if (source.high > target.high)
    fits = ir::binary(Op::And, fits, ir::binary(Op::LessEqual, value, limit(target.high)));
  if (from == DType::UInt64) {
    code.check(fits, "OverflowError", fmt::format("an integer is out of bounds for {}", abi::name_of(type)));
  } else {
    code.check(fits, "OverflowError",
               fmt::format("Python integer {{0}} out of bounds for {}", abi::name_of(type)),
               {ir::cast(DType::Int64, value)});
  }
  return ir::cast(type, value);
}

/// A float cut to an integer type, raising where `int(x)` would, or where the result does not fit.
Expr checked_truncation(Code& code, const Expr& real, DType type) {
  const Expr& narrow = ir::before_widening(real);
  if (!abi::is_float(ir::element_of(narrow))) return checked_integer(code, narrow, type);
  // The limits of the integer types are beyond a float16.
  const Expr value =
      code.cheap(ir::element_of(narrow) == DType::Float16 ? ir::cast(DType::Float32, narrow) : narrow);
  const DType from = ir::element_of(value);
  const Interval target = Interval::of(type);
  const Expr lowest = ir::real(static_cast<double>(target.low), from);
  const Expr below = ir::real(static_cast<double>(target.low - 1), from);
  const Expr above_lowest = ir::same(lowest, below) ? ir::binary(Op::GreaterEqual, value, lowest)
                                                    : ir::binary(Op::Greater, value, below);
  const Expr under_limit = ir::binary(Op::Less, value, ir::real(static_cast<double>(target.high + 1), from));
  code.check(ir::unary(Op::Not, is_nan(value)), "ValueError", "cannot convert float NaN to integer");
  code.check(
      ir::binary(Op::And, above_lowest, under_limit), "OverflowError",
      fmt::format("cannot convert a float that is infinite or out of range to {}", abi::name_of(type)));
  const Expr whole = ir::cast(type, value);
  return whole->kind == ir::Node::Kind::Cast ? ir::as_plain(whole) : whole;
}

/// By way of a Python int, as NumPy converts what it does not take for one of its own scalars.
Expr checked(Code& code, const Number& number, DType type) {
  if (number.huge) return huge_as(code, *number.huge, type);
  if (!abi::is_integer(type)) return ir::cast(type, number.expr);
  return abi::is_float(number.dtype()) ? checked_truncation(code, number.expr, type)
                                       : checked_integer(code, number.expr, type);
}

/// As NumPy's casts go: a float is cut to a whole number, which then wraps.
Expr unchecked(Code& code, const Expr& expr, DType type) {
  if (!abi::is_float(ir::element_of(expr)) || !abi::is_integer(type)) return ir::cast(type, expr);
  if (type != DType::UInt64) {
    const bool needs_64_bits = type == DType::Int64 || type == DType::UInt32;
    return ir::cast(type, ir::cast(needs_64_bits ? DType::Int64 : DType::Int32, expr));
  }
  const Expr value = code.cheap(expr);
  return ir::select(ir::binary(Op::Less, value, ir::real(0, ir::element_of(value))),
                    ir::cast(type, ir::cast(DType::Int64, value)), ir::cast(type, value));
}

}  // namespace

NumberType promote(const Code& code, NumberType left, NumberType right) {
  if (abi::is_complex(left.dtype) || abi::is_complex(right.dtype)) {
    const NumberType part =
        promote(code, {abi::part_of(left.dtype), left.weak}, {abi::part_of(right.dtype), right.weak});
    return {part.dtype == DType::Float64 ? DType::Complex128 : DType::Complex64, part.weak};
  }
  if (!left.weak && !right.weak) return {promote_numpy(left.dtype, right.dtype), false};
  const int highest = std::max(category(left.dtype), category(right.dtype));
  if (left.weak && right.weak) {
    return {highest == 0 ? DType::Bool : highest == 1 ? DType::Int64 : code.python_float_type(), true};
  }
  const DType fixed = left.weak ? right.dtype : left.dtype;
  if (category(fixed) == highest) return {fixed, false};
  return {highest == 1 ? DType::Int64 : code.python_float_type(), false};
}

Expr to_operand(Code& code, const Number& number, DType type) {
  return number.weak ? checked(code, number, type) : ir::cast(type, number.expr);
}

Number to_python_int(Code& code, const Number& number) {
  if (number.weak && abi::is_integer(number.dtype())) return number;
  if (number.dtype() != DType::UInt64) return python_int(checked(code, number, DType::Int64));
  if (ir::is_constant(number.expr)) return wide_constant(ir::wide_value(number.expr->constant));
  return python_int(ir::unbounded_cast(DType::Int64, number.expr));
}

Expr construct(Code& code, const Number& number, DType type) {
  if (number.type() == NumberType{type, true} && type == DType::Int64) require_exact(code, number.expr);
  return number.weak ? checked(code, number, type) : unchecked(code, number.expr, type);
}

Expr to_element(Code& code, const Value& value, DType type) {
  if (!value.is_numeric()) {
    const bool is_complex = value.kind == Value::Kind::Complex;
    code.refuse(fmt::format("an array element must be given a {}number, not {}", is_complex ? "real " : "",
                            describe(value)),
                value.is_array() ? "give that array an index for each dimension"
                : is_complex     ? "take its .real, or its abs()"
                                 : "");
  }
  if (value.kind == Value::Kind::Mixed && abi::is_float(type) && ir::element_of(value.mixed.carrier) == type)
    return value.mixed.carrier;
  return code.for_each_type(value, [&](const Number& number) {
    // NumPy stores its own scalars in an unsigned array by a cast, but in a signed one through `int`.
    return abi::is_signed(type) ? checked(code, number, type) : construct(code, number, type);
  });
}

Expr to_index(Code& code, const Value& value, std::string_view role) {
  const auto refuse = [&](const std::string& what, std::string note) {
    code.refuse(fmt::format("{} must be an integer, not {}", role, what), std::move(note));
  };
  if (!value.is_numeric() && value.kind != Value::Kind::Choice) refuse(describe(value), "");
  return code.for_each_type(value, [&](const Number& number) {
    if (abi::is_float(number.dtype()))
      refuse(describe(number.type()), "divide with // or convert with int(...)");
    if (number.dtype() == DType::Bool) refuse(describe(number.type()), "convert it with int(...)");
    return checked(code, number, DType::Int64);
  });
}

Expr truth(Code& code, const Value& value) {
  if (value.kind == Value::Kind::Choice) {
    return code
        .for_each_case({value},
                       [&](const std::vector<Value>& cases) { return python_bool(truth(code, cases[0])); })
        .number.expr;
  }
  for (const char* method : {"__bool__", "__len__"}) {
    if (const auto answer = call_special_method(code, value, method, {})) return truth(code, *answer);
  }
  refuse_own_methods(code, value, {"__bool__", "__len__"});
  if (value.kind == Value::Kind::Tuple) return ir::boolean(!value.elements.empty());
  if (value.kind == Value::Kind::Complex)
    return ir::binary(Op::Or, truth(code, value.elements[0]), truth(code, value.elements[1]));
  if (value.is_list() || value.is_special(Special::Range)) return truth(code, length(code, value));
  if (value.is_object(Object::Kind::String)) return ir::boolean(!value.object.name.empty());
  if (value.kind == Value::Kind::Object || value.kind == Value::Kind::Instance)
    return ir::boolean(!value.is_none());
  if (value.is_array() && code.is_in_program())
    return truth(
        code,
        call_function(code, prelude_function(*find_in_prelude(PreludeRow::None, "only_element")), {{value}}));
  if (!value.is_numeric()) {
    code.refuse(fmt::format("{} is neither true nor false in a kernel", describe(value)),
                value.is_array() ? "use .any() or .all(), or test one element" : "");
  }
  return code.for_each_type(value, [&](const Number& number) {
    const Expr& expr = ir::before_widening(number.expr);
    if (number.huge || ir::element_of(expr) == DType::Bool) return number.huge ? ir::boolean(true) : expr;
    return ir::binary(Op::NotEqual, expr, ir::integer(0, ir::element_of(expr)));
  });
}

Expr is_nan(const Expr& number) {
  return abi::is_float(ir::element_of(number)) ? ir::call(ir::builtin("isnan"), {number})
                                               : ir::boolean(false);
}

Expr double_bits(const Expr& number) {
  return ir::call(ir::builtin("as_long"), {ir::cast(DType::Float64, number)});
}

Number wide_constant(ir::Wide value) {
  if (Interval::of(DType::Int64).contains({value, value}))
    return python_int(static_cast<std::int64_t>(value));
  return {ir::integer(0), true, value};
}

void refuse_huge(const Code& code, const Number& number) {
  if (number.huge) code.refuse("this integer does not fit in 64 bits", "write it as a float");
}

std::optional<ir::Wide> wide_value(const Number& number) {
  if (number.huge) return number.huge;
  if (!number.weak || !ir::is_constant(number.expr) || abi::is_float(number.dtype())) return std::nullopt;
  return ir::wide_value(number.expr->constant);
}

}  // namespace pyker::frontend
