#pragma once

#include "ir/analysis/ranges/assumptions.h"
#include "ir/module.h"

namespace pyker::ir {

/// Makes a kernel with barriers a Parallel loop over its groups, with none. What stood between two barriers
/// becomes a loop over the group's work-items, and what an item keeps across one goes into an array.
void serialise_groups(Module& module, int launch_rank, Assumptions& assumptions);

}  // namespace pyker::ir
