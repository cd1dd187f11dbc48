#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// Folds the comparisons of floats with constants that signs alone decide. So the root of a sum of squares
/// needs no check, and nor does the exponential of a negative square.
void simplify_by_signs(Module& module);

}  // namespace pyker::ir
