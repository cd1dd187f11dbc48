#include "frontend/lower/builtins/names.h"

#include <fmt/core.h>

#include <limits>
#include <map>
#include <numbers>

#include "frontend/lower/builtins/calls.h"
#include "frontend/lower/builtins/library.h"
#include "frontend/lower/builtins/prelude.h"

namespace pyker::frontend {
namespace {

std::optional<double> float_constant(std::string_view module, std::string_view name) {
  if (module != "math" && module != "cmath" && module != "numpy") return std::nullopt;
  if (name == "pi") return std::numbers::pi;
  if (name == "e") return std::numbers::e;
  if (name == "inf") return std::numeric_limits<double>::infinity();
  if (name == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (name == "tau" && module != "numpy") return 2 * std::numbers::pi;
  if (name == "euler_gamma" && module == "numpy") return std::numbers::egamma;
  return std::nullopt;
}

std::string_view usual_numpy_name(std::string_view name) {
  static const std::map<std::string_view, std::string_view> kAliases{
      {"abs", "absolute"},
      {"acos", "arccos"},
      {"acosh", "arccosh"},
      {"amax", "max"},
      {"amin", "min"},
      {"around", "round"},
      {"asin", "arcsin"},
      {"asinh", "arcsinh"},
      {"atan", "arctan"},
      {"atan2", "arctan2"},
      {"atanh", "arctanh"},
      {"bitwise_invert", "invert"},
      {"bitwise_left_shift", "left_shift"},
      {"bitwise_not", "invert"},
      {"bitwise_right_shift", "right_shift"},
      {"bool", "bool_"},
      {"byte", "int8"},
      {"cdouble", "complex128"},
      {"conj", "conjugate"},
      {"csingle", "complex64"},
      {"double", "float64"},
      {"half", "float16"},
      {"int_", "int64"},
      {"intc", "int32"},
      {"intp", "int64"},
      {"long", sizeof(long) == 8 ? "int64" : "int32"},
      {"longlong", "int64"},
      {"mod", "remainder"},
      {"pow", "power"},
      {"short", "int16"},
      {"single", "float32"},
      {"true_divide", "divide"},
      {"ubyte", "uint8"},
      {"uint", "uint64"},
      {"uintc", "uint32"},
      {"uintp", "uint64"},
      {"ulong", sizeof(long) == 8 ? "uint64" : "uint32"},
      {"ulonglong", "uint64"},
      {"ushort", "uint16"}};
  const auto found = kAliases.find(name);
  return found == kAliases.end() ? name : found->second;
}

/// For "float4", or "int32x8" where OpenCL's name is a scalar type's.
std::optional<std::string> usual_vector_name(std::string_view name) {
  for (auto type = DType::Int8; type <= DType::Float64;
       type = static_cast<DType>(static_cast<int>(type) + 1)) {
    for (const int lanes : {2, 3, 4, 8, 16}) {
      const std::string usual = fmt::format("{}x{}", abi::name_of(type), lanes);
      if (name == usual || name == fmt::format("{}{}", abi::storage_name_of(type), lanes))
        return "pyker.vector." + usual;
    }
  }
  return std::nullopt;
}

/// Any other name is taken for a function or a type. These would be data, or the compiler's own.
bool is_withheld(std::string_view holder, std::string_view member) {
  if (holder == "pyker" && (member == "prelude" || member == "region" || member == "vector")) return true;
  return member.starts_with("__") || holder.find(" of ") != std::string_view::npos ||
         dtype_of(Value::library(std::string(holder))) || vector_type_named(holder);
}

}  // namespace

std::pair<std::string_view, std::string_view> split_module(std::string_view dotted) {
  const auto dot = dotted.rfind('.');
  if (dot == std::string_view::npos) return {{}, dotted};
  return {dotted.substr(0, dot), dotted.substr(dot + 1)};
}

Value library_value(const Code& code, std::string name) {
  const auto [module, member] = split_module(name);
  const auto python_float = [&](double value) {
    return Number{ir::real(value, code.python_float_type()), true};
  };
  if (const auto value = float_constant(module, member)) return python_float(*value);
  if (name == "cmath.infj" || name == "cmath.nanj")
    return Value::complex(python_float(0), python_float(*float_constant(module, member.substr(0, 3))));
  if (name == "pyker.clrt.CLK_LOCAL_MEM_FENCE") return python_int(ir::kLocalFence);
  if (name == "pyker.clrt.CLK_GLOBAL_MEM_FENCE") return python_int(ir::kGlobalFence);
  if (name == "numba.prange") return Value::library("pyker.prange");
  if (name == "cython.gil") return Value::library("cython.nogil");
  if (name == "cython.double" || name == "cython.float") return Value::library("builtins.float");
  if (name == "cython.int" || name == "cython.long" || name == "cython.Py_ssize_t")
    return Value::library("builtins.int");
  if (name == "numpy.newaxis") return Value::none();
  if (name == "numpy.True_" || name == "numpy.False_") return Number{ir::boolean(member == "True_")};
  if (auto value = type_attribute(module, member)) return *value;
  if (is_withheld(module, member))
    code.refuse(fmt::format("in a kernel, '{}' has no attribute '{}'", module, member),
                "read it outside the kernel, and keep it in a global");
  if (module == "numpy") return Value::library(fmt::format("numpy.{}", usual_numpy_name(member)));
  if (module != "pyker") return Value::library(std::move(name));
  if (const auto type = member == "bool_" ? DType::Bool : abi::dtype_named(member)) return numpy_type(*type);
  return Value::library(usual_vector_name(member).value_or(name));
}

Value prelude_global(const Code& code, const std::string& name) {
  if (const syntax::Stmt* definition = find_in_prelude(PreludeRow::None, name))
    return prelude_function(*definition);
  static const std::map<std::string_view, const char*> kNames{
      {"clrt", "pyker.clrt"},
      {"cmath", "cmath"},
      {"exact_add", "pyker.prelude.exact_add"},
      {"exact_multiply", "pyker.prelude.exact_multiply"},
      {"fused_element", "pyker.prelude.fused_element"},
      {"make_complex", "pyker.prelude.make_complex"},
      {"make_vector", "pyker.prelude.make_vector"},
      {"math", "math"},
      {"np", "numpy"},
      {"pk", "pyker"},
      {"refuse", "pyker.prelude.refuse"},
      {"scale_by_two", "pyker.prelude.scale_by_two"},
      {"undefined", "pyker.prelude.undefined"}};
  const auto found = kNames.find(name);
  return library_value(code, found != kNames.end() ? found->second : "builtins." + name);
}

void refuse_call(const Code& code, const std::string& name, bool is_known) {
  const auto [module, member] = split_module(name);
  if (is_known) code.refuse(fmt::format("in a kernel, {}() cannot take these arguments", member));
  static const std::map<std::string_view, const char*> kAdvice{
      {"builtins.list", "use a tuple, or an array"},
      {"builtins.map", "write a generator expression: f(x) for x in ..."},
      {"builtins.filter", "write a generator expression: x for x in ... if ..."},
      {"builtins.sorted", "use np.sort"},
      {"builtins.str", "use an f-string"},
      {"builtins.breakpoint", "run the kernel with device=\"host\" to debug it"},
      {"numpy.append", "make an array of the full size, and assign to it"},
      {"numpy.concatenate", "make an array of the full size, and assign to its slices"}};
  const auto advice = kAdvice.find(name);
  std::string note = advice != kAdvice.end()
                         ? advice->second
                         : note_on_missing(module, std::string(member), library_names(module));
  if (module == "pyker.clrt" && member.starts_with("atom"))
    note = "use pk.atomic, as in pk.atomic.add(a, index, value)";
  if (module == "numpy.random")
    note = "give each item a generator of its own: rng = pk.random.stream(seed, i)";
  code.refuse(fmt::format("a kernel cannot call '{}'", module == "builtins" ? member : name), note);
}

}  // namespace pyker::frontend
