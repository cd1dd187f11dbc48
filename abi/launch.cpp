#include "abi/launch.h"

#include <fmt/core.h>

namespace pyker::abi {

std::string to_string(const ArgumentType& type) {
  if (type.weak) return type.dtype == DType::Bool ? "bool" : is_float(type.dtype) ? "float" : "int";
  // Plain "bool" is Python's, so NumPy's goes by its other name.
  std::string text(type.dtype == DType::Bool ? "bool_" : name_of(type.dtype));
  if (!type.is_array()) return text;
  text += type.rank == 0 ? "[()" : "[:";
  for (int axis = 1; axis < type.rank; ++axis) text += ", :";
  return text + "]";
}

std::string describe(const ErrorSite& site, const ErrorRecord& record) {
  // Not a format string: a manifest is input, and may hold stray braces.
  std::string text = site.message;
  for (const int index : {0, 1}) {
    const auto position = text.find(fmt::format("{{{}}}", index));
    if (position != std::string::npos) text.replace(position, 3, std::to_string(record.values[index]));
  }
  if (site.file.empty()) return text;
  return fmt::format("{}\n  at {}:{}: {}", text, site.file, site.line, site.code);
}

}  // namespace pyker::abi
