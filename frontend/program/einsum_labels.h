// The subscripts of `numpy.einsum`. Whatever is refused here goes to the library, which words the error.
#pragma once

#include "frontend/program/heap_arrays.h"

namespace pyker::frontend {

/// As the prelude's intrinsic of that name.
Value einsum_labels(const Code& code, std::string subscripts, const std::vector<int>& ranks);

}  // namespace pyker::frontend
