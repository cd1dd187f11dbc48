#pragma once

#include "ir/analysis/ranges/assumptions.h"
#include "ir/module.h"

namespace pyker::ir {

/// Marks the stores that should bypass the cache, and so spare the processor from reading each line first: a
/// scalar loop's only store to an array, if that is never read, is too large to stay in the cache, and is
/// written at each iteration, in order. The module is lowered.
void stream_stores(Module& module, Assumptions& assumptions);

}  // namespace pyker::ir
