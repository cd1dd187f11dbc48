// The older ways to format text, which a program leaves to Python when it prints.
#pragma once

#include "frontend/lower/code_builder.h"

namespace pyker::frontend {

/// Stands in a field's conversion for `pattern % value`, and for `pattern.format(*value)`.
inline constexpr std::string_view kByPercent = "%";
inline constexpr std::string_view kByFormat = "format";

/// A text is made only when it is used, and must not show what has changed by then.
Value as_it_is_now(Code& code, const Value& shown);

/// A formatted string of one field, with `pattern` as its format.
Value formatted_by(Code& code, std::string_view way, const Value& pattern, const Value& shown);

}  // namespace pyker::frontend
