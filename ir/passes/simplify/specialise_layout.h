#pragma once

#include "ir/analysis/ranges/assumptions.h"
#include "ir/module.h"

namespace pyker::ir {

/// Builds in the number of dimensions of the launch and, behind guards, a zero offset, unit strides, and
/// that no written array overlaps another.
void specialise_layout(Module& module, int launch_rank, bool keeps_barriers, Assumptions& assumptions);

}  // namespace pyker::ir
