// The error function on vectors, which PoCL works out one lane at a time.
//
// Below 1 it is x + x * P(x * x), and from there on 1 - exp(Q(x - 1)), until that rounds to 1. P and Q are
// minimax fits, Q's weighted by erfc. The result is within 2 ULPs.
#include <fmt/core.h>

#include <span>

#include "codegen/opencl/expressions.h"
#include "codegen/opencl/helpers.h"

namespace pyker::codegen {
namespace {

// The highest power is first.
constexpr double kNearForDoubles[] = {
    -7.8011556141384022e-10, 1.3722956813492007e-08, -1.6209170986986424e-07, 1.6447516971387274e-06,
    -1.4924744600213323e-05, 0.00012055295316859014, -0.00085483259895617831, 0.0052239776074203296,
    -0.026866170643275792,   0.11283791670945251,    -0.37612638903183548,    0.12837916709551256};
constexpr double kFarForDoubles[] = {
    -4.867066637816976e-12,  1.1936784778287506e-10,  -1.3194866372948825e-09, 8.5208376838808954e-09,
    -3.3398538074808426e-08, 5.8029253395491569e-08,  2.047817879824164e-07,   -2.1319035425249921e-06,
    9.6713467560855993e-06,  -2.7198956227777617e-05, 2.6296321997826789e-05,  0.00023731643488221455,
    -0.0019779012153083838,  0.010033825178941479,    -0.041561098025051542,   -0.84310725635941475,
    -2.6389675142347757,     -1.8496055099332482};
constexpr double kNearForFloats[] = {7.88903853e-05, -0.000802081719, 0.00518953241, -0.0268544424,
                                     0.112836003,    -0.37612626,     0.128379166};
constexpr double kFarForFloats[] = {0.00018560118, -0.00182626012, 0.00989101175, -0.0415007509,
                                    -0.84311831,   -2.6389668,     -1.84960556};

std::string horner(std::string_view name, std::string_view at, std::span<const double> factors,
                   ir::Type type) {
  const char* suffix = type.element == abi::DType::Float32 ? "f" : "";
  std::string text = fmt::format("    {} {} = {}{};\n", type_name(type), name, factors[0], suffix);
  for (const double factor : factors.subspan(1))
    text += fmt::format("    {0} = PYKER_MAD({0}, {1}, ({2})({3}{4}));\n", name, at, type_name(type), factor,
                        suffix);
  return text;
}

}  // namespace

std::string Support::erf_on_vectors(ir::Type type) {
  using Factors = std::span<const double>;
  const std::string vector = type_name(type);
  std::string name = "lanes_erf_" + vector;
  if (want(name)) return name;
  const bool is_double = type.element == abi::DType::Float64;
  // PoCL's mad is never fused, and its fma is slow unless the processor has it.
  const std::string body =
      "#ifdef __FMA__\n#define PYKER_MAD fma\n#else\n#define PYKER_MAD mad\n#endif\n" +
      fmt::format("    {0} square = x * x;\n    {0} beyond = fmin(fabs(x), ({0})({1})) - 1;\n", vector,
                  is_double ? 6 : 4) +
      horner("near", "square", is_double ? Factors(kNearForDoubles) : Factors(kNearForFloats), type) +
      horner("far", "beyond", is_double ? Factors(kFarForDoubles) : Factors(kFarForFloats), type) +
      "    return fabs(x) >= 1 ? copysign(1 - exp(far), x) : PYKER_MAD(x, near, x);\n#undef PYKER_MAD\n";
  functions_.push_back({name, fmt::format("static {0} {1}({0} x)", vector, name), body,
                        "Two polynomials, with no branch.", extension_for(type.element)});
  return name;
}

}  // namespace pyker::codegen
