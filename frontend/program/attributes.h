// The attributes that a whole program assigns to, on objects from outside. The runtime holds their values
// during the call, and sets them when that ends.
#pragma once

#include <optional>

#include "frontend/lower/code_builder.h"

namespace pyker::frontend {

/// Hands the runtime the values that they have at the start.
void initialise_attributes(Code& code);

/// Empty unless the program assigns to it. `holder` is a Namespace.
std::optional<Value> read_assigned_attribute(Code& code, const Value& holder, const std::string& name);
void assign_attribute(Code& code, const Value& holder, const std::string& name, const Value& value);

}  // namespace pyker::frontend
