#include "abi/builtins.h"

#include <cmath>
#include <limits>
#include <unordered_map>

namespace pyker::abi {
namespace {

template <double (*Function)(double)>
double of(double x, double /*y*/, double /*z*/) {
  return Function(x);
}

template <double (*Function)(double, double)>
double of_two(double x, double y, double /*z*/) {
  return Function(x, y);
}

template <bool (*Predicate)(double)>
double holds(double x, double /*y*/, double /*z*/) {
  return Predicate(x) ? 1 : 0;
}

double power_of_ten(double x) { return std::pow(10, x); }
double reciprocal_root(double x) { return 1 / std::sqrt(x); }
double quotient(double x, double y) { return x / y; }

constexpr int kUnlimited = Builtin::kUnlimitedUlps;
constexpr auto kDomain = MathError::Kind::Domain;
constexpr auto kRange = MathError::Kind::Range;
constexpr MathError kIfNegative{kDomain, Op::Less, 0};
constexpr MathError kUnlessPositive{kDomain, Op::LessEqual, 0};
constexpr MathError kBeyondOne{kDomain, Op::Greater, 1, true};
constexpr MathError kAtOneOrBeyond{kDomain, Op::GreaterEqual, 1, true};
constexpr MathError kAtInfinity{kDomain, Op::Equal, std::numeric_limits<double>::infinity(), true};
constexpr MathError kExpOverflow{kRange, Op::Greater, 709.782712893384};
constexpr MathError kExp2Overflow{kRange, Op::GreaterEqual, 1024};
constexpr MathError kHyperbolicOverflow{kRange, Op::Greater, 710.4758600739439, true};

constexpr Builtin approximation(std::string_view spelling, std::string_view exact) {
  return {.spelling = spelling, .ulps = kUnlimited, .traits = kInClrt, .approximates = exact};
}

constexpr Builtin kBuiltins[] = {
    // spelling, arity, evaluator, ULPs, math, numpy, traits, error, result
    {"acos", 1, of<std::acos>, 4, "acos", "arccos", kInClrt | kTame, kBeyondOne},
    {"acosh", 1, of<std::acosh>, 4, "acosh", "arccosh", kInClrt | kTame, {kDomain, Op::Less, 1}},
    {"asin", 1, of<std::asin>, 4, "asin", "arcsin", kInClrt | kTame, kBeyondOne},
    {"asinh", 1, of<std::asinh>, 4, "asinh", "arcsinh", kInClrt | kTame},
    {"atan", 1, of<std::atan>, 5, "atan", "arctan", kInClrt | kTame},
    {"atan2", 2, of_two<std::atan2>, 6, "atan2", "arctan2", kInClrt | kNarrows},
    {"atanh", 1, of<std::atanh>, 5, "atanh", "arctanh", kInClrt | kTame, kAtOneOrBeyond},
    {"cbrt", 1, of<std::cbrt>, 2, "cbrt", "cbrt", kInClrt | kTame},
    {"ceil", 1, of<std::ceil>, 0, "", "ceil", kInClrt | kInstruction | kNeverRounds},
    {"copysign", 2, of_two<std::copysign>, 0, "copysign", "copysign", kInClrt | kInstruction | kNeverRounds},
    {"cos", 1, of<std::cos>, 4, "cos", "cos", kInClrt | kHasHalf | kBounded | kTame, kAtInfinity},
    {"cosh", 1, of<std::cosh>, 4, "cosh", "cosh", kInClrt | kNonNegative | kNarrows, kHyperbolicOverflow},
    {"erf", 1, of<std::erf>, 16, "erf", "", kInClrt | kBounded | kNarrows},
    {"erfc", 1, of<std::erfc>, 16, "erfc", "", kInClrt | kNarrows},
    {"exp", 1, of<std::exp>, 3, "exp", "exp", kInClrt | kHasHalf | kNonNegative | kNarrows, kExpOverflow},
    {"exp10", 1, of<power_of_ten>, 3, "", "", kInClrt | kHasHalf | kNeverFolded},
    {"exp2", 1, of<std::exp2>, 3, "exp2", "exp2", kInClrt | kHasHalf | kNonNegative | kNarrows,
     kExp2Overflow},
    {"expm1", 1, of<std::expm1>, 3, "expm1", "expm1", kInClrt | kNarrows, kExpOverflow},
    {"fabs", 1, of<std::fabs>, 0, "fabs", "fabs", kInClrt | kInstruction | kNonNegative | kNeverRounds},
    {"floor", 1, of<std::floor>, 0, "", "floor", kInClrt | kInstruction | kNeverRounds},
    {"fma", 3, std::fma, 0, "fma", "", kInClrt | kNeverFolded | kInstruction},
    {"fmax", 2, of_two<std::fmax>, 0, "", "", kInClrt | kInstruction},
    {"fmin", 2, of_two<std::fmin>, 0, "", "", kInClrt | kInstruction},
    {"fmod", 2, of_two<std::fmod>, 0, "fmod", "", kInClrt | kNarrows},
    {"hypot", 2, of_two<std::hypot>, 4, "hypot", "hypot", kInClrt | kNonNegative | kNarrows},
    {"isfinite", 1, holds<std::isfinite>, 0, "isfinite", "isfinite", kInClrt | kNeverRounds, {}, DType::Bool},
    {"isinf", 1, holds<std::isinf>, 0, "isinf", "isinf", kInClrt | kNeverRounds, {}, DType::Bool},
    {"isnan", 1, holds<std::isnan>, 0, "isnan", "isnan", kInClrt | kNeverRounds, {}, DType::Bool},
    {"lgamma", 1, of<std::lgamma>, kUnlimited, "lgamma", "", kInClrt},
    {"log", 1, of<std::log>, 3, "log", "log", kInClrt | kHasHalf | kTame, kUnlessPositive},
    {"log10", 1, of<std::log10>, 3, "log10", "log10", kInClrt | kHasHalf | kTame, kUnlessPositive},
    {"log1p", 1, of<std::log1p>, 2, "log1p", "log1p", kInClrt | kTame, {kDomain, Op::LessEqual, -1}},
    {"log2", 1, of<std::log2>, 3, "log2", "log2", kInClrt | kHasHalf | kTame, kUnlessPositive},
    {"mad", 3, std::fma, kUnlimited, "", "", kInClrt | kNeverFolded},
    {"nextafter", 2, nullptr, 0, "nextafter", "nextafter"},
    {"pow", 2, of_two<std::pow>, 16, "pow", "", kInClrt | kNarrows},
    {"remainder", 2, of_two<std::remainder>, 0, "remainder", "", kInClrt | kNarrows},
    {"rint", 1, of<std::rint>, 0, "", "rint", kInClrt | kInstruction | kNeverRounds},
    {"round", 1, of<std::round>, 0, "", "", kInClrt | kInstruction},
    {"rsqrt", 1, of<reciprocal_root>, 2, "", "", kInClrt | kHasHalf | kNeverFolded},
    {"sin", 1, of<std::sin>, 4, "sin", "sin", kInClrt | kHasHalf | kBounded | kTame, kAtInfinity},
    {"sinh", 1, of<std::sinh>, 4, "sinh", "sinh", kInClrt | kNarrows, kHyperbolicOverflow},
    {"sqrt", 1, of<std::sqrt>, 0, "sqrt", "sqrt", kInClrt | kHasHalf | kInstruction | kNarrows, kIfNegative},
    {"tan", 1, of<std::tan>, 5, "tan", "tan", kInClrt | kHasHalf | kTame, kAtInfinity},
    {"tanh", 1, of<std::tanh>, 5, "tanh", "tanh", kInClrt | kBounded | kTame},
    {"tgamma", 1, of<std::tgamma>, 16, "gamma", "", kInClrt},
    {"trunc", 1, of<std::trunc>, 0, "", "trunc", kInClrt | kInstruction | kNeverRounds},
    approximation("native_cos", "cos"),
    approximation("native_exp", "exp"),
    approximation("native_log", "log"),
    approximation("native_rsqrt", "rsqrt"),
    approximation("native_sin", "sin"),
    approximation("native_sqrt", "sqrt"),

    // OpenCL C functions that only the compiler calls.
    {.spelling = "as_double", .traits = kInstruction, .result = DType::Float64},
    {.spelling = "as_float", .traits = kInstruction, .result = DType::Float32},
    {.spelling = "as_int", .result = DType::Int32},
    {.spelling = "as_long", .result = DType::Int64},
    {.spelling = "clz", .traits = kInstruction},
    {.spelling = "ilogb", .traits = kScalarised, .result = DType::Int32},
    {.spelling = "mul_hi", .arity = 2, .traits = kInstruction},
    {.spelling = "popcount", .traits = kInstruction},
    {.spelling = "native_divide", .arity = 2, .ulps = kUnlimited},

    // Helpers, which a back end defines for each type that needs them.
    {"wrap_index", 2},       // The index, plus the length if it is negative.
    {"broadcast_index", 2},  // The index, or 0 if the length is 1.
    {.spelling = "round_to_half", .traits = kScalarised, .result = DType::Float32},
    // ldexp, with an exponent that is a whole float.
    {.spelling = "times_power_of_two", .arity = 2, .traits = kScalarised},
    {"wrapping_add", 2},
    {"wrapping_subtract", 2},
    {"wrapping_multiply", 2},
    {.spelling = "floor_divide", .arity = 2, .traits = kScalarised},
    {.spelling = "modulo", .arity = 2, .traits = kScalarised},
    {.spelling = "power", .arity = 2, .traits = kScalarised},
    {"shift_left", 2},
    {"shift_right", 2},
    {.spelling = "minimum", .arity = 2, .traits = kInstruction},
    {.spelling = "maximum", .arity = 2, .traits = kInstruction},
    {"absolute", 1},
    // Of integers, with one rounding.
    {"true_divide", 2, of_two<quotient>, 0, "", "", kScalarised, {}, DType::Float64},
    // Of two residues and their modulus.
    {.spelling = "product_modulo", .arity = 3, .traits = kScalarised},
    {.spelling = "gcd", .arity = 2, .traits = kScalarised},
    {.spelling = "isqrt", .traits = kScalarised},
};

}  // namespace

std::span<const Builtin> builtins() { return kBuiltins; }

const Builtin* find_builtin(std::string_view spelling) {
  static const auto by_spelling = [] {
    std::unordered_map<std::string_view, const Builtin*> rows;
    for (const Builtin& row : kBuiltins) rows.emplace(row.spelling, &row);
    return rows;
  }();
  const auto found = by_spelling.find(spelling);
  return found == by_spelling.end() ? nullptr : found->second;
}

}  // namespace pyker::abi
