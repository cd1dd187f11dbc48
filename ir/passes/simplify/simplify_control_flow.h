#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// Makes the code read as if written by hand: jumps become if/else where they can, and a result goes straight
/// to the variable that it was copied to.
void simplify_control_flow(Module& module);

}  // namespace pyker::ir
