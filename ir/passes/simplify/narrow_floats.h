#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// Computes in float32 what needs no doubles: a value that a float32 holds exactly, and one that is only read
/// rounded to float32 and would then be the same. Only a maths function's result may move, by a few ULPs.
void narrow_floats(Module& module);

}  // namespace pyker::ir
