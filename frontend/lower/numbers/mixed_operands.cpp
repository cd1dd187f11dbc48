#include "frontend/lower/numbers/mixed_operands.h"

#include <algorithm>

#include "frontend/lower/values/join.h"

namespace pyker::frontend {
namespace {

using Kind = Value::Kind;
using Values = std::vector<Value>;

/// The one type of NumPy float that the value has wherever it is no Python number, if it has one.
std::optional<DType> numpy_float_of(const Value& value) {
  if (value.kind != Kind::Mixed) return std::nullopt;
  const NumberType carried{ir::element_of(value.mixed.carrier), false};
  const auto& types = value.mixed.types;
  const bool is_one_float = abi::is_float(carried.dtype) && std::ranges::count(types, carried) == 1 &&
                            std::ranges::count(types, false, &NumberType::weak) == 1;
  return is_one_float ? std::optional(carried.dtype) : std::nullopt;
}

Number rounded(const Value& value) {
  return value.kind == Kind::Mixed ? Number{value.mixed.carrier} : value.number;
}

/// The value on the paths where it is a Python number.
Value as_python(Value value) {
  if (value.kind != Kind::Mixed) return value;
  std::erase_if(value.mixed.types, [](NumberType type) { return !type.weak; });
  return value.mixed.types.size() == 1 ? alternative(value.mixed, value.mixed.types[0]) : value;
}

bool is_constant(const Value& value) {
  return value.kind == Kind::Number && ir::is_constant(value.number.expr);
}

/// Whether NumPy's operation on the rounded constants gives the rounding of Python's result, as it does for
/// zeros.
bool rounding_commutes(Code& code, const Values& operands, const Value& python_result,
                       const Code::NumberFunction& lower) {
  std::vector<Number> constants;
  for (const Value& operand : operands) {
    const Value python = as_python(operand);
    if (!is_constant(python)) return false;
    constants.push_back(operand.kind == Kind::Mixed
                            ? Number{ir::cast(ir::element_of(operand.mixed.carrier), python.number.expr)}
                            : python.number);
  }
  Value result;
  code.capture([&] { result = lower(constants); });
  return is_constant(python_result) && !python_result.number.huge &&
         ir::same(result.number.expr, ir::cast(result.number.dtype(), python_result.number.expr));
}

}  // namespace

Value as_hash_state(const Value& value, const Value& other) {
  const std::vector<NumberType> types{{DType::Int64, true}, {DType::UInt64, true}};
  const bool is_natural = other.kind == Kind::Number && other.number.weak &&
                          abi::is_integer(other.number.dtype()) &&
                          ir::integer_value(other.number.expr).value_or(0) >= 0;
  if (value.mixed.types != types || !(is_natural || other.mixed.types == types)) return value;
  const Expr converted = ir::unbounded_cast(DType::UInt64, alternative(value.mixed, types[0]).expr);
  return Number{
      ir::select(has_type(value.mixed, types[0]), converted, alternative(value.mixed, types[1]).expr), true};
}

Value apply_operator(Code& code, const Value& left, const Value& right, const Code::NumberFunction& lower) {
  Values operands{left, right};
  const auto type = numpy_float_of(left) ? numpy_float_of(left) : numpy_float_of(right);
  const auto is_numpy = [](const Value& value) { return value.kind == Kind::Number && !value.number.weak; };
  const auto suits = [&](const Value& value) {
    return value.kind == Kind::Number ? value.number.weak || value.number.dtype() == type
                                      : numpy_float_of(value) == type;
  };
  if (!type || !suits(left) || !suits(right)) return code.for_each_type(operands, lower);
  if (is_numpy(left) || is_numpy(right)) return lower({rounded(left), rounded(right)});

  constexpr int kLargestKept = 32;
  Expr are_python = ir::boolean(true);
  for (Value& operand : operands) {
    const int largest = operand.kind == Kind::Mixed ? kLargestKept : 0;
    operand = map_leaves(operand, [&](const Expr& leaf, const std::string& suffix) {
      return leaf->size > largest ? code.cheap(leaf, "value" + suffix) : leaf;
    });
    if (operand.kind != Kind::Mixed) continue;
    const Expr is_python = ir::unary(Op::Not, has_type(operand.mixed, {*type, false}));
    if (!ir::same(is_python, are_python)) are_python = ir::binary(Op::And, are_python, is_python);
  }
  Value in_python;
  Value in_numpy;
  bool is_one_expression = false;
  Value result = code.choose(
      are_python,
      [&] {
        return in_python = code.for_each_type({as_python(operands[0]), as_python(operands[1])}, lower);
      },
      [&] {
        ir::Block steps = code.capture([&] {
          in_numpy = lower({rounded(operands[0]), rounded(operands[1])});
        });
        is_one_expression = steps.empty();
        code.append(std::move(steps));
        return in_numpy;
      });
  if (result.kind == Kind::Mixed && is_one_expression &&
      result.mixed.carrier->type == in_numpy.number.expr->type &&
      rounding_commutes(code, operands, in_python, lower))
    result.mixed.carrier = in_numpy.number.expr;
  return result;
}

}  // namespace pyker::frontend
