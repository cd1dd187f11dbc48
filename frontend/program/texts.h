// The older ways to format text, which a program leaves to Python when it prints.
#pragma once

#include "frontend/lower/code_builder.h"

namespace pyker::frontend {

/// Stands in a field's conversion for `pattern % value`, and for `pattern.format(*value)`.
inline constexpr std::string_view kByPercent = "%";
inline constexpr std::string_view kByFormat = "format";

/// A formatted string of one field, with `pattern` as its format.
Value formatted_by(Code& code, std::string_view way, const Value& pattern, Value value);

}  // namespace pyker::frontend
