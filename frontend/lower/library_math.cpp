// The functions of math, and NumPy's on single numbers.
#include <fmt/core.h>

#include <algorithm>
#include <numbers>

#include "frontend/lower/conversions.h"
#include "frontend/lower/library_calls.h"
#include "ir/builtins.h"

namespace pyker::frontend {
namespace {

using Numbers = std::vector<Number>;

const ir::Builtin* row_named(std::string_view ir::Builtin::*column, std::string_view name) {
  const auto rows = ir::builtins();
  const auto found = std::ranges::find(rows, name, column);
  return found == rows.end() ? nullptr : &*found;
}

Expr call_builtin(std::string_view spelling, std::vector<Expr> arguments) {
  return ir::call(ir::builtin(spelling), std::move(arguments));
}

std::vector<Expr> all_as(Code& code, const Numbers& numbers, DType type) {
  std::vector<Expr> operands;
  operands.reserve(numbers.size());
  for (const Number& number : numbers) operands.push_back(to_operand(code, number, type));
  return operands;
}

NumberType promote_all(const Code& code, const Numbers& numbers) {
  NumberType type = numbers[0].type();
  for (const Number& number : numbers) type = promote(code, type, number.type());
  return type;
}

/// Lowers a function of math. It gives a Python float, except that float32 stays float32.
Value on_floats(const LibraryCall& call, std::size_t count,
                const std::function<Expr(std::vector<Expr>)>& lower) {
  return call.on_numbers(count, [&](const Numbers& numbers) {
    const NumberType common = promote_all(call.code, numbers);
    const bool stays_single = common == NumberType{DType::Float32, false};
    const DType type = abi::is_float(common.dtype) ? common.dtype : call.code.python_float_type();
    const Expr result = lower(all_as(call.code, numbers, type));
    // Under fastmath's `single`, a Python float cannot hold a float64, which stays NumPy's.
    const bool is_python =
        ir::element_of(result) == DType::Bool || (!stays_single && type == call.code.python_float_type());
    return Number{result, is_python};
  });
}

Value logarithm(const LibraryCall& call) {
  call.expect(1, 2);
  return on_floats(call, call.arguments.size(), [](const std::vector<Expr>& x) {
    return x.size() == 1 ? call_builtin("log", x)
                         : ir::binary(Op::Divide, call_builtin("log", {x[0]}), call_builtin("log", {x[1]}));
  });
}

Value hypotenuse(const LibraryCall& call) {
  call.expect(2, LibraryCall::kAny);
  return on_floats(call, call.arguments.size(), [](const std::vector<Expr>& sides) {
    Expr length = sides[0];
    for (std::size_t index = 1; index < sides.size(); ++index)
      length = call_builtin("hypot", {length, sides[index]});
    return length;
  });
}

Value scaled(const LibraryCall& call, double factor) {
  return on_floats(call, 1, [&](const std::vector<Expr>& x) {
    return ir::binary(Op::Multiply, x[0], ir::real(factor, ir::element_of(x[0])));
  });
}

Value on_integers(const LibraryCall& call) {
  Code& code = call.code;
  call.expect(call.name == "isqrt" ? 1 : 2);
  std::vector<Expr> x;
  for (const Value& argument : call.arguments) {
    x.push_back(code.cheap(to_index(code, argument, fmt::format("an argument of {}()", call.name))));
  }
  if (call.name == "isqrt") {
    code.check(ir::binary(Op::GreaterEqual, x[0], ir::integer(0)), "ValueError",
               "isqrt() argument must be nonnegative");
    return python_int(call_builtin("isqrt", x));
  }
  const Expr divisor = call_builtin("gcd", x);
  if (call.name == "gcd") return python_int(divisor);
  return python_int(
      ir::unary(Op::Abs, ir::binary(Op::Multiply, ir::binary(Op::FloorDivide, x[0], divisor), x[1])));
}

/// A Python number alone in a NumPy function counts as NumPy's default type for it.
DType ufunc_type(const Code& code, const Numbers& numbers) { return promote_all(code, numbers).dtype; }

Value numpy_extreme(const LibraryCall& call) {
  Code& code = call.code;
  return call.on_numbers(2, [&](const Numbers& numbers) {
    const DType type = ufunc_type(code, numbers);
    const bool least = call.name == "minimum" || call.name == "fmin";
    std::vector<Expr> x = all_as(code, numbers, type);
    if (type == DType::Bool) return Number{ir::binary(least ? Op::BitAnd : Op::BitOr, x[0], x[1])};
    if (!abi::is_float(type)) return Number{ir::binary(least ? Op::Min : Op::Max, x[0], x[1])};
    for (Expr& operand : x) operand = code.cheap(operand);
    // minimum and maximum give a NaN if there is one; fmin and fmax avoid it.
    const Expr by_nan = call_builtin("isnan", {call.name.starts_with('f') ? x[1] : x[0]});
    const Expr first_wins =
        ir::binary(Op::Or, ir::binary(least ? Op::Less : Op::Greater, x[0], x[1]), by_nan);
    return Number{ir::select(first_wins, x[0], x[1])};
  });
}

Value numpy_float_function(const LibraryCall& call, const ir::Builtin& row) {
  Code& code = call.code;
  return call.on_numbers(row.arity, [&](const Numbers& numbers) {
    DType type = ufunc_type(code, numbers);
    if (!abi::is_float(type)) {
      if (row.result) return Number{ir::boolean(call.name == "isfinite")};
      if (call.name == "floor" || call.name == "ceil" || call.name == "trunc")
        return Number{to_operand(code, numbers[0], type)};
      // Each argument is widened on its own: an int16 and a uint16 give a float32.
      int widest = 0;
      for (const Number& number : numbers)
        widest = std::max(widest, abi::size_of(number.weak ? type : number.dtype()));
      if (widest == 1) {
        code.refuse(fmt::format("numpy.{} of {} is a float16, which a kernel cannot give", call.name,
                                describe(numbers[0].type())),
                    "convert it first, with np.float32(...)");
      }
      type = widest == 2 ? DType::Float32 : DType::Float64;
    }
    return Number{ir::call(row, all_as(code, numbers, type))};
  });
}

}  // namespace

std::optional<Value> call_math(const LibraryCall& call) {
  const std::string_view name = call.name;
  if (const ir::Builtin* row = row_named(&ir::Builtin::math_name, name)) {
    return on_floats(call, row->arity, [&](std::vector<Expr> x) { return ir::call(*row, std::move(x)); });
  }
  if (name == "floor" || name == "ceil" || name == "trunc") {
    return call.on_numbers(1, [&](const Numbers& x) { return round_to_int(call.code, x[0], name); });
  }
  if (name == "log") return logarithm(call);
  if (name == "hypot") return hypotenuse(call);
  if (name == "degrees") return scaled(call, 180 / std::numbers::pi);
  if (name == "radians") return scaled(call, std::numbers::pi / 180);
  if (name == "gcd" || name == "lcm" || name == "isqrt") return on_integers(call);
  return std::nullopt;
}

std::optional<Value> call_numpy(const LibraryCall& call) {
  const std::string_view name = call.name;
  if (const auto type = name == "bool_" ? DType::Bool : abi::dtype_named(name)) {
    return call.on_numbers(1, [&](const Numbers& x) { return Number{construct(call.code, x[0], *type)}; });
  }
  if (const ir::Builtin* row = row_named(&ir::Builtin::numpy_name, name))
    return numpy_float_function(call, *row);
  if (name == "minimum" || name == "maximum" || name == "fmin" || name == "fmax") return numpy_extreme(call);
  if (name == "abs" || name == "absolute") {
    return call.on_numbers(
        1, [&](const Numbers& x) { return absolute({to_operand(call.code, x[0], x[0].dtype())}); });
  }
  return std::nullopt;
}

}  // namespace pyker::frontend
