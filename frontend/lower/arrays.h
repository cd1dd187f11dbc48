// Indexing arrays and asking about them.
#pragma once

#include <string>

#include "frontend/lower/code.h"

namespace pyker::frontend {

/// The length of the array's axis `axis`, counted among those that are left.
Expr length_of(const Array& array, int axis);

/// `array[index]` as an array, of rank 0 if it is one element. `index` is an integer or a tuple of them.
Array index_array(Code& code, Array array, const Value& index);

/// The Load for an array of rank 0.
Expr element_of(const Array& array);

Value array_attribute(Code& code, const Array& array, const std::string& name);

}  // namespace pyker::frontend
