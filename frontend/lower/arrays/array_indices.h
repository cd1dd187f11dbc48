// In a kernel, a subscript with a mask or with an array of indices among its items.
#pragma once

#include "frontend/lower/arrays/views.h"

namespace pyker::frontend {

bool has_array_index(const Value& index);

Value get_by_array_index(Code& code, const Value& array, const Value& index);
void set_by_array_index(Code& code, const Value& array, const Value& index, const Value& value);

}  // namespace pyker::frontend
