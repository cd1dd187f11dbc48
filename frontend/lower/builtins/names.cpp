#include "frontend/lower/builtins/names.h"

#include <fmt/core.h>

#include <limits>
#include <map>
#include <numbers>

#include "frontend/lower/builtins/library.h"
#include "frontend/lower/builtins/prelude.h"
#include "frontend/lower/builtins/table.h"

namespace pyker::frontend {
namespace {

Number python_float(const Code& code, double value) {
  return {ir::real(value, code.python_float_type()), true};
}

void add_constants(LibraryTable& table) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  const auto real = [](double value) { return [=](const Code& code) { return python_float(code, value); }; };
  const auto imaginary = [](double value) {
    return [=](const Code& code) { return Value::complex(python_float(code, 0), python_float(code, value)); };
  };
  const auto fixed = [](const Value& value) { return [=](const Code&) { return value; }; };
  for (const std::string module : {"math", "cmath", "numpy"}) {
    table[module + ".pi"].value = real(std::numbers::pi);
    table[module + ".e"].value = real(std::numbers::e);
    table[module + ".inf"].value = real(kInfinity);
    table[module + ".nan"].value = real(kNan);
  }
  table["math.tau"].value = table["cmath.tau"].value = real(2 * std::numbers::pi);
  table["cmath.infj"].value = imaginary(kInfinity);
  table["cmath.nanj"].value = imaginary(kNan);
  table["numpy.euler_gamma"].value = real(std::numbers::egamma);
  table["numpy.newaxis"].value = fixed(Value::none());
  table["numpy.True_"].value = fixed(Number{ir::boolean(true)});
  table["numpy.False_"].value = fixed(Number{ir::boolean(false)});
  table["pyker.clrt.CLK_LOCAL_MEM_FENCE"].value = fixed(python_int(ir::kLocalFence));
  table["pyker.clrt.CLK_GLOBAL_MEM_FENCE"].value = fixed(python_int(ir::kGlobalFence));
}

constexpr std::pair<const char*, const char*> kNumPyAliases[] = {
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

/// Any other name is taken for a function or a type. These would be data, or the compiler's own.
bool is_withheld(std::string_view holder, std::string_view member) {
  return (holder == "pyker" && (member == "prelude" || member == "region")) || member.starts_with("__") ||
         library_type(holder);
}

}  // namespace

void add_constants_and_aliases(LibraryTable& table) {
  add_constants(table);
  const auto alias = [&](const std::string& name, const std::string& usual) {
    table[name].value = [usual](const Code&) { return Value::library(usual); };
  };
  for (const auto& [name, usual] : kNumPyAliases)
    alias(fmt::format("numpy.{}", name), fmt::format("numpy.{}", usual));
  for (const DType type : all_dtypes()) {
    const std::string_view name = type == DType::Bool ? "bool_" : abi::name_of(type);
    alias(fmt::format("pyker.{}", name), numpy_type(type).object.name);
  }
  alias("numba.prange", "pyker.prange");
  alias("cython.gil", "cython.nogil");
  for (const char* name : {"cython.double", "cython.float"}) alias(name, "builtins.float");
  for (const char* name : {"cython.int", "cython.long", "cython.Py_ssize_t"}) alias(name, "builtins.int");
}

std::pair<std::string_view, std::string_view> split_module(std::string_view dotted) {
  const auto dot = dotted.rfind('.');
  if (dot == std::string_view::npos) return {{}, dotted};
  return {dotted.substr(0, dot), dotted.substr(dot + 1)};
}

Value library_value(const Code& code, std::string name) {
  if (const LibraryRow& row = library_row(name); row.value) return row.value(code);
  if (const auto [module, member] = split_module(name); is_withheld(module, member))
    code.refuse_attribute(fmt::format("in a kernel, '{}' has no attribute '{}'", module, member),
                          "read it outside the kernel, and keep it in a global");
  return Value::library(std::move(name));
}

Value prelude_global(const std::string& name) {
  if (const syntax::Stmt* definition = find_in_prelude(PreludeRow::None, name))
    return prelude_function(*definition);
  static const std::map<std::string_view, const char*> kModules{{"clrt", "pyker.clrt"}, {"cmath", "cmath"},
                                                                {"math", "math"},       {"np", "numpy"},
                                                                {"pk", "pyker"},        {"random", "random"}};
  if (const auto found = kModules.find(name); found != kModules.end()) return Value::library(found->second);
  const std::string intrinsic = "pyker.prelude." + name;
  return Value::library(library_row(intrinsic).lower ? intrinsic : "builtins." + name);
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
      {"builtins.breakpoint", "run the kernel with device=\"host\" to debug it"}};
  const auto advice = kAdvice.find(name);
  std::string note = advice != kAdvice.end()
                         ? advice->second
                         : note_on_missing(module, std::string(member), library_names(module));
  if (module == "pyker.clrt" && member.starts_with("atom"))
    note = "use pk.atomic, as in pk.atomic.add(a, index, value)";
  if (module == "numpy.random" || (module == "random" && !code.is_in_program()))
    note = "give each item a generator of its own: rng = pk.random.stream(seed, i)";
  code.refuse(fmt::format("a kernel cannot call '{}'", module == "builtins" ? member : name), note);
}

}  // namespace pyker::frontend
