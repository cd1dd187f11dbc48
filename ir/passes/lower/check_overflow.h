#pragma once

#include "ir/analysis/ranges/assumptions.h"
#include "ir/module.h"

namespace pyker::ir {

/// Leaves no unbounded node. Each one is proven to fit, or only its low bits are used, or its remainder is
/// computed exactly, or it gets a Check that raises OverflowError.
void check_overflow(Module& module, Assumptions& assumptions);

}  // namespace pyker::ir
