#pragma once

#include "ir/analysis/ranges/assumptions.h"
#include "ir/module.h"

namespace pyker::ir {

/// Removes the checks, index wraps and comparisons whose outcome is known, and marks the arithmetic on which
/// C agrees with Python. Checks and wraps are hoisted into guards where `assumptions` allows.
void simplify_by_ranges(Module& module, Assumptions& assumptions);

/// Gives the Parallel loop a second body for the box of indices in which no border test, wrap or check on
/// the indices can go the unusual way, if there is any such test.
void peel_interior(Module& module, Assumptions& assumptions);

}  // namespace pyker::ir
