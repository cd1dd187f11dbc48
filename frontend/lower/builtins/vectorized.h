// Calls to what `pk.vectorize` made.
#pragma once

#include <vector>

#include "frontend/lower/code_builder.h"

namespace pyker::frontend {

/// As a call from Python: the inputs are converted to the first signature that they fit, if there are any,
/// and each result is a NumPy number of one type. There is an input for each parameter.
Value call_vectorized(Code& code, const Value& function, std::vector<Value> inputs);

}  // namespace pyker::frontend
