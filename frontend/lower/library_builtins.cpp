// Python's built-in functions.
#include <fmt/core.h>

#include "frontend/lower/arrays.h"
#include "frontend/lower/conversions.h"
#include "frontend/lower/library_calls.h"
#include "frontend/lower/operators.h"
#include "ir/builtins.h"

namespace pyker::frontend {
namespace {

using syntax::Operator;
using Numbers = std::vector<Number>;

Value length(const LibraryCall& call) {
  call.expect(1);
  const Value& sized = call.arguments[0];
  if (sized.kind == Value::Kind::Tuple) return python_int(static_cast<std::int64_t>(sized.elements.size()));
  if (sized.kind == Value::Kind::Array && sized.array.rank() > 0)
    return python_int(length_of(sized.array, 0));
  call.code.refuse(
      fmt::format("{} has no len()", sized.kind == Value::Kind::Array ? "a 0-d array" : describe(sized)));
}

Value extreme_of_all(const LibraryCall& call) {
  const bool of_tuple = call.arguments.size() == 1 && !call.arguments[0].elements.empty();
  if (!of_tuple) call.expect(2, LibraryCall::kAny);
  const std::vector<Value>& values = of_tuple ? call.arguments[0].elements : call.arguments;
  Value best = values.front();
  for (std::size_t index = 1; index < values.size(); ++index) {
    best = extreme(call.code, call.name == "min" ? Op::Min : Op::Max, best, values[index]);
  }
  return best;
}

}  // namespace

Value extreme(Code& code, Op op, const Value& first, const Value& second) {
  return code.for_each_type({first, second}, [&](const Numbers& numbers) -> Value {
    if (numbers[0].type() == numbers[1].type() && abi::accepts(op, numbers[0].dtype()) && !numbers[0].huge &&
        !numbers[1].huge) {
      return Number{ir::binary(op, numbers[0].expr, numbers[1].expr), numbers[0].weak};
    }
    const Value kept = code.cheap(numbers[0]);
    const Value rival = code.cheap(numbers[1]);
    const Value beats = comparison(code, op == Op::Min ? Operator::Less : Operator::Greater, rival, kept);
    return code.choose(
        beats.number.expr, [&] { return Value(rival); }, [&] { return Value(kept); });
  });
}

Number absolute(const Number& number) {
  if (const auto value = wide_value(number)) return wide_constant(*value < 0 ? -*value : *value);
  if (number.dtype() == DType::Bool) return number.weak ? python_int(number.expr) : number;
  return abi::is_unsigned(number.dtype()) ? number : Number{ir::unary(Op::Abs, number.expr), number.weak};
}

Number round_to_int(Code& code, const Number& number, std::string_view rounding) {
  if (!abi::is_float(number.dtype())) return to_python_int(code, number);
  return to_python_int(code, {ir::call(ir::builtin(rounding), {number.expr})});
}

std::optional<Value> call_python_builtin(const LibraryCall& call) {
  Code& code = call.code;
  const std::string_view name = call.name;
  if (name == "len") return length(call);
  if (name == "min" || name == "max") return extreme_of_all(call);
  if (name == "abs") return call.on_numbers(1, [](const Numbers& x) { return absolute(x[0]); });
  if (name == "int") return call.on_numbers(1, [&](const Numbers& x) { return to_python_int(code, x[0]); });
  if (name == "round")
    return call.on_numbers(1, [&](const Numbers& x) { return round_to_int(code, x[0], "rint"); });
  if (name == "float") {
    return call.on_numbers(1, [&](const Numbers& x) {
      return Number{to_operand(code, x[0], code.python_float_type()), true};
    });
  }
  if (name == "bool") {
    call.expect(1);
    return python_bool(truth(code, call.arguments[0]));
  }
  if (name == "pow") {
    call.expect(2);
    return binary_operation(code, Operator::Power, call.arguments[0], call.arguments[1]);
  }
  if (name == "divmod") {
    call.expect(2);
    const Value left = code.cheap(call.arguments[0]);
    const Value right = code.cheap(call.arguments[1]);
    return Value::tuple({binary_operation(code, Operator::FloorDivide, left, right),
                         binary_operation(code, Operator::Modulo, left, right)});
  }
  return std::nullopt;
}

}  // namespace pyker::frontend
