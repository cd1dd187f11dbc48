#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// Makes the items of a kernel with barriers meet once more at its end. Without that, PoCL merges the ways
/// out of the kernel, and sends every item of a group down the branch that the first one takes.
void end_with_barrier(Module& module);

}  // namespace pyker::ir
