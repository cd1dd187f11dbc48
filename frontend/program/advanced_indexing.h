// Subscripts with masks and arrays of indices, in a whole program.
#pragma once

#include "frontend/lower/code_builder.h"

namespace pyker::frontend {

bool is_advanced_index(const Value& index);

Value get_by_advanced_index(Code& code, const Value& array, const Value& index);
void set_by_advanced_index(Code& code, const Value& array, const Value& index, const Value& value);

}  // namespace pyker::frontend
