#include "cli/clang/obstacles.h"

#include <fmt/core.h>

#include "frontend/syntax/unicode.h"

namespace pyker::cli {
namespace {

using Kind = CType::Kind;
using Passed = CParameter::Passed;

bool is_value(const CType& type) {
  return type.kind == Kind::Number && type.shape.empty() && type.dtype != abi::DType::Float16;
}

/// Why pyker cannot pass it to an extern function, if it cannot.
std::string_view obstacle_to_extern(const CParameter& parameter) {
  const CType& type = parameter.type;
  if (parameter.passed == Passed::Private) return "is a private pointer";
  if (parameter.passed == Passed::Local) return "is a local pointer";
  if (parameter.passed == Passed::Constant) return "is a constant pointer";
  if (type.kind == Kind::Record)
    return parameter.passed == Passed::ByValue ? "is a struct" : "points to a struct";
  const bool is_element = type.kind == Kind::Number && type.shape.empty() && type.components != 3 &&
                          type.dtype != abi::DType::Bool;
  return (parameter.passed == Passed::ByValue ? is_value(type) : is_element) ? "" : "has no type in pyker";
}

}  // namespace

std::string obstacle_to(const CFunction& function) {
  if (function.is_overloaded) return "it is overloaded";
  if (!function.is_kernel) {
    if (function.name.find('$') != std::string::npos || !syntax::is_ascii(function.name))
      return "its name is not standard C";
    if (function.result.kind != Kind::Void && !is_value(function.result))
      return "it returns " + function.result_spelling;
  }
  for (const CParameter& parameter : function.parameters) {
    const bool is_opaque = parameter.passed == Passed::ByValue && parameter.type.kind == Kind::Other;
    const std::string_view obstacle = is_opaque            ? "has no type in pyker"
                                      : function.is_kernel ? ""
                                                           : obstacle_to_extern(parameter);
    if (!obstacle.empty()) return fmt::format("'{}' {}", parameter.declaration, obstacle);
  }
  return "";
}

}  // namespace pyker::cli
