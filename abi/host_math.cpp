// The maths functions that the host can work out for itself, under their OpenCL C names.
#include <cmath>
#include <unordered_map>

#include "abi/scalar.h"

namespace pyker::abi {
namespace {

template <double (*Function)(double)>
double of_first(double first, double /*second*/) {
  return Function(first);
}

}  // namespace

MathFunction math_function_named(std::string_view name) {
  static const std::unordered_map<std::string_view, MathFunction> functions{
      {"acos", of_first<std::acos>},
      {"acosh", of_first<std::acosh>},
      {"asin", of_first<std::asin>},
      {"asinh", of_first<std::asinh>},
      {"atan", of_first<std::atan>},
      {"atan2", std::atan2},
      {"atanh", of_first<std::atanh>},
      {"cbrt", of_first<std::cbrt>},
      {"ceil", of_first<std::ceil>},
      {"copysign", std::copysign},
      {"cos", of_first<std::cos>},
      {"cosh", of_first<std::cosh>},
      {"erf", of_first<std::erf>},
      {"erfc", of_first<std::erfc>},
      {"exp", of_first<std::exp>},
      {"exp2", of_first<std::exp2>},
      {"expm1", of_first<std::expm1>},
      {"fabs", of_first<std::fabs>},
      {"floor", of_first<std::floor>},
      {"fmax", std::fmax},
      {"fmin", std::fmin},
      {"fmod", std::fmod},
      {"hypot", std::hypot},
      {"isfinite", [](double x, double) { return std::isfinite(x) ? 1.0 : 0.0; }},
      {"isinf", [](double x, double) { return std::isinf(x) ? 1.0 : 0.0; }},
      {"isnan", [](double x, double) { return std::isnan(x) ? 1.0 : 0.0; }},
      {"lgamma", of_first<std::lgamma>},
      {"log", of_first<std::log>},
      {"log10", of_first<std::log10>},
      {"log1p", of_first<std::log1p>},
      {"log2", of_first<std::log2>},
      {"pow", std::pow},
      {"remainder", std::remainder},
      {"rint", of_first<std::rint>},
      {"round", of_first<std::round>},
      {"sin", of_first<std::sin>},
      {"sinh", of_first<std::sinh>},
      {"sqrt", of_first<std::sqrt>},
      {"tan", of_first<std::tan>},
      {"tanh", of_first<std::tanh>},
      {"tgamma", of_first<std::tgamma>},
      {"true_divide", [](double x, double y) { return x / y; }},
      {"trunc", of_first<std::trunc>},
  };
  const auto found = functions.find(name);
  return found == functions.end() ? nullptr : found->second;
}

}  // namespace pyker::abi
