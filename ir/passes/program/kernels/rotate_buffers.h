// Multiple buffering, for a loop that swaps or rebinds the names of arrays and is to be one kernel.
#pragma once

#include "ir/analysis/program/effects.h"
#include "ir/analysis/program/id_set.h"

namespace pyker::ir {

/// The loop, whose own variables start at the position `first`, marked as one kernel and copying no handle.
/// Each name holds the number of one of a few arrays from before the loop, and each access chooses by that.
/// `live` is what is live before an iteration. Empty if the arrays are too many, or their lengths change.
Block rotate_buffers(Module& module, const Stmt& loop, int first, const IdSet& live,
                     ProgramDependences& dependences);

}  // namespace pyker::ir
