// What can be told of an OpenCL C function's parameters from its text, with no preprocessor.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/expr.h"

namespace pyker::frontend {

struct CType {
  /// Empty for a struct, or a name that is not defined plainly and once.
  std::optional<ir::Type> type;
  bool is_void = false;
  bool is_pointer = false;
  bool is_const = false;
  /// "global", "local", "constant" or "private".
  std::string space = "private";
};

struct CSignature {
  CType result;
  std::vector<CType> parameters;
};

/// Empty unless the text declares the function outside any macro, and in only one way.
std::optional<CSignature> find_c_signature(std::string_view text, std::string_view function);

}  // namespace pyker::frontend
