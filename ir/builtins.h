// The table of built-in functions. One row gives a function's Python names, types and OpenCL C spelling;
// the host folds it with the function of that spelling in abi/host_math.cpp, if there is one.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "abi/dtype.h"

namespace pyker::ir {

struct Builtin {
  /// Its name in OpenCL C, or in codegen's support functions.
  std::string_view spelling;
  /// All arguments have one type.
  int arity = 1;
  /// Its names in Python's modules; empty where it has none, or where the frontend has more to do.
  std::string_view math_name;
  std::string_view numpy_name;
  bool in_clrt = false;
  /// Empty if it has the type of its arguments.
  std::optional<abi::DType> result;
};

std::span<const Builtin> builtins();

/// Whether it may be called on vectors. Any other is called for one lane at a time.
bool works_on_vectors(const Builtin& builtin, abi::DType element);

/// Null if there is none.
const Builtin* find_builtin(std::string_view spelling);

/// Throws InternalError if there is none.
const Builtin& builtin(std::string_view spelling);

}  // namespace pyker::ir
