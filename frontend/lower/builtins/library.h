// What a kernel can use of builtins, math, cmath, numpy and pyker, by dotted name. The methods of arrays and
// of NumPy's numbers go by "ndarray.", and those of Python's numbers by "number.".
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontend/lower/flow/functions.h"

namespace pyker::frontend {

/// A constant such as "math.pi" as a number; anything else as a Library object under its usual name.
Value library_value(const Code& code, std::string name);

/// What a name that is not local means in the prelude.
Value prelude_global(const Code& code, const std::string& name);

Value call_library(Code& code, const std::string& name, const Arguments& arguments);

/// The functions that a kernel can call in one module, such as "math".
std::vector<std::string> library_names(std::string_view module);

/// The names that pyker.clrt has for a row of abi/builtins.cpp.
std::vector<std::string> clrt_names(const abi::Builtin& builtin);

/// What `array.dtype` gives.
Value dtype_value(DType type);
bool is_dtype(const Value& value);
/// For a dtype, a type of number, or a string that names one.
std::optional<DType> dtype_of(const Value& value);

}  // namespace pyker::frontend
