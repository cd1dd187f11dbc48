#include "frontend/lower/builtins/numba_calls.h"

#include <fmt/core.h>

#include "frontend/lower/arrays/array_expressions.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/lower/builtins/names.h"
#include "frontend/lower/builtins/table.h"
#include "frontend/lower/numbers/conversions.h"
#include "frontend/lower/numbers/numba_rules.h"
#include "support/words.h"

namespace pyker::frontend {
namespace {

using Call = const LibraryCall&;
using Numbers = std::vector<Number>;
using Result = std::optional<Value>;
using syntax::Operator;

// Functions whose results have NumPy's types in Numba, whatever the arguments are.
constexpr std::string_view kBuiltinsOfAnyType =
    " abs all any bool enumerate len max min reversed slice tuple zip ";
constexpr std::string_view kNumpyOfAnyType =
    " absolute all amax amin any argmax argmin array asarray astype concatenate conj conjugate copy "
    "count_nonzero cumprod "
    "cumsum dot dtype empty empty_like eye fill finfo flatten full full_like identity iinfo imag isfinite "
    "isinf isnan item "
    "logical_and logical_not logical_or logical_xor matmul max mean min norm ones ones_like outer prod ravel "
    "real searchsorted "
    "sort sum transpose vdot view where zeros zeros_like ";
// Ufuncs that keep the type of operands that all have one.
constexpr std::string_view kUfuncsOfOneType = " fmax fmin maximum minimum sign ";
constexpr std::string_view kOtherUfuncs =
    " add bitwise_and bitwise_or bitwise_xor deg2rad degrees divide equal floor_divide fmax fmin fmod "
    "greater greater_equal "
    "heaviside invert left_shift less less_equal logaddexp logaddexp2 maximum minimum multiply negative "
    "not_equal positive power "
    "rad2deg radians reciprocal remainder right_shift sign square subtract ";

[[noreturn]] void refuse_as_unmatched(Call call, std::string note) {
  call.code.refuse(
      fmt::format("in an @njit function, a kernel cannot give what Numba gives for this call of {}()",
                  call.name),
      std::move(note));
}

template <typename Test>
bool has_type(const std::vector<Value>& values, const Test& test) {
  return std::ranges::any_of(values, [&](const Value& value) {
    if (value.is_array()) return test(value.array.dtype);
    return value.is_scalar() ? test(type_of(value).dtype) : has_type(value.elements, test);
  });
}

/// Python's own numbers have the other types, and on those Numba and NumPy agree.
bool is_unlike_python(DType type) {
  return type != DType::Bool && type != DType::Int64 && type != DType::Float64 && type != DType::Complex128;
}

Value call_as_written(Call call, const std::string& name) {
  return call_library(call.code, name, {call.arguments, call.keywords});
}

Value call_when_wide(Call call, const std::string& name) {
  if (has_type(call.arguments, is_unlike_python))
    refuse_as_unmatched(call, "convert its arguments to np.float64 or np.int64, or remove the decorator");
  return call_as_written(call, name);
}

/// float32 stays float32, and nothing raises.
Value on_floats(Call call, std::size_t count, const std::function<Expr(std::vector<Expr>)>& lower) {
  return call.on_numbers(count, [&](const Numbers& x) {
    DType type = promote_all(call.code, x).dtype;
    if (!abi::is_float(type)) type = call.code.python_float_type();
    return Number{lower(all_as(call.code, x, type))};
  });
}

/// Calls a function that gives an integer back as it is.
Value to_integer(Call call, const std::string& name) {
  const bool is_integer = call.arguments.size() == 1 && call.arguments[0].kind == Value::Kind::Number &&
                          abi::is_integer(call.arguments[0].number.dtype());
  if (!is_integer) return call_as_written(call, name);
  const DType type = call.arguments[0].number.dtype();
  const DType wide = abi::is_unsigned(type) ? DType::UInt64 : DType::Int64;
  return cast_element(call.code, call.arguments[0], name == "builtins.int" ? type : wide);
}

Value call_math(Call call, const std::string& name) {
  Code& code = call.code;
  if (call.name == "floor" || call.name == "ceil") return to_integer(call, name);
  if (call.name == "trunc")
    return to_integer({code, call.name, {call_library(code, "numpy.trunc", {call.arguments})}, {}},
                      "math.floor");
  const bool to_degrees = call.name == "degrees";
  if (to_degrees || call.name == "radians") {
    return on_floats(call, 1, [&](const std::vector<Expr>& x) {
      return call_library(code, to_degrees ? "numpy.degrees" : "numpy.radians", {{Number{x[0]}}}).number.expr;
    });
  }
  if (is_among(" frexp ldexp ", call.name) && has_type({call.arguments.at(0)}, abi::is_float))
    return call_as_written(call, call.name == "frexp" ? "numpy.frexp" : "numpy.ldexp");
  for (const ir::Builtin& row : abi::builtins()) {
    if (row.math_name != call.name) continue;
    return on_floats(call, row.arity, [&](std::vector<Expr> x) { return ir::call(row, std::move(x)); });
  }
  return call_when_wide(call, name);
}

Value call_range(Call call, const std::string& name) {
  if (!has_type(call.arguments, [](DType type) { return !abi::is_unsigned(type); }) &&
      !call.arguments.empty())
    refuse_as_unmatched(call, "Numba would count in a uint64: convert a bound with np.int64(...)");
  return call_as_written(call, name);
}

Value call_builtin(Call call, const std::string& name) {
  Code& code = call.code;
  const std::vector<Value>& x = call.arguments;
  const auto is_single = [](DType type) { return type == DType::Float32; };
  const bool are_single =
      !x.empty() && std::ranges::all_of(x, [&](const Value& each) { return has_type({each}, is_single); });
  if (is_among(kBuiltinsOfAnyType, call.name)) return call_as_written(call, name);
  if (call.name == "range") return call_range(call, name);
  if (call.name == "int") return to_integer(call, name);
  if (call.name == "float") return are_single && x[0].is_numeric() ? x[0] : call_as_written(call, name);
  if (call.name == "complex")
    return cast_element(code, call_as_written(call, name),
                        are_single || code.options.fastmath.single ? DType::Complex64 : DType::Complex128);
  if (call.name == "print")
    return call_library(code, name, {boxed(code, Value::tuple(x), true).elements, call.keywords});
  if (call.name == "pow" && x.size() == 2) return numba_operation(code, Operator::Power, x[0], x[1]);
  if (call.name == "divmod" && x.size() == 2 &&
      !has_type(x, [](DType type) { return type == DType::UInt64; })) {
    const Value left = code.cheap(x[0]);
    const Value right = code.cheap(x[1]);
    return Value::tuple({numba_operation(code, Operator::FloorDivide, left, right),
                         numba_operation(code, Operator::Modulo, left, right)});
  }
  if (call.name == "round" && x.size() == 1 && has_type(x, abi::is_float)) return call_as_written(call, name);
  if (call.name == "sum" && x.size() == 1 && !has_type(x, [](DType type) { return type == DType::UInt64; }))
    return call_library(code, name, {{x[0], Number{ir::integer(0)}}});
  if (call.name == "isinstance" || call.name == "type") refuse_as_unmatched(call, "remove the decorator");
  return call_when_wide(call, name);
}

Value call_numpy(Call call, const std::string& name) {
  if (is_among(kNumpyOfAnyType, call.name) || dtype_of(Value::library(name)))
    return call_as_written(call, name);
  const bool is_ufunc = is_among(kOtherUfuncs, call.name) ||
                        std::ranges::count(abi::builtins(), call.name, &ir::Builtin::numpy_name) > 0;
  if (!is_ufunc || call.arguments.empty()) return call_when_wide(call, name);
  std::vector<Value> operands = call.arguments;
  const auto is_mixed_with = [&](DType first) {
    return has_type(operands, [&](DType type) { return type != first; });
  };
  if (!is_among(kUfuncsOfOneType, call.name) || has_type(operands, is_mixed_with))
    match_ufunc_types(call.code, call.name, operands);
  return call_library(call.code, name, {operands, call.keywords});
}

}  // namespace

Value call_library_as_numba(Code& code, const std::string& name, const Arguments& arguments) {
  const auto [module, member] = split_module(name);
  return code.for_each_case(
      arguments.values, [&, module = module, member = member](const std::vector<Value>& cases) {
        const LibraryCall call{code, member, cases, arguments.keywords};
        if (module == "builtins") return call_builtin(call, name);
        if (module == "math") return call_math(call, name);
        if (module.starts_with("numpy") || module == "ndarray") return call_numpy(call, name);
        if (name == "pyker.prange") return call_range(call, name);
        return module == "cmath" ? call_when_wide(call, name) : call_as_written(call, name);
      });
}

}  // namespace pyker::frontend
