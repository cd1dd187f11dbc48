#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// Few devices compute in float16. As NumPy does, this computes in float32 and rounds after each operation.
/// Afterwards only global buffers have that type.
void lower_halves(Module& module);

}  // namespace pyker::ir
