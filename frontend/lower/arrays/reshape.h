// `reshape` and `ravel` in a kernel.
#pragma once

#include "frontend/lower/arrays/views.h"

namespace pyker::frontend {

/// A view wherever the layout allows one. Else it is an expression that `stands_for_view`. A length may be
/// -1.
Value reshaped_in_kernel(Code& code, const Value& array, const std::vector<Value>& lengths);

}  // namespace pyker::frontend
