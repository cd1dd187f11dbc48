// `holder.name`, on anything that has attributes.
#pragma once

#include <optional>
#include <string>

#include "frontend/lower/code_builder.h"

namespace pyker::frontend {

/// `written` is how the code refers to it, for messages and for the names of hidden arguments.
Value get_attribute(Code& code, const Value& holder, const std::string& name, const std::string& written);

/// Stores to a record's field, a vector's swizzle, or a part of a complex array.
void set_attribute(Code& code, const Value& holder, const std::string& name, const Value& value);

}  // namespace pyker::frontend
