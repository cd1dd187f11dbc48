// A GPU hides the wait for memory by having several loads in flight. Its driver moves no load above a branch,
// and maths functions and exact division have branches inside, so the schedule must put the loads first.
#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// Whether the block has loads to take, and a branch, a hidden one included.
bool gains_by_prefetch(Module& module, Block body);

/// Takes out of `body` the loads from arrays that it is sure to do before it stores anything, with the
/// arithmetic that leads to them. What is returned, and then what is left, mean what `body` did.
Block take_prefetches(Module& module, Block& body);

}  // namespace pyker::ir
