// The functions of math that are not in the prelude.
#include <fmt/core.h>

#include <algorithm>
#include <numbers>

#include "frontend/lower/builtins/table.h"
#include "frontend/lower/hidden_arguments.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/numbers/float_errors.h"
#include "frontend/lower/numbers/python_ints.h"

namespace pyker::frontend {
namespace {

using Numbers = std::vector<Number>;

Expr call_builtin(std::string_view spelling, std::vector<Expr> arguments) {
  return ir::call(ir::builtin(spelling), std::move(arguments));
}

/// Lowers a function of math, which computes in Python floats whatever its arguments are.
Value on_floats(const LibraryCall& call, std::size_t count,
                const std::function<Expr(std::vector<Expr>)>& lower) {
  return call.on_numbers(count, [&](const Numbers& numbers) {
    // Under fastmath's `single`, a Python float cannot hold a float64, which stays NumPy's.
    const bool has_double = promote_all(call.code, numbers).dtype == DType::Float64;
    const DType type = has_double ? DType::Float64 : call.code.python_float_type();
    const Expr result = lower(all_as(call.code, numbers, type));
    return Number{result, ir::element_of(result) == DType::Bool || type == call.code.python_float_type()};
  });
}

Value logarithm(const LibraryCall& call) {
  call.expect(1, 2);
  return on_floats(call, call.arguments.size(), [&](const std::vector<Expr>& x) {
    Expr natural = call_math(call.code, ir::builtin("log"), {x[0]});
    if (x.size() == 1) return natural;
    Expr of_base = call_math(call.code, ir::builtin("log"), {x[1]});
    check_divisor(call.code, Op::Divide, of_base);
    return ir::binary(Op::Divide, natural, of_base);
  });
}

Value hypotenuse(const LibraryCall& call) {
  call.expect(1, LibraryCall::kAny);
  return on_floats(call, call.arguments.size(), [](const std::vector<Expr>& sides) {
    Expr length = sides.size() == 1 ? ir::unary(Op::Abs, sides[0]) : sides[0];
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

std::optional<Value> on_integers(const LibraryCall& call) {
  Code& code = call.code;
  if (call.name != "isqrt" && call.arguments.size() != 2) return std::nullopt;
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
  // That of the lowest int64 and 0 wraps.
  if (call.name == "gcd") return python_int(ir::unbounded(Op::Abs, {divisor}));
  return python_int(ir::unbounded(
      Op::Abs, {ir::unbounded(Op::Multiply, {ir::binary(Op::FloorDivide, x[0], divisor), x[1]})}));
}

/// factorial, perm and comb of constants, which a global of a compiled package needs. The prelude does the
/// rest.
std::optional<Value> count_ways(const LibraryCall& call) {
  const std::size_t count = call.arguments.size();
  const bool is_called_well = count == 1 ? call.name != "comb" : count == 2 && call.name != "factorial";
  if (!is_called_well || !call.keywords.empty()) return std::nullopt;
  std::vector<ir::Wide> given;
  for (Value argument : call.arguments) {
    if (argument.kind != Value::Kind::Number) return std::nullopt;
    argument.number.expr = specialised(call.code, argument.number.expr);
    const auto value = wide_value(argument.number);
    if (!value || *value < 0) return std::nullopt;
    given.push_back(*value);
  }
  const ir::Wide total = given.front();
  if (given.back() > total) return python_int(0);
  const bool is_unordered = call.name == "comb";
  const ir::Wide chosen = is_unordered ? std::min(given.back(), total - given.back()) : given.back();
  ir::Wide ways = 1;
  for (ir::Wide taken = 0; taken < chosen; ++taken) {
    if (ways > kLargestConstant / (total - taken)) return std::nullopt;
    ways = ways * (total - taken) / (is_unordered ? taken + 1 : 1);
  }
  return wide_constant(ways);
}

Value times_power_of_two(const LibraryCall& call) {
  call.expect(2);
  const Expr exponent = to_index(call.code, call.arguments[1], "the exponent of ldexp()");
  return on_floats({call.code, call.name, {call.arguments[0]}, {}}, 1, [&](const std::vector<Expr>& x) {
    return call_math(call.code, ir::builtin("times_power_of_two"),
                     {x[0], ir::cast(ir::element_of(x[0]), exponent)});
  });
}

Value scale_in_own_type(const LibraryCall& call) {
  return call.on_numbers(2, [](const Numbers& x) {
    return Number{call_builtin("times_power_of_two", {x[0].expr, ir::cast(x[0].dtype(), x[1].expr)}),
                  x[0].weak};
  });
}

Value to_whole(std::string_view rounding, const LibraryCall& call) {
  return call.on_numbers(1, [&](const Numbers& x) {
    if (rounding == "trunc" && !x[0].weak && x[0].dtype() != DType::Float64) {
      call.code.refuse(fmt::format("math.trunc() does not take {}", describe(x[0].type())), "use int(...)");
    }
    // NumPy's integers have no __floor__ or __ceil__, so they go by way of a float.
    const bool is_rounded = !x[0].weak && abi::is_integer(x[0].dtype()) && abi::size_of(x[0].dtype()) == 8;
    if (is_rounded) return to_python_int(call.code, {ir::cast(DType::Float64, x[0].expr)});
    return round_to_int(call.code, x[0], rounding);
  });
}

}  // namespace

void add_math(LibraryTable& table) {
  using Call = const LibraryCall&;
  for (const ir::Builtin& row : abi::builtins()) {
    if (row.math_name.empty()) continue;
    table[fmt::format("math.{}", row.math_name)] = {[&row](Call call) {
      return on_floats(call, row.arity,
                       [&](std::vector<Expr> x) { return call_math(call.code, row, std::move(x)); });
    }};
  }
  table["math.floor"] = {std::bind_front(to_whole, "floor"), 0, "__floor__"};
  table["math.ceil"] = {std::bind_front(to_whole, "ceil"), 0, "__ceil__"};
  table["math.trunc"] = {std::bind_front(to_whole, "trunc"), 0, "__trunc__"};
  table["math.gcd"] = table["math.lcm"] = table["math.isqrt"] = {on_integers};
  table["math.factorial"] = table["math.perm"] = table["math.comb"] = {count_ways};
  table["math.log"] = {logarithm};
  table["math.hypot"] = {hypotenuse};
  table["math.ldexp"] = {times_power_of_two};
  table["pyker.prelude.scale_by_two"] = {scale_in_own_type};
  table["math.degrees"] = {[](Call call) { return scaled(call, 180 / std::numbers::pi); }};
  table["math.radians"] = {[](Call call) { return scaled(call, std::numbers::pi / 180); }};
}

}  // namespace pyker::frontend
