#pragma once

#include "ir/analysis/ranges/assumptions.h"
#include "ir/module.h"

namespace pyker::ir {

/// Takes the kernel's body out of the module, to be that of a loop: a return then ends one iteration.
Block take_body_as_iteration(Module& module);

/// Turns the body of a kernel that cannot observe its work-group, and has no calls, into one Parallel loop
/// over its global ids. Its indices are ordered so that the last one moves through memory fastest.
void raise_to_parallel(Module& module, int launch_rank, Assumptions& assumptions);

}  // namespace pyker::ir
