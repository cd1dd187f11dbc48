// NumPy's ufuncs that are not in the prelude, on single numbers.
#include <fmt/core.h>

#include "frontend/lower/builtins/prelude.h"
#include "frontend/lower/builtins/table.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/values/operators.h"

namespace pyker::frontend {
namespace {

using Numbers = std::vector<Number>;
using syntax::Operator;

/// minimum and maximum give a NaN if there is one; fmin and fmax avoid it.
Value numpy_extreme(Op op, bool avoids_nan, const LibraryCall& call) {
  Code& code = call.code;
  return call.on_numbers(2, [&](const Numbers& numbers) {
    const DType type = promote_all(code, numbers).dtype;
    const bool least = op == Op::Min;
    std::vector<Expr> x = all_as(code, numbers, type);
    if (type == DType::Bool) return Number{ir::binary(least ? Op::BitAnd : Op::BitOr, x[0], x[1])};
    if (!abi::is_float(type)) return Number{ir::binary(op, x[0], x[1])};
    for (Expr& operand : x) operand = code.cheap(operand);
    const Expr first_wins = ir::binary(Op::Or, ir::binary(least ? Op::Less : Op::Greater, x[0], x[1]),
                                       is_nan(x[avoids_nan ? 1 : 0]));
    return Number{ir::select(first_wins, x[0], x[1])};
  });
}

Value float_function(const ir::Builtin& row, const LibraryCall& call) {
  Code& code = call.code;
  return call.on_numbers(row.arity, [&](const Numbers& numbers) {
    DType type = promote_all(code, numbers).dtype;
    if (!abi::is_float(type)) {
      if (row.result) return Number{ir::boolean(call.name == "isfinite")};
      if (call.name == "floor" || call.name == "ceil" || call.name == "trunc")
        return Number{to_operand(code, numbers[0], type)};
      // Each argument is widened on its own: an int16 and a uint16 give a float32.
      int widest = 0;
      for (const Number& number : numbers)
        widest = std::max(widest, abi::size_of(number.weak ? type : number.dtype()));
      type = widest == 1 ? DType::Float16 : widest == 2 ? DType::Float32 : DType::Float64;
    }
    const std::vector<Expr> operands = all_as(code, numbers, type);
    if (type != DType::Float16 || call.name != "nextafter") return Number{ir::call(row, operands)};
    return call_function(code, prelude_function(*find_in_prelude(PreludeRow::None, "next_half")),
                         {{Number{operands[0]}, Number{operands[1]}}})
        .number;
  });
}

Value as_numpy(Code& code, const Value& scalar) {
  Value strong = scalar;
  if (scalar.number.huge) return Number{to_operand(code, scalar.number, DType::UInt64)};
  if (scalar.kind == Value::Kind::Number && scalar.number.type() == NumberType{DType::UInt64, true})
    return Number{to_operand(code, scalar.number, DType::Int64)};
  for_each_part(strong, [](Value& part) { part.number.weak = false; });
  return strong;
}

/// Python's numbers on their own count as NumPy's default types.
Value operator_function(Operator op, const LibraryCall& call) {
  const bool is_unary = op >= Operator::Plus && op <= Operator::Invert;
  call.expect(is_unary ? 1 : 2);
  Code& code = call.code;
  return code.for_each_form(call.arguments, [&](std::vector<Value> x) {
    if (!std::ranges::all_of(x, &Value::is_scalar))
      code.refuse(fmt::format("in a kernel, {}() takes numbers and arrays", call.name));
    const bool are_python = type_of(x.front()).weak && type_of(x.back()).weak;
    if (are_python || (x[0].kind == Value::Kind::Complex && type_of(x.back()).dtype == DType::Float64))
      x[0] = as_numpy(code, x[0]);
    // Unlike `+`, np.positive takes a bool, as it does from NumPy 2.6 on.
    if (op == Operator::Plus) return x[0];
    if (is_unary) return unary_operation(code, op, x[0]);
    return op >= Operator::Equal ? comparison(code, op, x[0], x[1]) : binary_operation(code, op, x[0], x[1]);
  });
}

Value numpy_absolute(const LibraryCall& call) {
  return call.on_numbers(1, [&](const Numbers& x) { return absolute(as_numpy(call.code, x[0]).number); });
}

}  // namespace

void add_ufuncs(LibraryTable& table) {
  for (const ir::Builtin& row : abi::builtins()) {
    if (!row.numpy_name.empty())
      table[fmt::format("numpy.{}", row.numpy_name)] = {std::bind_front(float_function, std::cref(row)),
                                                        kElementwise};
  }
  constexpr std::pair<const char*, Operator> kOperators[] = {{"add", Operator::Add},
                                                             {"subtract", Operator::Subtract},
                                                             {"multiply", Operator::Multiply},
                                                             {"divide", Operator::Divide},
                                                             {"floor_divide", Operator::FloorDivide},
                                                             {"remainder", Operator::Modulo},
                                                             {"power", Operator::Power},
                                                             {"left_shift", Operator::ShiftLeft},
                                                             {"right_shift", Operator::ShiftRight},
                                                             {"bitwise_and", Operator::BitAnd},
                                                             {"bitwise_or", Operator::BitOr},
                                                             {"bitwise_xor", Operator::BitXor},
                                                             {"positive", Operator::Plus},
                                                             {"negative", Operator::Negate},
                                                             {"invert", Operator::Invert},
                                                             {"equal", Operator::Equal},
                                                             {"not_equal", Operator::NotEqual},
                                                             {"less", Operator::Less},
                                                             {"less_equal", Operator::LessEqual},
                                                             {"greater", Operator::Greater},
                                                             {"greater_equal", Operator::GreaterEqual}};
  for (const auto& [name, op] : kOperators)
    table[fmt::format("numpy.{}", name)] = {std::bind_front(operator_function, op), kElementwise};
  table["numpy.minimum"] = {std::bind_front(numpy_extreme, Op::Min, false), kElementwise};
  table["numpy.maximum"] = {std::bind_front(numpy_extreme, Op::Max, false), kElementwise};
  table["numpy.fmin"] = {std::bind_front(numpy_extreme, Op::Min, true), kElementwise};
  table["numpy.fmax"] = {std::bind_front(numpy_extreme, Op::Max, true), kElementwise};
  table["numpy.absolute"] = {numpy_absolute, kElementwise};
}

}  // namespace pyker::frontend
