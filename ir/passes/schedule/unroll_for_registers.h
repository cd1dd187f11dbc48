#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// Marks short loops over private arrays for unrolling. A GPU keeps such an array in registers only if all
/// its indices are constants, and left to itself its driver gives up on nests that are not yet large.
void unroll_for_registers(Module& module);

}  // namespace pyker::ir
