#include "codegen/opencl/helpers.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "codegen/opencl/expressions.h"

namespace pyker::codegen {
namespace {

enum Types : std::uint8_t { kSigned = 1, kUnsigned = 2, kFloat = 4, kInteger = kSigned | kUnsigned };

/// `$T` stands for the type, `$U` for its unsigned twin, and `$N` for its number of bits.
struct Recipe {
  std::string_view spelling;
  Types types;
  std::string_view comment;
  std::string_view parameters;
  std::string_view body;
};

constexpr std::string_view kWrapComment = "Signed overflow is undefined in C, and wraps in NumPy.";

constexpr Recipe kRecipes[] = {
    {"report_error", kSigned, "The first item to fail leaves its site number and two values for the host.",
     "global int* error, int site, long first, long second",
     "    if (atomic_cmpxchg(error, 0, site) == 0) {\n"
     "        global long* values = (global long*)(error + 2);\n"
     "        values[0] = first;\n"
     "        values[1] = second;\n"
     "    }\n"},
    {"wrap_index", kSigned, "A negative index counts from the end.", "$T index, $T length",
     "    return index < 0 ? index + length : index;\n"},
    {"broadcast_index", kSigned, "An axis of length 1 stands for one of any length.", "$T index, $T length",
     "    return length == 1 ? 0 : index;\n"},
    {"round_to_half", kFloat, "A float16 is kept in a float, and rounded after each operation.", "$T x",
     "    ushort bits;\n"
     "    vstore_half_rte(x, 0, (half*)&bits);\n"
     "    return vload_half(0, (const half*)&bits);\n"},
    {"times_power_of_two", kFloat, "ldexp, for an exponent of any size.", "$T x, $T exponent",
     "    return ldexp(x, (int)clamp(exponent, ($T)-4000, ($T)4000));\n"},
    {"wrapping_add", kSigned, kWrapComment, "$T x, $T y", "    return as_$T(as_$U(x) + as_$U(y));\n"},
    {"wrapping_subtract", kSigned, kWrapComment, "$T x, $T y", "    return as_$T(as_$U(x) - as_$U(y));\n"},
    {"wrapping_multiply", kSigned, kWrapComment, "$T x, $T y", "    return as_$T(as_$U(x) * as_$U(y));\n"},
    {"absolute", kSigned, kWrapComment, "$T x", "    return x < 0 ? as_$T(-as_$U(x)) : x;\n"},
    {"floor_divide", kSigned, "Python's //, which rounds down. As in NumPy, a zero divisor gives 0.",
     "$T x, $T y",
     "    if (y == 0) return 0;\n"
     "    if (y == -1) return as_$T(-as_$U(x));\n"
     "    $T quotient = x / y;\n"
     "    return quotient * y != x && (x < 0) != (y < 0) ? quotient - 1 : quotient;\n"},
    {"floor_divide", kUnsigned, "As in NumPy, a zero divisor gives 0.", "$T x, $T y",
     "    return y == 0 ? 0 : x / y;\n"},
    {"floor_divide", kFloat, "Python's //, which agrees with its % even where floor(x / y) would not.",
     "$T x, $T y",
     "    if (y == 0) return x / y;\n"
     "    $T rest = fmod(x, y);\n"
     "    $T quotient = (x - rest) / y;\n"
     "    if (rest != 0 && (rest < 0) != (y < 0)) quotient -= 1;\n"
     "    if (quotient == 0) return copysign(($T)0, x / y);\n"
     "    $T whole = floor(quotient);\n"
     "    return quotient - whole > 0.5f ? whole + 1 : whole;\n"},
    {"modulo", kSigned, "Python's %, which has the sign of the divisor. As in NumPy, a zero divisor gives 0.",
     "$T x, $T y",
     "    if (y == 0 || y == -1) return 0;\n"
     "    $T rest = x % y;\n"
     "    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;\n"},
    {"modulo", kUnsigned, "As in NumPy, a zero divisor gives 0.", "$T x, $T y",
     "    return y == 0 ? 0 : x % y;\n"},
    {"modulo", kFloat, "Python's %, which has the sign of the divisor.", "$T x, $T y",
     "    $T rest = fmod(x, y);\n"
     "    if (rest == 0) return copysign(($T)0, y);\n"
     "    return (rest < 0) != (y < 0) ? rest + y : rest;\n"},
    {"power", kInteger, "By repeated squaring; the result wraps.", "$T base, $T exponent",
     "    $U result = 1;\n"
     "    for ($U square = base; exponent > 0; exponent >>= 1, square *= square) {\n"
     "        if (exponent & 1) result *= square;\n"
     "    }\n"
     "    return as_$T(result);\n"},
    {"shift_left", kInteger, "OpenCL takes the count modulo the width; NumPy shifts everything out.",
     "$T x, $T count", "    return as_$U(count) < $N ? as_$T(as_$U(x) << count) : 0;\n"},
    {"shift_right", kSigned, "OpenCL takes the count modulo the width; NumPy shifts everything out.",
     "$T x, $T count", "    return x >> (as_$U(count) < $N ? count : $N - 1);\n"},
    {"shift_right", kUnsigned, "OpenCL takes the count modulo the width; NumPy shifts everything out.",
     "$T x, $T count", "    return count < $N ? x >> count : 0;\n"},
    {"minimum", kFloat, "Python's min: with a NaN, it keeps the first.", "$T x, $T y",
     "    return y < x ? y : x;\n"},
    {"maximum", kFloat, "Python's max: with a NaN, it keeps the first.", "$T x, $T y",
     "    return y > x ? y : x;\n"},
    {"true_divide", kInteger, "Python's / on ints, which rounds only once.", "$T x, $T y",
     "    double estimate = (double)x / (double)y;\n"
     "    $U rest = abs(x), divisor = abs(y), quotient = 0;\n"
     "    if ((rest | divisor) >> 53 == 0 || rest == 0 || divisor == 0) return estimate;\n"
     "    int exponent = (int)clz(divisor) - (int)clz(rest) - 55;\n"
     "    rest <<= clz(rest);\n"
     "    divisor <<= clz(divisor);\n"
     "    bool carry = false;\n"
     "    for (int step = 0; step < 56; step++) {\n"
     "        bool goes = carry || rest >= divisor;\n"
     "        quotient = quotient << 1 | goes;\n"
     "        if (goes) rest -= divisor;\n"
     "        carry = rest >> 63;\n"
     "        rest <<= 1;\n"
     "    }\n"
     "    return copysign(ldexp((double)(quotient | (carry || rest != 0)), exponent), estimate);\n"},
    {"product_modulo", kUnsigned, "x * y % modulus for x and y below it, by long division of all 128 bits.",
     "$T x, $T y, $T modulus",
     "    $T shift = clz(modulus);\n"
     "    $T divisor = modulus << shift, top = divisor >> 32;\n"
     "    $T high = mul_hi(x << shift, y), low = (x << shift) * y;\n"
     "    for (int step = 0; step < 2; step++, low <<= 32) {\n"
     "        $T digit = high / top, spare = high - digit * top;\n"
     "        while (spare >> 32 == 0 &&\n"
     "               (digit >> 32 != 0 || digit * (uint)divisor > (spare << 32 | low >> 32))) {\n"
     "            digit--;\n"
     "            spare += top;\n"
     "        }\n"
     "        high = (high << 32 | low >> 32) - digit * divisor;\n"
     "    }\n"
     "    return high >> shift;\n"},
    {"gcd", kSigned, "Euclid's algorithm.", "$T x, $T y",
     "    $U first = x < 0 ? -as_$U(x) : as_$U(x);\n"
     "    $U second = y < 0 ? -as_$U(y) : as_$U(y);\n"
     "    while (second != 0) {\n"
     "        $U rest = first % second;\n"
     "        first = second;\n"
     "        second = rest;\n"
     "    }\n"
     "    return as_$T(first);\n"},
    {"isqrt", kSigned, "One bit at a time, from the highest.", "$T x",
     "    $U root = 0;\n"
     "    for ($U bit = ($U)1 << ($N / 2 - 1); bit != 0; bit >>= 1) {\n"
     "        if ((root | bit) * (root | bit) <= as_$U(x)) root |= bit;\n"
     "    }\n"
     "    return as_$T(root);\n"},
};

std::string fill_in(std::string_view text, ir::Type type) {
  const int size = abi::size_of(type.element);
  std::string filled;
  for (std::size_t place = 0; place < text.size(); ++place) {
    if (text[place] != '$') {
      filled += text[place];
    } else if (const char key = text[++place]; key == 'N') {
      filled += std::to_string(8 * size);
    } else {
      filled += type_name({key == 'U' ? abi::integer_type(size, false) : type.element, type.lanes});
    }
  }
  return filled;
}

}  // namespace

std::string under_macro(std::string_view macro, const std::string& text) {
  return macro.empty() ? "\n" + text : fmt::format("\n#ifdef {}\n{}#endif\n", macro, text);
}

std::string Support::name_for(std::string_view spelling, ir::Type type) {
  const Types kind = abi::is_float(type.element)    ? kFloat
                     : abi::is_signed(type.element) ? kSigned
                                                    : kUnsigned;
  const auto* recipe = std::ranges::find_if(
      kRecipes, [&](const Recipe& each) { return each.spelling == spelling && (each.types & kind) != 0; });
  if (recipe == std::end(kRecipes)) return std::string(spelling);
  // Python's own ints are the common case, and keep the short name.
  std::string name = type == ir::Type(abi::DType::Int64) ? std::string(spelling)
                                                         : fmt::format("{}_{}", spelling, type_name(type));
  if (want(name)) return name;
  const bool is_void = spelling == "report_error";
  const abi::DType element = is_void ? type.element : ir::builtin(spelling).result.value_or(type.element);
  const std::string result = is_void ? "void" : type_name({element, type.lanes});
  const std::string_view extension = extension_for(element == abi::DType::Float64 ? element : type.element);
  functions_.push_back({name,
                        fmt::format("static {} {}({})", result, name, fill_in(recipe->parameters, type)),
                        fill_in(recipe->body, type), recipe->comment, extension});
  return name;
}

bool Support::defines(std::string_view spelling) {
  return std::ranges::find(kRecipes, spelling, &Recipe::spelling) != std::end(kRecipes);
}

bool Support::want(const std::string& name) {
  const auto known = std::ranges::find(functions_, name, &Function::name);
  if (known != functions_.end()) known->is_wanted = true;
  return known != functions_.end();
}

std::string Support::take_prototypes() {
  std::string text;
  for (Function& function : functions_) {
    if (std::exchange(function.is_wanted, false)) text += function.prototype + ";\n";
  }
  return text;
}

std::string Support::definitions() const {
  std::string text;
  for (const Function& function : functions_) {
    const std::string definition =
        fmt::format("// {}\n{}\n{{\n{}}}\n", function.comment, function.prototype, function.body);
    text += under_macro(function.extension, definition);
  }
  return text;
}

}  // namespace pyker::codegen
