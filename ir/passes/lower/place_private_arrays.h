#pragma once

#include "ir/analysis/ranges/assumptions.h"
#include "ir/module.h"

namespace pyker::ir {

/// OpenCL C wants a private array's length to be a constant, and devices have little room for them. So one
/// that is short gets a constant length, behind a guard, and any other becomes a share of a scratch buffer.
void place_private_arrays(Module& module, abi::Target target, Assumptions& assumptions);

}  // namespace pyker::ir
