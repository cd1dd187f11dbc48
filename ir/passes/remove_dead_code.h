#pragma once

#include "ir/module.h"

namespace pyker::ir {

/// Removes what has no effect on memory or errors, and the functions that nothing calls.
void remove_dead_code(Module& module);

}  // namespace pyker::ir
