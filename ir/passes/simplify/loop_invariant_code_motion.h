#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// Loop-invariant code motion: loads an element once, before a For, if each iteration would load it again.
/// Drivers do that for scalars, but not for the masked loads that `vectorise` makes.
void hoist_invariant_loads(Module& module);

}  // namespace pyker::ir
