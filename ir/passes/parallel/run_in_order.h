#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// The first work-item of a parallel loop runs all its iterations, in order. The module calls only externs.
void run_in_order(Module& module);

}  // namespace pyker::ir
