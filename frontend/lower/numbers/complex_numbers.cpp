#include "frontend/lower/numbers/complex_numbers.h"

#include <fmt/core.h>

#include "frontend/lower/builtins/prelude.h"
#include "frontend/lower/flow/functions.h"
#include "frontend/lower/numbers/conversions.h"

namespace pyker::frontend {
namespace {

using ir::binary;
using syntax::Operator;

NumberType common_type(const Code& code, const Value& left, const Value& right) {
  // A float64 is a Python float too, so Python's complex does not leave the work to NumPy.
  if (left.kind == Value::Kind::Complex && type_of(left).weak &&
      type_of(right) == NumberType{DType::Float64, false}) {
    return {DType::Complex128, !code.options.fastmath.single};
  }
  return promote(code, type_of(left), type_of(right));
}

}  // namespace

Value to_complex(Code& code, const Value& scalar, NumberType type) {
  const DType part = abi::part_of(type.dtype);
  const auto converted = [&](const Value& real) {
    return Number{
        code.for_each_type(real, [&](const Number& number) { return to_operand(code, number, part); }),
        type.weak};
  };
  if (scalar.kind == Value::Kind::Complex)
    return Value::complex(converted(scalar.elements[0]), converted(scalar.elements[1]));
  return Value::complex(converted(scalar), {ir::real(0, part), type.weak});
}

Value complex_operation(Code& code, Operator op, const Value& left, const Value& right) {
  return code.for_each_form({left, right}, [&](const std::vector<Value>& forms) -> Value {
    const NumberType type = common_type(code, forms[0], forms[1]);
    Value first = to_complex(code, forms[0], type);
    Value second = to_complex(code, forms[1], type);
    if (op == Operator::Divide || op == Operator::Power) {
      const char* name = op == Operator::Divide ? "operator./" : "operator.**";
      return call_function(code, prelude_function(*find_in_prelude(PreludeRow::OnComplex, name)),
                           {{first, second}});
    }
    if (op == Operator::Multiply) {
      first = code.cheap(first);
      second = code.cheap(second);
    }
    const auto parts = [&](Op part_op, int one, int other) {
      return binary(part_op, first.elements[one].number.expr, second.elements[other].number.expr);
    };
    const auto result = [&](const Expr& real, const Expr& imaginary) {
      return Value::complex({real, type.weak}, {imaginary, type.weak});
    };
    switch (op) {
      case Operator::Add: return result(parts(Op::Add, 0, 0), parts(Op::Add, 1, 1));
      case Operator::Subtract: return result(parts(Op::Subtract, 0, 0), parts(Op::Subtract, 1, 1));
      case Operator::Multiply:
        return result(binary(Op::Subtract, parts(Op::Multiply, 0, 0), parts(Op::Multiply, 1, 1)),
                      binary(Op::Add, parts(Op::Multiply, 0, 1), parts(Op::Multiply, 1, 0)));
      case Operator::Equal:
        return Number{binary(Op::And, parts(Op::Equal, 0, 0), parts(Op::Equal, 1, 1)), type.weak};
      case Operator::NotEqual:
        return Number{binary(Op::Or, parts(Op::NotEqual, 0, 0), parts(Op::NotEqual, 1, 1)), type.weak};
      default:
        code.refuse(fmt::format("'{}' does not work on complex numbers", syntax::spelling(op)),
                    "use the abs(), or the .real and .imag parts");
    }
  });
}

Value conjugate(const Value& complex) {
  Value result = complex;
  Expr& imaginary = result.elements[1].number.expr;
  imaginary = ir::unary(Op::Negate, imaginary);
  return result;
}

}  // namespace pyker::frontend
