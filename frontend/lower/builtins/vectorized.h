// Calls to what `pk.vectorize` made.
#pragma once

#include <vector>

#include "frontend/lower/code_builder.h"

namespace pyker::frontend {

/// As a call from Python: the inputs are converted to the first signature that they fit, if there are any,
/// and each result is a NumPy number of one type. There is an input for each parameter.
Value call_vectorized(Code& code, const Value& function, std::vector<Value> inputs);

/// The steps of such a call on numbers. With no `types`, the inputs stay as they are.
Value call_converting_inputs(Code& code, Value function, const std::vector<DType>& types,
                             std::vector<Value> inputs);
/// The types of all paths are promoted together, Python's last. Refuses a result that is no number.
DType result_type(const Code& code, const std::string& function, const Value& result);
/// `returned` is one number or a tuple of them.
Value convert_results(Code& code, const Value& returned, const std::vector<DType>& types);

}  // namespace pyker::frontend
