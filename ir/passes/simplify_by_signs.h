#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// Decides `x < 0` for floats that cannot be negative, such as sums of squares, so that their roots need no
/// check.
void simplify_by_signs(Module& module);

}  // namespace pyker::ir
