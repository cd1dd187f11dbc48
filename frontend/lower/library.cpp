#include "frontend/lower/library.h"

#include <fmt/core.h>

#include <limits>
#include <map>
#include <numbers>

#include "frontend/lower/conversions.h"
#include "frontend/lower/library_calls.h"
#include "frontend/lower/operators.h"

namespace pyker::frontend {
namespace {

constexpr std::string_view kDTypePrefix = "dtype of ";

std::optional<double> float_constant(std::string_view module, std::string_view name) {
  if (module != "math" && module != "numpy") return std::nullopt;
  if (name == "pi") return std::numbers::pi;
  if (name == "e") return std::numbers::e;
  if (name == "inf") return std::numeric_limits<double>::infinity();
  if (name == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (name == "tau" && module == "math") return 2 * std::numbers::pi;
  if (name == "euler_gamma" && module == "numpy") return std::numbers::egamma;
  return std::nullopt;
}

std::pair<std::string_view, std::string_view> split_module(std::string_view dotted) {
  const auto dot = dotted.rfind('.');
  if (dot == std::string_view::npos) return {{}, dotted};
  return {dotted.substr(0, dot), dotted.substr(dot + 1)};
}

std::string numpy_type_name(DType type) {
  return type == DType::Bool ? "numpy.bool_" : fmt::format("numpy.{}", abi::name_of(type));
}

Value round_up(const LibraryCall& call) {
  using syntax::Operator;
  call.expect(2);
  Code& code = call.code;
  const Value count = python_int(code.cheap(to_index(code, call.arguments[0], "an argument of round_up()")));
  const Value multiple =
      python_int(code.cheap(to_index(code, call.arguments[1], "an argument of round_up()")));
  const Value shortfall =
      binary_operation(code, Operator::Modulo, unary_operation(code, Operator::Negate, count), multiple);
  return binary_operation(code, Operator::Add, count, shortfall);
}

}  // namespace

void LibraryCall::expect(std::size_t fewest, std::size_t most) const {
  if (arguments.size() >= fewest && arguments.size() <= most) return;
  const std::string wanted = most == kAny     ? fmt::format("at least {}", fewest)
                             : fewest == most ? std::to_string(most)
                                              : fmt::format("{} to {}", fewest, most);
  code.refuse(fmt::format("in a kernel, {}() takes {} argument{}, not {}", name, wanted, most == 1 ? "" : "s",
                          arguments.size()));
}

Value LibraryCall::on_numbers(std::size_t count, const Code::NumberFunction& lower) const {
  expect(count);
  for (const Value& argument : arguments) {
    if (argument.is_numeric()) continue;
    code.refuse(fmt::format("in a kernel, {}() takes numbers, not {}", name, describe(argument)),
                argument.kind == Value::Kind::Array ? "call it on one element at a time, as in a[i]" : "");
  }
  return code.for_each_type(arguments, lower);
}

Value library_value(const Code& code, std::string name) {
  const auto [module, member] = split_module(name);
  if (const auto value = float_constant(module, member))
    return Number{ir::real(*value, code.python_float_type()), true};
  if (name == "pyker.clrt.CLK_LOCAL_MEM_FENCE") return python_int(ir::kLocalFence);
  if (name == "pyker.clrt.CLK_GLOBAL_MEM_FENCE") return python_int(ir::kGlobalFence);
  if (module.starts_with(kDTypePrefix) && member == "type") {
    name = numpy_type_name(*abi::dtype_named(module.substr(kDTypePrefix.size())));
  } else if (module == "numpy" || module == "pyker") {
    static const std::map<std::string_view, DType> kOtherNames{
        {"bool_", DType::Bool}, {"double", DType::Float64}, {"single", DType::Float32},
        {"intp", DType::Int64}, {"int_", DType::Int64},     {"uintp", DType::UInt64}};
    const auto other = kOtherNames.find(member);
    if (const auto type = other != kOtherNames.end() ? other->second : abi::dtype_named(member)) {
      name = numpy_type_name(*type);
    }
  }
  return Value::of_object(Object::Kind::Library, std::move(name));
}

Value dtype_value(DType type) {
  return Value::of_object(Object::Kind::Library, fmt::format("{}{}", kDTypePrefix, abi::name_of(type)));
}

Value call_library(Code& code, const std::string& name, const std::vector<Value>& arguments) {
  const auto [module, member] = split_module(name);
  const LibraryCall call{code, member, arguments};
  if (name == "pyker.round_up") return round_up(call);
  const std::optional<Value> result = module == "builtins"     ? call_python_builtin(call)
                                      : module == "math"       ? call_math(call)
                                      : module == "numpy"      ? call_numpy(call)
                                      : module == "pyker.clrt" ? call_clrt(call)
                                                               : std::nullopt;
  if (result) return *result;
  static const std::map<std::string_view, const char*> kAdvice{
      {"builtins.print",
       "run the kernel with device=\"host\" to print from it, or store the value in an array"},
      {"builtins.range", "range(...) can only be what a for loop runs over"},
      {"builtins.sum", "add the values in a loop"},
      {"numpy.sum", "add the values in a loop"},
      {"builtins.list", "pass an array and assign to it"},
      {"numpy.array", "make the array outside, and pass it to the kernel"},
      {"numpy.empty", "make the array outside, and pass it to the kernel"},
      {"numpy.zeros", "make the array outside, and pass it to the kernel"}};
  const auto advice = kAdvice.find(name);
  code.refuse(fmt::format("a kernel cannot call '{}'", module == "builtins" ? member : name),
              advice != kAdvice.end() ? advice->second : "");
}

}  // namespace pyker::frontend
