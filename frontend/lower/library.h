// What a kernel can use of builtins, math, numpy and pyker.clrt, by dotted name.
#pragma once

#include <string>
#include <vector>

#include "frontend/lower/code.h"

namespace pyker::frontend {

/// A constant such as "math.pi" as a number; anything else as a Library object under its usual name.
Value library_value(const Code& code, std::string name);

/// What `array.dtype` gives.
Value dtype_value(DType type);

Value call_library(Code& code, const std::string& name, const std::vector<Value>& arguments);

}  // namespace pyker::frontend
