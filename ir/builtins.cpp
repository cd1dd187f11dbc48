#include "ir/builtins.h"

#include <algorithm>
#include <string>
#include <unordered_map>

#include "ir/internal_error.h"

namespace pyker::ir {
namespace {

using abi::DType;

constexpr Builtin kBuiltins[] = {
    // spelling, arity, math, numpy, clrt, result
    {"acos", 1, "acos", "arccos", true},
    {"acosh", 1, "acosh", "arccosh", true},
    {"asin", 1, "asin", "arcsin", true},
    {"asinh", 1, "asinh", "arcsinh", true},
    {"atan", 1, "atan", "arctan", true},
    {"atan2", 2, "atan2", "arctan2", true},
    {"atanh", 1, "atanh", "arctanh", true},
    {"cbrt", 1, "cbrt", "cbrt", true},
    {"ceil", 1, "", "ceil", true},
    {"copysign", 2, "copysign", "copysign", true},
    {"cos", 1, "cos", "cos", true},
    {"cosh", 1, "cosh", "cosh", true},
    {"erf", 1, "erf", "", true},
    {"erfc", 1, "erfc", "", true},
    {"exp", 1, "exp", "exp", true},
    {"exp10", 1, "", "", true},
    {"exp2", 1, "exp2", "exp2", true},
    {"expm1", 1, "expm1", "expm1", true},
    {"fabs", 1, "fabs", "fabs", true},
    {"floor", 1, "", "floor", true},
    {"fma", 3, "fma", "", true},
    {"fmax", 2, "", "", true},
    {"fmin", 2, "", "", true},
    {"fmod", 2, "fmod", "", true},
    {"hypot", 2, "", "hypot", true},
    {"isfinite", 1, "isfinite", "isfinite", true, DType::Bool},
    {"isinf", 1, "isinf", "isinf", true, DType::Bool},
    {"isnan", 1, "isnan", "isnan", true, DType::Bool},
    {"lgamma", 1, "lgamma", "", true},
    {"log", 1, "", "log", true},
    {"log10", 1, "log10", "log10", true},
    {"log1p", 1, "log1p", "log1p", true},
    {"log2", 1, "log2", "log2", true},
    {"mad", 3, "", "", true},
    {"native_cos", 1, "", "", true},
    {"native_exp", 1, "", "", true},
    {"native_log", 1, "", "", true},
    {"native_rsqrt", 1, "", "", true},
    {"native_sin", 1, "", "", true},
    {"native_sqrt", 1, "", "", true},
    {"nextafter", 2, "nextafter", "nextafter", false},
    {"pow", 2, "pow", "", true},
    {"remainder", 2, "remainder", "", true},
    {"rint", 1, "", "rint", true},
    {"round", 1, "", "", true},
    {"rsqrt", 1, "", "", true},
    {"sin", 1, "sin", "sin", true},
    {"sinh", 1, "sinh", "sinh", true},
    {"sqrt", 1, "sqrt", "sqrt", true},
    {"tan", 1, "tan", "tan", true},
    {"tanh", 1, "tanh", "tanh", true},
    {"tgamma", 1, "gamma", "", true},
    {"trunc", 1, "", "trunc", true},

    // OpenCL C functions that only the compiler calls.

    {"as_double", 1, "", "", false, DType::Float64},
    {"as_float", 1, "", "", false, DType::Float32},
    {"as_int", 1, "", "", false, DType::Int32},
    {"as_long", 1, "", "", false, DType::Int64},
    {"clz", 1},
    {"ilogb", 1, "", "", false, DType::Int32},
    {"mul_hi", 2},
    {"popcount", 1},
    {"native_divide", 2},

    // Support functions, which codegen defines for each type that needs them.
    {"wrap_index", 2},       // The index, plus the length if it is negative.
    {"broadcast_index", 2},  // The index, or 0 if the length is 1.
    {"round_to_half", 1, "", "", false, DType::Float32},
    {"times_power_of_two", 2},  // ldexp, with an exponent that is a whole float.
    {"wrapping_add", 2},
    {"wrapping_subtract", 2},
    {"wrapping_multiply", 2},
    {"floor_divide", 2},
    {"modulo", 2},
    {"power", 2},
    {"shift_left", 2},
    {"shift_right", 2},
    {"minimum", 2},
    {"maximum", 2},
    {"absolute", 1},
    {"true_divide", 2, "", "", false, DType::Float64},  // Of integers, with one rounding.
    {"product_modulo", 3},                              // Of two residues and their modulus.
    {"gcd", 2},
    {"isqrt", 1},
};

}  // namespace

std::span<const Builtin> builtins() { return kBuiltins; }

bool works_on_vectors(const Builtin& builtin, DType element) {
  // On vectors of doubles, PoCL's give wrong answers, and its fmod may never end.
  constexpr std::string_view kFaulty[] = {"pow", "fmod", "remainder"};
  if (element == DType::Float64 && std::ranges::count(kFaulty, builtin.spelling) > 0) return false;
  constexpr std::string_view kByLane[] = {
      "ilogb", "round_to_half", "times_power_of_two", "floor_divide",  "modulo", "power",
      "gcd",   "isqrt",         "true_divide",        "product_modulo"};
  return std::ranges::count(kByLane, builtin.spelling) == 0;
}

const Builtin* find_builtin(std::string_view spelling) {
  static const auto by_spelling = [] {
    std::unordered_map<std::string_view, const Builtin*> rows;
    for (const Builtin& row : kBuiltins) rows.emplace(row.spelling, &row);
    return rows;
  }();
  const auto found = by_spelling.find(spelling);
  return found == by_spelling.end() ? nullptr : found->second;
}

const Builtin& builtin(std::string_view spelling) {
  const Builtin* row = find_builtin(spelling);
  if (row == nullptr) throw InternalError("no built-in is called " + std::string(spelling));
  return *row;
}

}  // namespace pyker::ir
